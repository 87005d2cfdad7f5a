# SPDX-License-Identifier: GPL-2.0
"""Debian's own kernels, unmodified, and our module built for them."""
import itertools
import lzma
import re
import shutil
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Sequence

from graft import payload

from . import debian, host, kernel
from .table import Guest

FLAVOURS = {"amd64": "amd64", "arm64": "arm64", "ppc64el": "powerpc64le"}
# What a guest loads as it starts. The cache keeps each set under its name.
MODULE_SETS = {
    "boot-modules": ("virtio_pci", "virtio_blk", "virtio_console", "9pnet_virtio", "9p",
                     "crc32c_generic", "ext4"),
    "overlayfs": ("overlay",),
    # So that a test can load btrfs in the same way on every series
    "blake2b": ("libblake2b",),
}
# Of Linux's source, what a kernel with no 9P needs to mount the shared directory
NINE_P = {"net/9p/": ("CONFIG_NET_9P=m", "CONFIG_NET_9P_VIRTIO=m"), "fs/9p/": ("CONFIG_9P_FS=m",)}
BUILD_FILES = ("Kbuild", "tools/build-module", "tools/obstacle")
MODULES_KEPT = 12


@dataclass(frozen=True)
class Series:
    suites: tuple[str, ...]
    infix: str = ""  # in the names of its metapackages
    own_tools: bool = False  # its modules need the compiler of its suite, not the host's
    lacks_9p: bool = False  # only a kernel of the guests' own series may


SERIES = {
    "5.10": Series((debian.OLD,), own_tools=True),
    "6.1": Series((debian.STABLE, debian.SECURITY)),
    "6.12": Series((debian.STABLE, debian.SECURITY), "-6.12"),
    "6.12-cloud": Series((debian.STABLE, debian.SECURITY), "-6.12-cloud", lacks_9p=True),
    "6.12-rt": Series((debian.STABLE, debian.SECURITY), "-6.12-rt"),
    "newest": Series((debian.UNSTABLE,), own_tools=True),
}


def _unpack_modules(tree: Path, names: Sequence[str], directory: Path) -> None:
    """Copy out some modules and those that they need, numbered in the order of loading."""
    files = {file.name.split(".")[0].replace("-", "_"): file
             for pattern in ("*.ko", "*.ko.xz") for file in tree.rglob(pattern)}
    directory.mkdir()

    def add(name: str) -> None:
        if file := files.pop(name.replace("-", "_"), None):
            for dependency in host.run("modinfo", "-F", "depends", file).strip().split(","):
                add(dependency)
            data = file.read_bytes()
            target = directory / f"{len(list(directory.iterdir())):02}-{name}.ko"
            target.write_bytes(lzma.decompress(data) if file.suffix == ".xz" else data)

    for name in names:
        add(name)


@dataclass(frozen=True)
class DebianKernel:
    guest: Guest
    series: str

    def __post_init__(self) -> None:
        if self.guest.name not in FLAVOURS:
            raise host.Failure(f"the module runs on {', '.join(FLAVOURS)}, not {self.guest.name}")
        if SERIES[self.series].own_tools and self.guest.name != "amd64":
            raise host.Failure(f"the {self.series} kernel is set up for amd64 only")

    def metapackage(self, kind: str) -> str:
        return f"linux-{kind}{SERIES[self.series].infix}-{FLAVOURS[self.guest.name]}"

    def _unpack(self, directory: Path) -> None:
        host.install("kmod")
        host.progress(f"fetching Debian's {self.series} kernel for {self.guest.name}")
        suites = SERIES[self.series].suites
        archive = debian.Archive(self.guest.name, suites)
        names = archive.dependencies(self.metapackage("image"), self.metapackage("headers"),
                                     among=r"linux-(?:image|binary|modules|headers|kbuild|base)-\d")
        tools = [name for name in names if name.startswith("linux-kbuild")]
        debian.make_root(directory)
        archive.unpack(directory, *(name for name in names if name not in tools))
        debian.Archive(debian.host_arch(), suites).unpack(directory, *tools)
        # The headers' Makefile names the rest of them by an absolute path.
        for makefile in directory.glob("usr/src/*/Makefile"):
            makefile.write_text(re.sub(r"(?<=[ =])/usr/src/", f"{self._directory}/usr/src/",
                                       makefile.read_text()))

    @property
    def _directory(self) -> Path:
        return host.CACHE / "distribution" / self.guest.name / self.series

    @cached_property
    def files(self) -> Path:
        """The unpacked packages"""
        return host.cached(self._directory, self._unpack)

    @property
    def image(self) -> Path:
        """Newer packages leave it to their scripts to put the image in /boot."""
        places = ("boot/vmlinu[xz]-*", "usr/lib/modules/*/vmlinu[xz]")
        return next(file for place in places for file in self.files.glob(place))

    @property
    def headers(self) -> Path:
        return next(self.files.glob(f"usr/src/linux-headers-*-{FLAVOURS[self.guest.name]}"))

    def _build_9p(self, directory: Path) -> None:
        host.install("make", "libelf1", *self.guest.toolchain)
        host.progress(f"building 9P for {self.headers.name}")
        for name in NINE_P:
            shutil.copytree(kernel.source() / name, directory / name)
        (directory / "Kbuild").write_text(f"obj-m += {' '.join(NINE_P)}\n")
        host.run("make", "-sC", self.headers, f"-j{host.JOBS}", f"M={directory}",
                 f"ARCH={self.guest.arch}", f"CROSS_COMPILE={self.guest.triple}-",
                 "CONFIG_DEBUG_INFO_BTF_MODULES=", *itertools.chain(*NINE_P.values()), "modules")

    @property
    def boot_modules(self) -> list[Path]:
        tree = self.files / "usr/lib/modules"
        if SERIES[self.series].lacks_9p:
            host.cached(tree / "9p", self._build_9p)
        sets = [host.cached(self.files / name, partial(_unpack_modules, tree, modules))
                for name, modules in MODULE_SETS.items()]
        return [module for directory in sets for module in sorted(directory.iterdir())]

    def more_modules(self, names: Sequence[str]) -> list[Path]:
        """Return those of some modules that this kernel has, with what more they need."""
        def name_of(module: Path) -> str:
            return module.stem.partition("-")[2].replace("-", "_")

        directory = host.cached(self.files / f"modules-{host.digest(names)}",
                                partial(_unpack_modules, self.files / "usr/lib/modules", names))
        loaded = set(map(name_of, self.boot_modules))
        return [module for module in sorted(directory.iterdir()) if name_of(module) not in loaded]

    def _build_module(self, directory: Path) -> None:
        host.install("make", "libelf1", *self.guest.toolchain)
        host.progress(f"building the module for {self.headers.name}")
        directory.mkdir()
        series = SERIES[self.series]
        kernel.build_module(self.guest, self.headers, directory,
                            debian.with_tools_of(series.suites[0]) if series.own_tools else ())

    def module(self) -> Path:
        """Return truestack.ko for the checkout's present source, built if need be."""
        sources = payload.load().kernel_only(self.guest.arch).files
        key = host.digest(self.headers.name, list(sources), *sources.values(),
                          *(payload.PROJECT / name for name in BUILD_FILES))
        path = host.CACHE / "modules" / f"{self.guest.name}-{self.series}" / key
        return host.cached(path, self._build_module, keep=MODULES_KEPT) / "truestack.ko"
