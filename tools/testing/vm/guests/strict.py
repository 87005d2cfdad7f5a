# SPDX-License-Identifier: GPL-2.0
"""Compile only our objects for a guest's kernel, with W=1 and sparse. A warning is a failure."""
import argparse
import shutil
from pathlib import Path

from testing.runner import tap

from . import host
from .cli import add_kernel_options
from .kernel import Kernel
from .table import GUESTS

PASSES_KEPT = 50


def _copy_sources(kernel: Kernel, work: Path) -> list[str]:
    """Lay our files out as an external build, and return the directories to compile."""
    for path, file in kernel.payload.files.items():
        (work / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, work / path)
    config = (kernel.directory / "obj/.config").read_text().splitlines()
    options = {f"arch/{kernel.guest.arch}/truestack/": "TRUESTACK",
               "drivers/perf/truestack/": "TRUESTACK", "drivers/perf/pmc/": "PMC"}
    directories = [directory for directory, option in options.items()
                   if f"CONFIG_{option}=y" in config]
    (work / "Kbuild").write_text(f"obj-y += {' '.join(directories)}\n")
    return directories


def compile_strictly(kernel: Kernel, stamp: Path) -> None:
    """Build apart from the tree's own objects, which other flags would make stale."""
    host.install("sparse")
    with host.locked(kernel.directory):
        kernel.update_tree()
        kernel.make("prepare")
        work = kernel.directory / "strict"
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        directories = _copy_sources(kernel, work)
        if not directories:
            raise host.Failure(f"none of our options is on for {kernel.name}")
        if output := kernel.make("-k", f"M={work}", "W=1", "C=2", *directories):
            raise host.Failure(output)
    stamp.touch()


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/testing/vm/compile", description=__doc__)
    add_kernel_options(parser)
    args = parser.parse_args()
    kernel = Kernel(GUESTS[args.arch], args.variant, tuple(args.config))
    writer = tap.Writer()
    try:
        host.cached(host.CACHE / "strict" / kernel.name / kernel.key,
                    lambda stamp: compile_strictly(kernel, stamp), keep=PASSES_KEPT)
        complaints = ""
    except host.Failure as failure:
        complaints = str(failure).replace(f"{kernel.directory}/strict/", "")
    writer.check(not complaints, f"W=1 and sparse on {kernel.name}", complaints)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
