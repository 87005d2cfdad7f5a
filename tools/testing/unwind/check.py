# SPDX-License-Identifier: GPL-2.0
"""The unwinder's quick tests on the host."""
import re
import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Iterator

from testing.runner import tap
from testing.vm.guests import host
from testing.vm.guests.table import GUESTS

from . import elf, paths

SEEDED_INPUTS = 2500
DAMAGED_COPIES = 100

Command = list[str | Path]


def libc(guest: str) -> Path:
    """Return the C library that comes with a guest's compiler."""
    host.install(*GUESTS[guest].toolchain)
    return Path(host.run(GUESTS[guest].cc, "-print-file-name=libc.so.6").strip()).resolve()


def seeded(name: str, count: int, directory: Path, flavour: str = "") -> Command:
    """Return the command that makes inputs for one of paths.FUZZED, from its C library."""
    target, guest, abi = paths.FUZZED[name]
    code = directory / f"{guest}.text"
    library = libc(guest)
    host.run(f"{GUESTS[guest].triple}-objcopy", "-O", "binary", "-j", ".text", library, code)
    return [paths.tool(target, "seeded", flavour), code, str(abi), str(count)]


@cache
def _assemble(source: Path, directory: Path, *more: str) -> Path:
    guest = GUESTS[source.stem.partition("-")[0]]
    options = " ".join(re.findall(r"^// options: (.*)", source.read_text(), re.M)).split()
    library = directory / f"{source.stem}{'-small' * bool(more)}.so"
    host.install(*guest.toolchain)
    host.run(guest.cc, "-shared", "-nostdlib", "-Wl,--eh-frame-hdr", *options, *more, source,
             "-o", library)
    return library


def whole_files(target: str, directory: Path) -> list[Path]:
    """Return small libraries for one of paths.TARGETS: its cases, with little but code and CFI."""
    libraries = (_assemble(source, directory, "-s", "-Wl,-z,max-page-size=64,-z,norelro")
                 for source in sorted(paths.HERE.glob("cases/*.S")))
    return [library for library in libraries
            if elf.target_of(library) == target.removesuffix("-small")]


def _damaged(target: str, directory: Path, flavour: str) -> Command:
    """libgcc adds a compiler's code and CFI, and an exception unwinder."""
    libgcc = host.run(GUESTS[paths.TARGETS[target]].cc, "-print-file-name=libgcc_s.so.1").strip()
    return [paths.tool(target, "damaged", flavour), str(DAMAGED_COPIES),
            *whole_files(target, directory), libgcc]


def commands(directory: Path, flavour: str = "") -> Iterator[tuple[str, Command]]:
    """Name each program to run. All print TAP."""
    for source in sorted(paths.HERE.glob("cases/*.S")):
        library = _assemble(source, directory)
        yield source.stem, [paths.tool(elf.target_of(library), "cases", flavour), library]
    for target in ("amd64", "amd64-small"):
        yield f"{target} walker", [paths.tool(target, "walker", flavour)]
    yield "cap", [paths.tool("amd64", "cap", flavour)]
    for name in paths.FUZZED:
        yield name, seeded(name, SEEDED_INPUTS, directory, flavour)
    for target in paths.BUILDERS:
        yield target, _damaged(target, directory, flavour)


def main() -> int:
    writer = tap.Writer()
    with host.scratch() as directory:
        for name, command in commands(directory):
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                  text=True)
            for result in tap.parse(done.stdout, done.returncode):
                writer.add(replace(result, name=f"{name}: {result.name}"))
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
