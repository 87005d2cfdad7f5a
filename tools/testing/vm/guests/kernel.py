# SPDX-License-Identifier: GPL-2.0
"""The guests' own kernels: Debian's Linux source with the project grafted on.

Each guest has one lasting build tree, which checkouts take turns at. Finished
images are kept under a digest of all that went into them.
"""
import re
import shutil
import sys
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Sequence

from graft import payload, tree

from . import debian, host
from .table import VARIANT_VARIABLES, VARIANTS, Guest

SERIES = "6.12"
# Each is the default kernel of its suites.
OTHER_SOURCES = {"6.1": (debian.STABLE, debian.SECURITY), "newest": (debian.UNSTABLE,)}
SERIES_FRAGMENTS = {"6.1": ("6.1",)}
SOURCE_PACKAGE = f"linux-source-{SERIES}"
BUILD_PACKAGES = ("bc", "bison", "ccache", "flex", "gcc", "libc6-dev", "libelf-dev", "make",
                  "perl", "xz-utils")
BUILD_ENVIRONMENT = {
    "CCACHE_DIR": str(host.CACHE / "ccache"), "CCACHE_DEPEND": "1",
    "KBUILD_BUILD_TIMESTAMP": "@0", "KBUILD_BUILD_VERSION": "1",
    "KBUILD_BUILD_USER": "truestack", "KBUILD_BUILD_HOST": "truestack",
}
IMAGES_KEPT = 12
# An option for a kernel that comes with truestack.ko in place of built-in call chains
MODULAR = "CONFIG_TRUESTACK=n"
OUR_OPTION = r"CONFIG_(TRUESTACK|PMC)(_\w+)?\b"
OUR_DIRECTORIES = {"drivers/perf/truestack/": "CONFIG_TRUESTACK", "drivers/perf/pmc/": "CONFIG_PMC"}
# Hooked files that compile only with an option
OPTIONAL = {"arch/arm64/kernel/watchdog_hld.c": "CONFIG_HARDLOCKUP_DETECTOR_PERF",
            "arch/arm64/kvm/arm.c": "CONFIG_KVM",
            "arch/mips/kernel/scall32-o32.S": "CONFIG_32BIT",
            "arch/mips/kernel/scall64-n32.S": "CONFIG_MIPS32_N32",
            "arch/mips/kernel/scall64-n64.S": "CONFIG_64BIT",
            "arch/mips/kernel/scall64-o32.S": "CONFIG_MIPS32_O32",
            "drivers/perf/arm_pmuv3.c": "CONFIG_ARM_PMUV3",
            "kernel/bpf/stackmap.c": "CONFIG_BPF_SYSCALL",
            "kernel/unwind/user.c": "CONFIG_UNWIND_USER"}


def _untar(archive: Path, directory: Path) -> None:
    directory.mkdir()
    host.run("tar", "-xf", archive, "-C", directory, "--strip-components=1")


def source(series: str = SERIES) -> Path:
    """Return the stock Linux source of SERIES or of one of OTHER_SOURCES. Nothing may change it."""
    def unpack(directory: Path) -> None:
        host.install("xz-utils")
        host.progress(f"unpacking the {series} Linux source")
        if series == SERIES:
            host.install(SOURCE_PACKAGE)
            _untar(Path(f"/usr/src/{SOURCE_PACKAGE}.tar.xz"), directory)
            return
        archive = debian.Archive(debian.host_arch(), OTHER_SOURCES[series])
        with host.scratch() as files:
            archive.unpack(files, *archive.dependencies("linux-source", among=r"linux-source-\d"))
            _untar(next(files.glob("usr/src/linux-source-*.tar.xz")), directory)

    return host.cached(host.CACHE / "source" / f"linux-{series}", unpack)


def build_module(guest: Guest, headers: Path, directory: Path,
                 prefix: Sequence[str | Path] = ()) -> None:
    """Write truestack.ko into a directory."""
    sys.stderr.write(host.run(
        *prefix, payload.PROJECT / "tools/build-module", headers, directory, "-s",
        f"-j{host.JOBS}", f"ARCH={guest.arch}", f"CROSS_COMPILE={guest.triple}-"))


def _settings(text: str) -> dict[str, str]:
    return dict(re.findall(r"^(CONFIG_\w+)=(.*)$", text, re.M))


def _options_in(linux: Path) -> set[str]:
    return {f"CONFIG_{name}" for file in linux.rglob("Kconfig*") if file.is_file()
            for name in re.findall(r"^\s*(?:menu)?config (\w+)", file.read_text("latin-1"), re.M)}


