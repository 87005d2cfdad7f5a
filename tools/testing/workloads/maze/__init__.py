# SPDX-License-Identifier: GPL-2.0
"""A kit for tests of which file a rule belongs to. It is a tar file of:

    1/, 2/                  the two twins of each build of maze.c
    paths1, paths2          paths.c, each with a twin linked in
    server                  a FUSE server
    1.erofs, 2.squashfs...  images of the twins, with fixed times
    ext4.img, xfs.img...    empty file systems
"""
import os
import shutil
from pathlib import Path

from testing.vm.guests import host
from testing.vm.guests.table import Guest

HERE = Path(__file__).parent
RING = HERE.parents[1] / "selftests/truestack/lib/ring.h"
TWINS = ("1", "2")
NO_CFI = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
# A .so is a library, and a .raw the code of one with no header.
BUILDS = {
    "records.so": ("-fno-omit-frame-pointer", "-funwind-tables"),
    "records.raw": ("-fno-omit-frame-pointer",),
    "bare.so": ("-fomit-frame-pointer", *NO_CFI),
    "bare.raw": ("-fomit-frame-pointer",),
    "far.so": ("-fomit-frame-pointer", "-funwind-tables", "-DFAR"),
}
CFLAGS = ("-O2", "-Wall", "-Werror", "-fno-toplevel-reorder", "-fno-stack-protector")
WALKER_FLAGS = ("-fno-omit-frame-pointer", "-funwind-tables", "-static-libgcc", "-Wl,-z,now")
# The least size that each takes with room to spare, and how it is made
EMPTY_IMAGES = {
    "ext4": (32, ("mke2fs", "-q", "-t", "ext4", "-b", "4096")),
    "xfs": (300, ("mkfs.xfs", "-q")),
    "btrfs": (120, ("mkfs.btrfs", "-q")),
    "vfat": (16, ("mkfs.vfat",)),
}
PACKAGES = ("btrfs-progs", "dosfstools", "e2fsprogs", "erofs-utils", "squashfs-tools", "xfsprogs")
# What Debian's kernels must load for the images and the server
MODULES = ("loop", "xfs", "btrfs", "erofs", "squashfs", "fuse", "vfat", "nls_cp437", "nls_ascii",
           "nls_utf8")
KITS_KEPT = 4


def _build_twin(guest: Guest, twin: str, tree: Path) -> None:
    compile_maze = (guest.cc, *CFLAGS, f"-DTWIN={twin}", str(HERE / "maze.c"))
    (tree / twin).mkdir()
    for name, flags in BUILDS.items():
        file = tree / twin / name
        host.run(*compile_maze, *flags, "-shared", "-fPIC", "-nostdlib", "-o", file)
        if file.suffix == ".raw":
            host.run(f"{guest.triple}-objcopy", "-O", "binary", "-j", ".text", file)
        os.utime(file, (1, 1))
    with host.scratch() as work:
        host.run(*compile_maze, *BUILDS["bare.raw"], "-c", "-o", work / "maze.o")
        host.run(guest.cc, *CFLAGS, *WALKER_FLAGS, HERE / "paths.c", work / "maze.o",
                 "-o", tree / f"paths{twin}")
    host.run("mkfs.erofs", "--quiet", "-T1", tree / f"{twin}.erofs", tree / twin)
    host.run("mksquashfs", tree / twin, tree / f"{twin}.squashfs", "-quiet", "-no-progress",
             "-all-time", "1", "-mkfs-time", "1")


def _build(guest: Guest, archive: Path) -> None:
    host.install(*PACKAGES, *guest.toolchain)
    with host.scratch() as tree:
        for twin in TWINS:
            _build_twin(guest, twin, tree)
        for name in BUILDS:
            one, other = ((tree / twin / name).read_bytes() for twin in TWINS)
            if len(one) != len(other) or one == other:
                raise host.Failure(f"the builds of {name} for {guest.name} are not twins")
        host.run(guest.cc, *CFLAGS, HERE / "server.c", "-o", tree / "server")
        for name, (mebibytes, command) in EMPTY_IMAGES.items():
            image = tree / f"{name}.img"
            host.run("truncate", "--size", f"{mebibytes}M", image)
            host.run(*command, image)
            host.run("fallocate", "--dig-holes", image)
        host.run("tar", "--create", "--sparse", "--owner=0", "--group=0", "--file", archive,
                 *sorted(os.listdir(tree)), cwd=tree)


def add_kit(guest: Guest, share: Path) -> None:
    """Put kit.tar into a directory."""
    key = host.digest(RING, *sorted(file for file in HERE.iterdir() if file.is_file()))
    shutil.copy(host.cached(host.CACHE / "mazes" / guest.name / key,
                            lambda archive: _build(guest, archive), keep=KITS_KEPT),
                share / "kit.tar")
