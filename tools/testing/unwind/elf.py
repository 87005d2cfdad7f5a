# SPDX-License-Identifier: GPL-2.0
"""Telling which tools fit an ELF file, and disassembling it."""
import re
from bisect import bisect
from pathlib import Path

from testing.vm.guests import host
from testing.vm.guests.table import GUESTS

from . import paths

# By e_machine: the Makefile's targets for little- and big-endian files
TARGETS = {3: ("amd64", None), 8: ("mipsel", "mips"), 20: (None, "ppc64"),
           21: ("ppc64el", "ppc64"), 40: ("arm64", None), 62: ("amd64", None), 183: ("arm64", None)}
# And where it is not the target's own, the guest whose tools read them
NARROW = {3: "i386", 40: "armhf"}
HEADER_SIZE = 20
LINE = re.compile(r"^ *([0-9a-f]+):\t(.*)$", re.M)


def _machine(file: Path) -> tuple[int, bool]:
    """Return e_machine, and whether the file is big-endian."""
    with open(file, "rb") as stream:
        header = stream.read(HEADER_SIZE)
    if len(header) < HEADER_SIZE or not header.startswith(b"\x7fELF"):
        raise host.Failure(f"{file} is not an ELF file")
    big = header[5] == 2
    return int.from_bytes(header[18:], "big" if big else "little"), big


def target_of(file: Path) -> str:
    machine, big = _machine(file)
    if not (target := TARGETS.get(machine, (None, None))[big]):
        raise host.Failure(f"{file} is for an architecture that truestack does not decode")
    return target


def guest_of(file: Path) -> str:
    return NARROW.get(_machine(file)[0]) or paths.TARGETS[target_of(file)]


def with_modes(file: Path, addresses: list[int]) -> list[int]:
    """Make the addresses of Thumb code odd. Only a file's mapping symbols tell which they are."""
    if guest_of(file) != "armhf":
        return addresses
    symbols = host.run(f"{GUESTS['armhf'].triple}-nm", "-n", "--special-syms", "--", file)
    marks = [(int(at, 16) & ~1, kind) for at, kind in re.findall(r"^(\w+) . \$(.)", symbols, re.M)]
    return [at | (marks[bisect(marks, (at, "~")) - 1][1] == "t") for at in addresses]


def disassemble(file: Path, *options: str) -> dict[int, str]:
    """Return objdump's text for each address. Either byte order's objdump reads both."""
    triple = GUESTS[guest_of(file)].triple
    host.install(f"binutils-{triple.replace('_', '-')}")
    listing = host.run(f"{triple}-objdump", "-dz", "--no-show-raw-insn", *options, "--", file)
    return {int(address, 16): text.expandtabs() for address, text in LINE.findall(listing)}
