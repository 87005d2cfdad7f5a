# SPDX-License-Identifier: GPL-2.0
"""Apply the series of "make patches" to Linux, and after each patch compile what it can affect.

That is the hooked files, and ours once they have options. No kernel is linked, so the objects
are searched instead for names that only a later patch defines.
"""
import argparse
import re
import shutil
from pathlib import Path
from typing import Iterable

from graft.payload import PROJECT
from testing.runner import tap

from . import host
from .kernel import BUILD_PACKAGES, Kernel, source
from .table import GUESTS

IDENTITY = {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER")
            for part, value in (("NAME", "test"), ("EMAIL", "test@invalid"))}


class Patched(Kernel):
    @property
    def name(self) -> str:
        return f"{super().name}-patches"


def write_patches(directory: Path) -> list[Path]:
    host.run("make", "patches", f"KSRC={source()}", f"PATCHES={directory}", cwd=PROJECT,
             env=IDENTITY)
    return sorted(directory.glob("*.patch"))


def _names(kernel: Kernel, which: str, objects: Iterable[str]) -> set[str]:
    listing = host.run(f"{kernel.guest.triple}-nm", "--extern-only", which, *objects,
                       cwd=kernel.directory / "obj")
    return set(re.findall(r"^[\da-f ]+ \w (\S+)$", listing, re.M))


def _compile_after(patch: Path, kernel: Kernel) -> tuple[set[str], set[str]]:
    """Return the names that the objects then define, and those that they need from elsewhere."""
    # git replaces a file, which leaves the stock source's link to it alone.
    host.run("git", "apply", patch, cwd=kernel.directory / "src", env={"GIT_DIR": "none"})
    if re.search(r"^\+\+\+ .*Kconfig", patch.read_text("latin-1"), re.M):
        kernel.configure()
    hooked, ours = kernel.hooked_objects(), kernel.our_directories()
    if warnings := kernel.make(*hooked, *ours):
        raise host.Failure(warnings)
    objects = [*hooked, *(f"{directory}built-in.a" for directory in ours)]
    return _names(kernel, "--defined-only", objects), _names(kernel, "--undefined-only", objects)


def _check(kernel: Kernel, patches: list[Path], writer: tap.Writer) -> None:
    for part in ("src", "obj"):
        shutil.rmtree(kernel.directory / part, ignore_errors=True)
    host.run("cp", "-alT", source(), kernel.directory / "src")
    kernel.configure()
    steps = [_compile_after(patch, kernel) for patch in patches]
    at_last = steps[-1][0]
    for patch, (defined, needed) in zip(patches, steps):
        early = needed & at_last - defined
        writer.check(not early, f"{patch.stem} builds", " ".join(sorted(early)))
    writer.check(len(kernel.our_directories()) == 2, "the whole series builds chains and drivers")


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/testing/vm/patches", description=__doc__)
    parser.add_argument("arch", metavar="ARCH", choices=GUESTS, help=", ".join(GUESTS))
    kernel = Patched(GUESTS[parser.parse_args().arch])
    host.install("git", *BUILD_PACKAGES, *kernel.guest.toolchain)
    writer = tap.Writer()
    with host.scratch() as directory, host.locked(kernel.directory):
        _check(kernel, write_patches(directory), writer)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
