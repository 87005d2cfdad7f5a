# SPDX-License-Identifier: GPL-2.0
"""Build fuzz.c, and write its seeds: a small interpreter of each of the two shapes."""
import struct
from pathlib import Path

from graft.payload import PROJECT
from testing.vm.guests import host

NAME = "interp"
CORE = PROJECT / "drivers/perf/truestack"
START, NR_WORDS = 0x1000, 0x600
GROUP, THREAD, TAG, TEXTS, CODES, FRAMES, STACK = (0x1008, 0x1020, 0x7777, 0x1100, 0x1fc0, 0x3000,
                                                   0x3f00)
THREAD_POINTER = 0x8000
ENTRY_KIND = 3


def build(directory: Path, *flags: str) -> Path:
    includes = (CORE, PROJECT / "include", PROJECT / "tools/truestack/lib",
                PROJECT / "arch/x86/truestack")
    with host.locked(directory):
        host.run("clang", "-std=gnu11", "-g", "-Wall", "-Werror", "-D_GNU_SOURCE", "-DCONFIG_X86=1",
                 "-fno-strict-aliasing", "-fno-strict-overflow", "-fsanitize=fuzzer", *flags,
                 *(f"-I{path}" for path in includes), Path(__file__).with_name("fuzz.c"),
                 *sorted(CORE.glob("interp/*.c")), "-o", directory / "fuzzer")
    return directory / "fuzzer"


def _layout(has_entries: bool) -> bytes:
    """In each object the fields are one word after another."""
    offsets = (0, 8), (0, 8, 16), (0, 8), (0, 8, 16, 24), (0, 8, 16, 24, 32), (0, 8)
    forms = [0, 0, 16, 1, 16, 2, 0, 0, 16, 4]
    return struct.pack("<2Q18H5B7x64s", START, TAG, *sum(offsets, ()), has_entries, 1 << ENTRY_KIND,
                       2, 2, 0, bytes(forms))


def _objects(has_entries: bool) -> dict[int, tuple[int, ...]]:
    """Two runs, of two frames and of one."""
    inner, outer, dummy = STACK + 0x20, STACK + 0x60, THREAD + 0x40
    frames = [FRAMES + 0x20 * number for number in range(3)]
    objects: dict[int, tuple[int, ...]] = {
        START: (GROUP,), GROUP: (0, THREAD), THREAD: (THREAD + 0x20, 0, 0),
        THREAD + 0x20: (0, THREAD_POINTER, inner if has_entries else frames[0])}
    if has_entries:
        callers = [*frames[1:], 0]
        objects |= {inner: (frames[0], outer), outer: (frames[2], dummy)}
    else:
        callers = [frames[1], inner, outer]
        objects |= {inner: (frames[2], 0, 0, ENTRY_KIND), outer: (0, 0, 0, ENTRY_KIND)}
    for number, (frame, caller) in enumerate(zip(frames, callers)):
        code, text = CODES + 0x40 * number, TEXTS + 0x40 * number
        objects |= {frame: (caller, code, code + 40, 0), code: (TAG, text, TEXTS, 1),
                    text: (9, 1 << number, 0x6261 + number, 0x63)}
    return objects


def seed(corpus: Path) -> None:
    for has_entries in (False, True):
        words = [0] * NR_WORDS
        for address, fields in _objects(has_entries).items():
            words[(address - START) // 8:(address - START) // 8 + len(fields)] = fields
        sps = range(STACK, STACK + 0x100, 0x20)
        (corpus / f"seed-{has_entries:d}").write_bytes(
            _layout(has_entries) + struct.pack(f"<4H3B5x8H{NR_WORDS}H", 127, 0, THREAD_POINTER, 100,
                                               len(sps), 2, 0xff, *sps, *words))
