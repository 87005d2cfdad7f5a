# SPDX-License-Identifier: GPL-2.0
"""A newer QEMU from Debian's backports, for CPUs that run in parallel.

With a thread for each CPU, the host's QEMU 7.2 can go on running code that another CPU has patched,
such as ftrace's passing int3. The newer one lives in the cache, and leaves the host's alone.
"""
from pathlib import Path

from . import debian, host

FIRMWARE = ("usr/share/qemu", "usr/share/seabios")


def emulator(package: str, program: str) -> list[str | Path]:
    """Return the start of a command that runs a program of one of QEMU's packages."""
    def unpack(root: Path) -> None:
        host.progress(f"fetching {package} from {debian.BACKPORTS}")
        debian.make_root(root)
        debian.Archive(debian.host_arch(), (debian.STABLE, debian.BACKPORTS)).unpack(
            root, f"--target-release={debian.BACKPORTS}", package, closure=True)

    root = host.cached(host.CACHE / debian.BACKPORTS / package, unpack)
    loader = next(root.glob("usr/lib/*/ld-linux*.so.?"))
    return ["env", f"QEMU_MODULE_DIR={loader.parent / 'qemu'}", loader, "--library-path",
            loader.parent, root / "usr/bin" / program,
            *(word for name in FIRMWARE for word in ("-L", str(root / name)))]
