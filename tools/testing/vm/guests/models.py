# SPDX-License-Identifier: GPL-2.0
"""Debian's QEMU, built with our counter models (docs/counter-models.md)."""
import shutil
from pathlib import Path

from . import debian, host

OURS = host.VM / "qemu"
HOME = host.CACHE / "qemu"
PRISTINE, SOURCE, BUILD = HOME / "pristine", HOME / "src", HOME / "build"

# The emulator that we build for each of Debian's. The 64-bit MIPS one has the 32-bit CPUs too.
TARGETS = {"aarch64": "aarch64", "x86_64": "x86_64", "ppc64": "ppc64",
           "mips64el": "mips64el", "mipsel": "mips64el"}
_BUILT = sorted(set(TARGETS.values()))
PACKAGES = ("dpkg-dev", "g++", "libattr1-dev", "libcap-ng-dev", "libfdt-dev", "libglib2.0-dev",
            "libpixman-1-dev", "meson", "ninja-build", "patch", "pkg-config", "rsync", "zlib1g-dev")
OPTIONS = (
    "--target-list=" + ",".join(f"{target}-softmmu" for target in _BUILT),
    *(f"--with-devices-{target}=guest" for target in _BUILT),
    "--without-default-features", "--without-default-devices", "--enable-tcg",
    "--enable-fdt=system", "--enable-virtfs", "--enable-attr", "--enable-cap-ng",
    "--with-git-submodules=ignore", "--meson=meson", "--disable-install-blobs",
    "--disable-debug-info", "--disable-werror", "--disable-qom-cast-debug",
    "--disable-stack-protector", "--disable-pie", "--extra-ldflags=-no-pie",
    "--enable-trace-backends=nop", "--prefix=/usr",
    "--firmwarepath=/usr/share/qemu:/usr/share/seabios:/usr/lib/ipxe/qemu")
BINARIES_KEPT = 24

# CPUs that QEMU lacks. The counter models go by the model number, which its Ice Lake has wrong.
_INTEL = {"Icelake-Server": 0x6a, "SapphireRapids": 0x8f, "SierraForest": 0xaf, "AlderLake": 0x97,
          "MeteorLake": 0xaa, "LunarLake": 0xbd, "PantherLake": 0xcc}
CPUS = {name: f"Icelake-Server,model={model}" for name, model in _INTEL.items()}
CPUS["EPYC-Genoa"] = "EPYC-Milan,model=17"


def cpu_option(cpu: str) -> str:
    """Return QEMU's -cpu for a model and its properties. The model may be one of CPUS."""
    name, comma, properties = cpu.partition(",")
    return CPUS.get(name, name) + comma + properties


def _fetch(tree: Path) -> None:
    host.progress("fetching QEMU's source")
    debian.Archive(debian.host_arch()).unpack_source(tree, "qemu")


def _update_source(pristine: Path) -> None:
    """Make SOURCE the pristine tree plus our files and hooks, touching only what differs."""
    stage = HOME / "stage"
    shutil.rmtree(stage, ignore_errors=True)
    host.run("cp", "--archive", "--link", pristine, stage)
    host.run("cp", "--recursive", "--remove-destination", "-T", OURS / "src", stage)
    for hooks in sorted(OURS.glob("hooks/*.patch")):
        host.run("patch", "--force", "--strip=1", "--input", hooks, cwd=stage)
    host.run("rsync", "--recursive", "--links", "--perms", "--checksum", f"{stage}/", SOURCE)
    shutil.rmtree(stage)


def _configure() -> None:
    stamp = BUILD / "options"
    if not stamp.exists() or stamp.read_text() != repr(OPTIONS):
        BUILD.mkdir(exist_ok=True)
        host.run("../src/configure", *OPTIONS, cwd=BUILD)
        stamp.write_text(repr(OPTIONS))


def _build(program: str, result: Path) -> None:
    host.install(*PACKAGES)
    pristine = host.cached(PRISTINE, _fetch)
    host.progress(f"building {program} with counter models")
    _update_source(pristine)
    _configure()
    host.run("ninja", f"-j{host.JOBS}", program, cwd=BUILD)
    shutil.copy(BUILD / program, result)


def emulator(target: str) -> Path:
    """Return our build of one of TARGETS, made first if it is missing or our files changed.

    All checkouts share one build tree, which the lock on the binaries' directory guards.
    """
    program = f"qemu-system-{TARGETS[target]}"
    files = sorted(path for path in OURS.rglob("*") if path.is_file())
    name = host.digest(OPTIONS, [str(path.relative_to(OURS)) for path in files], *files)
    return host.cached(HOME / "bin" / f"{program}-{name}",
                       lambda result: _build(program, result), keep=BINARIES_KEPT)
