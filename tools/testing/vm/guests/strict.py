# SPDX-License-Identifier: GPL-2.0
"""Compile only our objects for a guest's kernel, with W=1 and sparse. A warning is a failure."""
import argparse
import re
import shutil
from pathlib import Path

from testing.runner import tap

from . import host
from .cli import add_kernel_options
from .kernel import OTHER_SOURCES, SERIES, Kernel
from .table import GUESTS

PASSES_KEPT = 50
# MIPS's makefile passes sparse all of gcc's macros, and sparse has these already.
SPARSE = "CHECK=sparse " + " ".join(
    f"-U__ATOMIC_{order}"
    for order in ("RELAXED", "CONSUME", "ACQUIRE", "RELEASE", "ACQ_REL", "SEQ_CST"))
# Any user of syscall_get_arguments() gets this from Linux's own header.
NOT_OURS = re.compile(r".*: note: in included file:\n(.*/arch/mips/include/asm/syscall.h:.*\n?)+")


def _copy_sources(kernel: Kernel, work: Path) -> list[str]:
    """Lay our files out as an external build, and return the directories to compile."""
    for path, file in kernel.payload.files.items():
        (work / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, work / path)
    directories = kernel.our_directories()
    (work / "Kbuild").write_text(f"obj-y += {' '.join(directories)}\n")
    return directories


def compile_ours(kernel: Kernel, *arguments: str) -> Path:
    """Build apart from the tree's own objects, which other flags would make stale.

    The caller locks the tree. Return the directory that has the objects.
    """
    kernel.update_tree()
    kernel.make("prepare")
    work = kernel.directory / "strict"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    directories = _copy_sources(kernel, work)
    # An external build passes over obj-y unless it is told not to.
    output = kernel.make("-k", f"M={work}", "KBUILD_BUILTIN=1", *arguments, *directories)
    if output := NOT_OURS.sub("", output):
        raise host.Failure(output)
    if not directories or not all((work / name / "built-in.a").exists() for name in directories):
        raise host.Failure(f"our code was not compiled for {kernel.name}")
    return work


def compile_strictly(kernel: Kernel, stamp: Path) -> None:
    host.install("sparse")
    with host.locked(kernel.directory):
        # Debian 12's sparse cannot parse the newest kernel's headers.
        compile_ours(kernel, "W=1", *([] if kernel.other or kernel.clang else ["C=2", SPARSE]))
        if kernel.other:
            kernel.make(*kernel.hooked_objects())
    stamp.touch()


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/testing/vm/compile", description=__doc__)
    add_kernel_options(parser)
    parser.add_argument("--series", choices=OTHER_SOURCES, default=SERIES,
                        help="graft onto that source of Debian's, and compile the hooked files as "
                        "well; W=1 only")
    parser.add_argument("--newest", dest="series", action="store_const", const="newest",
                        help="the same as --series newest")
    parser.add_argument("--clang", action="store_true", help="compile with clang; W=1 only")
    args = parser.parse_args()
    kernel = Kernel(GUESTS[args.arch], args.variant, tuple(args.config), args.series, args.clang)
    writer = tap.Writer()
    try:
        host.cached(host.CACHE / "strict" / kernel.name / host.digest(kernel.key, Path(__file__)),
                    lambda stamp: compile_strictly(kernel, stamp), keep=PASSES_KEPT)
        complaints = ""
    except host.Failure as failure:
        complaints = str(failure).replace(f"{kernel.directory}/strict/", "")
    writer.check(not complaints, f"no warning on {kernel.name}", complaints)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
