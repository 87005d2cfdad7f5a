# SPDX-License-Identifier: GPL-2.0
"""A guest's user space: the root disk, and the initramfs that carries a job."""
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Sequence

from . import debian, host
from .table import Guest

PACKAGES = ("base-files", "bash", "coreutils", "dash", "diffutils", "findutils", "grep", "gzip",
            "kmod", "libc-bin", "libstdc++6", "linux-perf", "mawk", "mount", "ncurses-base", "perl",
            "procps", "python3", "sed", "sqlite3", "tar", "util-linux", "xz-utils")
DISK_SIZE = "3G"  # sparse
SEED_BYTES = 64

# What the packages' scripts would have made
LINKS = {"usr/bin/awk": "mawk", "usr/bin/which": "which.debianutils", "etc/mtab": "/proc/mounts"}
FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/nonexistent:/bin/sh\n",
    "etc/group": "root:x:0:\nnogroup:x:65534:\n",
}


def make_disk(tree: Path, image: Path) -> None:
    host.install("e2fsprogs")
    host.run("mke2fs", "-q", "-t", "ext2", "-b", "4096", "-N", "100000", "-d", tree, image,
             DISK_SIZE)


def disk(guest: Guest, more_packages: Sequence[str] = ()) -> Path:
    """Return the image of a Debian root. Guests never write to it."""
    packages = sorted({*PACKAGES, *more_packages})

    def build(image: Path) -> None:
        host.progress(f"making a Debian root for {guest.name}")
        with host.scratch() as tree:
            debian.make_root(tree)
            debian.Archive(guest.name).unpack(tree, *packages, closure=True)
            for name, target in LINKS.items():
                (tree / name).symlink_to(target)
            for name, text in FILES.items():
                (tree / name).write_text(text)
            host.run("python3", "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash",
                     "-s", tree, "-p", "/", tree / "usr/lib/python3.11")
            tree.chmod(0o755)
            make_disk(tree, image)

    key = host.digest(packages, LINKS, FILES)
    return host.cached(host.CACHE / "roots" / guest.name / f"{key}.ext2", build)


def _init(guest: Guest) -> Path:
    source = host.VM / "init.c"
    return host.cached(
        host.CACHE / "init" / guest.name / host.digest(source),
        lambda program: host.run(guest.cc, "-O2", "-Wall", "-Werror", "-static", "-s",
                                 "-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64",
                                 source, "-o", program))


def initramfs(guest: Guest, directory: Path, command: Sequence[str], modules: Sequence[Path],
              files: Sequence[Path]) -> Path:
    """Write an initramfs, laid out as init.c describes, into a directory."""
    tree = directory / "initramfs"
    for name in ("job", "modules", "opt"):
        (tree / name).mkdir(parents=True)
    shutil.copy(_init(guest), tree / "init")
    (tree / "job/argv").write_bytes(b"".join(os.fsencode(word) + b"\0" for word in command))
    (tree / "job/seed").write_bytes(os.urandom(SEED_BYTES))
    (tree / "job/time").write_text(str(int(time.time())))
    if guest.has_debian:
        (tree / "job/disk").touch()
    for number, module in enumerate(modules):
        shutil.copy(module, tree / "modules" / f"{number:02}-{module.name}")
    for file in files:
        shutil.copy(file, tree / "opt")

    archive = directory / "initramfs.cpio"
    names = "".join(f"{path.relative_to(tree)}\n" for path in sorted(tree.rglob("*")))
    subprocess.run(["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", "-O", archive],
                   cwd=tree, input=names, text=True, check=True)
    return archive
