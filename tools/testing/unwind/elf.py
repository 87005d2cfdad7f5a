# SPDX-License-Identifier: GPL-2.0
"""Telling which tools fit an ELF file, and disassembling it."""
import re
from pathlib import Path

from testing.vm.guests import host
from testing.vm.guests.table import GUESTS

from . import paths

# By e_machine: the Makefile's targets for little- and big-endian files
TARGETS = {8: ("mipsel", "mips"), 20: (None, "ppc64"), 21: ("ppc64el", "ppc64"),
           62: ("amd64", None), 183: ("arm64", None)}
HEADER_SIZE = 20
LINE = re.compile(r"^ *([0-9a-f]+):\t(.*)$", re.M)


def target_of(file: Path) -> str:
    with open(file, "rb") as stream:
        header = stream.read(HEADER_SIZE)
    if len(header) < HEADER_SIZE or not header.startswith(b"\x7fELF"):
        raise host.Failure(f"{file} is not an ELF file")
    big = header[5] == 2
    machine = int.from_bytes(header[18:], "big" if big else "little")
    if not (target := TARGETS.get(machine, (None, None))[big]):
        raise host.Failure(f"{file} is for an architecture that truestack does not decode")
    return target


def disassemble(file: Path, *options: str) -> dict[int, str]:
    """Return objdump's text for each address. Either byte order's objdump reads both."""
    target = target_of(file)
    triple = GUESTS[paths.TARGETS[target]].triple
    host.install(f"binutils-{triple.replace('_', '-')}")
    listing = host.run(f"{triple}-objdump", "-dz", "--no-show-raw-insn", *options, "--", file)
    return {int(address, 16): text.expandtabs() for address, text in LINE.findall(listing)}
