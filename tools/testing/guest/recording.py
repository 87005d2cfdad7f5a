# SPDX-License-Identifier: GPL-2.0
"""Read what scripts/record leaves behind."""
import re
import shutil
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

from testing import workloads
from testing.vm.guests import host

SCRIPTS = Path(__file__).with_name("scripts")
INPUTS = ("orders.sql", "words.pl", "words.py")
FRAME = re.compile(r"^\s+([0-9a-f]+) (.*) \((.*)\)$", re.M)
UNKNOWN = "[unknown]"
ENTRY_CODE_BYTES = 0x100  # the loader's is the longest
# On powerpc _start jumps there, leaving no frame.
POWERPC_START = "__libc_start_main"


class Frame(NamedTuple):
    offset: int  # in the file
    symbol: str
    file: str

    @property
    def label(self) -> str:
        """The function, or for a stripped one its file"""
        if self.symbol != UNKNOWN or self.file == UNKNOWN:
            return self.symbol.partition("@@")[0]
        return f"[{Path(self.file).name.strip('[]')}]"


Chain = tuple[Frame, ...]  # innermost first


@contextmanager
def share() -> Iterator[Path]:
    """Provide a directory for a guest, holding scripts/record and the programs' input."""
    with host.scratch() as directory:
        for file in (SCRIPTS / "record", *(workloads.PROGRAMS / name for name in INPUTS)):
            shutil.copy(file, directory)
        yield directory


@cache
def _entry(file: Path) -> tuple[int, bool]:
    """Return the file offset of an ELF file's entry point, and whether it is for powerpc."""
    headers = host.run("readelf", "-hlW", file)
    entry = int(re.findall(r"Entry point address: +(\w+)", headers)[0], 16)
    segments = [(int(address, 16), int(offset, 16))
                for offset, address in re.findall(r"LOAD +(\w+) (\w+)", headers)]
    address, offset = max(segment for segment in segments if segment[0] <= entry)
    return entry - address + offset, "PowerPC" in headers


class Recording:
    def __init__(self, directory: Path, name: str) -> None:
        host.install("binutils")
        samples = (directory / f"{name}.chains").read_text(errors="replace").split("\n\n")
        self.chains: Sequence[Chain] = [
            tuple(Frame(int(offset, 16), symbol, file)
                  for offset, symbol, file in FRAME.findall(sample))
            for sample in samples if sample.strip()]
        root = directory / "root"
        self._entries = {f"/{file.relative_to(root)}": _entry(file)
                         for file in root.rglob("*") if file.is_file()}

    def is_whole(self, chain: Chain) -> bool:
        """Does it end in the code at which the process, or its loader, started?"""
        if not chain:
            return False
        last = chain[-1]
        if last.file in self._entries:
            return 0 <= last.offset - self._entries[last.file][0] < ENTRY_CODE_BYTES
        return last.label == POWERPC_START and any(ppc for _, ppc in self._entries.values())

    @property
    def whole_percent(self) -> float:
        return 100 * sum(map(self.is_whole, self.chains)) / max(len(self.chains), 1)
