# SPDX-License-Identifier: GPL-2.0
"""Names for the code that a guest has run, and which of it is the start of a thread."""
import re
from bisect import bisect_right
from pathlib import Path
from typing import Iterable, Mapping

from testing.vm.guests import host

# A guest must have these for the functions inside libc to have names.
PACKAGES = ("libc6-dbg",)
ENTRY_CODE_BYTES = 48
# Functions with no caller. Go starts its scheduler's stack afresh in mcall(), and an Erlang
# process returns to normal_exit.
OUTERMOST = re.compile(r"^(_start|_dl_start_user|(__)?clone3?|thread_start)$|:normal_exit/"
                       r"|^runtime\.(goexit|mstart|rt0_go|clone|mcall)(\.abi0)?$")
# What they call. No stock walk gets further: in libc on x86-64, and in Go on arm64.
NEAR_START = re.compile(r"^(__libc_start_main|__libc_start_call_main|start_thread|runtime\.main)$")


def is_outermost(name: str, arch: str) -> bool:
    """On powerpc _start jumps to libc, leaving no frame."""
    return bool(OUTERMOST.search(name)) or (arch, name) == ("ppc64el", "__libc_start_main")


class Names:
    """Ranges of addresses. Of those with one start the last counts. Size 0 reaches to the next."""

    def __init__(self, ranges: Iterable[tuple[int, int, str]]) -> None:
        self._ranges = {start: (size, name) for start, size, name in ranges}
        self._starts = sorted(self._ranges)

    def find(self, address: int) -> tuple[str, int] | None:
        """Return a name, and the offset from it."""
        if not (index := bisect_right(self._starts, address)):
            return None
        start = self._starts[index - 1]
        size, name = self._ranges[start]
        return (name, address - start) if address < start + size or not size else None


def perf_map(text: str) -> Names:
    rows = (line.split(maxsplit=2) for line in text.splitlines())
    return Names((int(row[0], 16), int(row[1], 16) or 1, row[2]) for row in rows if len(row) == 3)


def _functions(file: Path) -> list[tuple[int, int, str]]:
    """Return a file's symbols of code, the plainest alias last."""
    rows = re.findall(r"^ *\d+: (\w+) +(\w+) (?:FUNC|NOTYPE) .* \d+ ([^\s$@][^\s@]*)",
                      host.run("readelf", "-sW", file), re.M)
    found = [(int(start, 16), int(size, 0), name.removesuffix(".cold"))
             for start, size, name in rows]
    return sorted((row for row in found if row[1] or OUTERMOST.search(row[2])),
                  key=lambda row: -len(row[2]))


class Binary:
    def __init__(self, file: Path, files: "Files") -> None:
        headers = host.run("readelf", "-hlnW", file)
        self.file = file
        self._segments = [(int(offset, 16), int(address, 16))
                          for offset, address in re.findall(r"LOAD +(\w+) (\w+)", headers)]
        functions = _functions(file)
        for first, rest in re.findall(r"Build ID: (\w\w)(\w+)", headers):
            if debug := files.copy(f"/usr/lib/debug/.build-id/{first}/{rest}.debug"):
                functions = _functions(debug)
        if "INTERP" in headers or "EXEC (" in headers:
            entry = int(re.findall(r"Entry point address: +(\w+)", headers)[0], 16)
            functions.insert(0, (entry, ENTRY_CODE_BYTES, "_start"))
        self._names = Names(functions)

    def address(self, offset: int) -> int:
        """Return what objdump shows for an offset in the file."""
        start, address = max(segment for segment in self._segments if segment[0] <= offset)
        return offset - start + address

    def name(self, address: int) -> str:
        found = self._names.find(address)
        return found[0] if found else ""


class Files:
    """A guest's files: those of its root disk, and of directories that came from the host."""

    def __init__(self, disk: Path, directories: Mapping[str, Path]) -> None:
        host.install("binutils", "e2fsprogs")
        self._disk = disk
        self._directories = directories
        self._binaries: dict[str, Binary | None] = {}

    def copy(self, path: str) -> Path | None:
        """Return where the host has a guest's file."""
        for name, directory in self._directories.items():
            if path.startswith(f"{name}/"):
                file = directory / path.removeprefix(f"{name}/")
                return file if file.is_file() else None
        if not path.startswith("/usr/"):
            return None

        def extract(file: Path) -> None:
            file.touch()
            host.run("debugfs", "-R", f'dump "{path}" "{file}"', self._disk)

        file = host.cached(self._disk.with_suffix(".files") / path.lstrip("/"), extract)
        return file if file.stat().st_size else None

    def binary(self, path: str) -> Binary | None:
        if path not in self._binaries:
            file = self.copy(path)
            is_elf = file and file.read_bytes().startswith(b"\x7fELF")
            self._binaries[path] = Binary(file, self) if file and is_elf else None
        return self._binaries[path]