@dataclass(frozen=True)
class Kernel:
    guest: Guest
    variant: str | None = None
    options: tuple[str, ...] = ()  # "CONFIG_NAME=value"
    series: str = SERIES  # or one of OTHER_SOURCES
    clang: bool = False

    @property
    def other(self) -> str | None:
        return None if self.series == SERIES else self.series

    @property
    def name(self) -> str:
        parts = (self.guest.name, self.variant, self.other, "clang" * self.clang)
        return "-".join(filter(None, parts))

    @property
    def directory(self) -> Path:
        return host.CACHE / "kernels" / self.name

    @cached_property
    def payload(self) -> payload.Payload:
        guest_hooks = [] if self.other else [host.VM / "hooks"]
        return payload.load(*guest_hooks).kernel_only(self.guest.arch)

    @cached_property
    def _wanted(self) -> dict[str, str]:
        names = ("common", *self.guest.fragments, *VARIANTS.get(self.variant or "", ()),
                 *SERIES_FRAGMENTS.get(self.series, ()), "truestack")
        if self.series == "newest" and "server" in names:
            names += ("newest-server",)
        texts = [(host.VM / "configs" / f"{name}.config").read_text() for name in names]
        return _settings("\n".join((*texts, *self.options)))

    def _digest(self, pattern: str) -> str:
        """Digest the configuration, and our files and hooks whose paths match."""
        files = [part for path, file in self.payload.files.items() if re.search(pattern, path)
                 for part in (path, file)]
        hooks = [(insertion.path, [regex.pattern for regex in insertion.within], insertion.side,
                  insertion.anchor and insertion.anchor.pattern, insertion.text)
                 for hook in self.payload.hooks for insertion in hook.alternatives
                 if re.search(pattern, insertion.path)]
        return host.digest(self._wanted, hooks, *files)

    @property
    def key(self) -> str:
        return self._digest("")

    def make(self, *arguments: str) -> str:
        compiler = "clang" if self.clang else self.guest.cc
        return host.run("make", "-s", f"-j{host.JOBS}", "-C", self.directory / "src",
                        f"O={self.directory / 'obj'}", f"ARCH={self.guest.arch}",
                        f"CROSS_COMPILE={self.guest.triple}-", f"CC=ccache {compiler}",
                        "HOSTCC=ccache gcc", *VARIANT_VARIABLES.get(self.variant or "", ()),
                        *arguments, env=BUILD_ENVIRONMENT)

    def _has(self, option: str) -> bool:
        return _settings((self.directory / "obj/.config").read_text()).get(option) == "y"

    def our_directories(self) -> list[str]:
        """Return those that the tree is configured to build."""
        return [name for name, option in OUR_DIRECTORIES.items() if self._has(option)]

    def hooked_objects(self) -> list[str]:
        """Return Linux's own objects that have a hook, of those that it is configured to build."""
        hooks = payload.load().kernel_only(self.guest.arch).hooks
        return [f"{path[:-2]}.o" for path in tree.places_of(source(self.series), hooks)
                if path.endswith((".c", ".S"))
                and (path not in OPTIONAL or self._has(OPTIONAL[path]))]

    def configure(self) -> None:
        wanted, config = self.directory / "wanted.config", self.directory / "obj/.config"
        wanted.write_text("".join(f"{name}={value}\n" for name, value in self._wanted.items()))
        self.make(f"KCONFIG_ALLCONFIG={wanted}", "allnoconfig")
        # Our own options take their defaults, as they would for a user.
        config.write_text(re.sub(
            rf"^# ({OUR_OPTION}) is not set\n",
            lambda line: line[0] if line[1] in self._wanted else "",
            config.read_text(), flags=re.M))
        self.make("olddefconfig")

        actual = _settings(config.read_text())
        dropped = self._wanted.keys() - _options_in(self.directory / "src") if self.other else ()
        lost = [f"{name}={value}" for name, value in self._wanted.items()
                if actual.get(name, "n") != value and not re.match(OUR_OPTION, name)
                and name not in dropped]
        if lost:
            raise host.Failure(f"these options did not take effect in {config}: {' '.join(lost)}")

    def update_tree(self) -> None:
        """Bring the build tree's source and configuration up to date. The caller locks it."""
        if re.search(r"[\s:]", str(host.CACHE)):
            raise host.Failure(f"Kbuild cannot work under '{host.CACHE}': set TRUESTACK_CACHE "
                               "to a path without spaces or colons")
        host.install(*BUILD_PACKAGES, *self.guest.toolchain, *["clang"] * self.clang)
        src, stamp = self.directory / "src", self.directory / "configured"
        if not src.exists():
            host.run("cp", "-alTf", source(self.series), src.with_suffix(".partial"))
            src.with_suffix(".partial").rename(src)
        tree.graft(src, self.payload)
        key = self._digest("Kconfig")
        if not stamp.exists() or stamp.read_text() != key:
            stamp.unlink(missing_ok=True)
            self.configure()
            stamp.write_text(key)

    def _build(self, result: Path) -> None:
        obj = self.directory / "obj"
        with host.locked(self.directory):
            first = "" if (obj / "vmlinux").exists() else " (the first time takes some minutes)"
            host.progress(f"building the {self.name} kernel{first}")
            self.update_tree()
            if not result.name.startswith(self.key):
                raise SourceChanged()
            sys.stderr.write(self.make(Path(self.guest.image).name))
            result.mkdir()
            shutil.copy(obj / self.guest.image, result / "image")
            shutil.copy(obj / "System.map", result)
            if MODULAR in self.options:
                self.make("modules")
                build_module(self.guest, obj, result)

    def image(self) -> Path:
        """Return the image for the checkout's present source, built if need be."""
        images = host.CACHE / "images" / self.name
        try:
            return host.cached(images / self.key, self._build, keep=IMAGES_KEPT) / "image"
        except SourceChanged:
            return replace(self).image()


class SourceChanged(Exception):
    """The checkout was edited while we waited for the tree, so the image's name would lie."""
