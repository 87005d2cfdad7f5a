# SPDX-License-Identifier: GPL-2.0
"""The measurements in guests, where icount makes time a count of instructions."""
import io
import re
import shutil
import sys
from functools import cache
from pathlib import Path
from typing import Iterator, NamedTuple

from testing.guest import recording
from testing.vm.guests import host, machine
from testing.vm.guests.machine import Machine
from testing.vm.guests.table import GUESTS

from .table import Row, limit, named_values, ratio

HERE = Path(__file__).parent
DEPTHS = (10, 100, 300, 1000)
ICOUNT = 3
BUILDS = {"with-fp": "-fno-omit-frame-pointer", "without-fp": "-fomit-frame-pointer"}


class Costs(NamedTuple):
    """The instructions that a chain adds to a sample, by its depth"""

    ours: dict[int, float]
    without_fp: dict[int, float]
    stock: dict[int, float]  # empty where the stock kernel has no chain
    memory: int  # for one CPU


def _run(chosen: Machine, share: Path, *command: str) -> str:
    output = io.BytesIO()
    shutil.copytree(HERE / "scripts", share, dirs_exist_ok=True)
    if machine.run(chosen, command, share, output, sys.stderr.buffer):
        raise host.Failure(f"{command[0]} failed in the guest")
    return output.getvalue().decode()


def _whole_chains(file: Path) -> dict[int, float]:
    rows = (map(float, line.split()) for line in file.read_text().splitlines())
    # On x86-64 the stock walk may miss the caller of a leaf.
    return {int(depth): ns / 2**ICOUNT for depth, frames, ns in rows if frames >= depth - 1}


@cache
def _costs(arch: str, kernel: str) -> Costs:
    guest = GUESTS[arch]
    host.install(*guest.toolchain)
    with host.scratch() as share:
        for name, flag in BUILDS.items():
            host.run(guest.cc, "-O2", flag, HERE / "depth.c", "-o", share / name)
        _run(Machine(guest, kernel, icount=ICOUNT, debian_qemu=True), share,
             "./depths", *map(str, DEPTHS))
        ours, without_fp, stock = (_whole_chains(share / name)
                                   for name in ("ours-fp", "ours-no-fp", "stock-fp"))
        if not len(ours) == len(without_fp) == len(DEPTHS):
            raise host.Failure(f"our chains on {arch} are short")
        size, pages = map(int, re.findall(r" (\d+) .* pages=(\d+)",
                                          (share / "memory").read_text())[0])
    # vmalloc adds a guard page to the size.
    return Costs(ours, without_fp, stock, size // (pages + 1) * pages)


def depth(arch: str, kernel: str) -> Iterator[Row]:
    name = f"{arch} {kernel}"
    costs = _costs(arch, kernel)
    if wide := GUESTS[arch].runs_on:
        yield ratio(f"{name}: 100 frames, against ours on {wide}", costs.without_fp[100],
                    _costs(wide, kernel).without_fp[100], "instructions", 1.5)
    elif costs.stock:
        yield ratio(f"{name}: 100 frames, against the stock walk", costs.ours[100],
                    costs.stock[100], "instructions", 1.0)
    else:
        yield ratio(f"{name}: 100 frames, against ours on arm64", costs.ours[100],
                    _costs("arm64", "intree").ours[100], "instructions", 1.5)
    yield ratio(f"{name}: without frame pointers, against with", costs.without_fp[100],
                costs.ours[100], "instructions", 1.5)
    slopes = (f"{(costs.ours[deeper] - costs.ours[low]) / (deeper - low):.0f}"
              for low, deeper in zip(DEPTHS, DEPTHS[1:]))
    yield Row(f"{name}: a frame more, from {DEPTHS[0]} to {DEPTHS[-1]:,}",
              f"{', '.join(slopes)} instructions")
    yield limit(f"{name}: memory for a CPU", costs.memory / 1024, "KiB", 256)


def pipeline() -> Iterator[Row]:
    with recording.share() as share:
        found = named_values(_run(Machine(GUESTS["amd64"], icount=ICOUNT), share, "./pipeline",
                                  "python3", "words.py"))
    ours, dwarf = ((found[f"{mode}_record"] - found["alone"] + found[f"{mode}_script"]) / 1e6
                   for mode in ("fp", "dwarf"))
    yield ratio("perf record and script, against dwarf", ours, dwarf, "M instructions", 1 / 3)
    yield ratio("perf.data, against dwarf", found["fp_bytes"] / 1024, found["dwarf_bytes"] / 1024,
                "KiB", 1 / 30)
