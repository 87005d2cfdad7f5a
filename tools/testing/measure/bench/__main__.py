# SPDX-License-Identifier: GPL-2.0
"""Measure what a call chain costs, each peer in the same run, and print the table.

A count that falls behind bench.baseline fails the run. A time never does.
"""
import argparse
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from testing.interpreted import bench as python
from testing.runner import only
from testing.runner.baseline import Baseline
from testing.vm.guests import host
from testing.vm.guests.table import GUESTS

from . import counters, guests, native, stack
from .everyday import parts as everyday
from .table import Row

ARCHES = [name for name, guest in GUESTS.items() if guest.has_debian]
PARTS: dict[str, Callable[[], Iterator[Row]]] = {
    **{f"depth {arch}": partial(guests.depth, arch, "intree") for arch in ARCHES},
    "depth amd64 module": partial(guests.depth, "amd64", "module"),
    **{f"replay {program}": partial(native.replay, program) for program in ("python3", "cc1plus")},
    "pipeline": guests.pipeline,
    **{f"worst {arch}": partial(native.worst, arch)
       for arch in ("amd64", "arm64", "mipsel", "ppc64el")},
    **{f"stack {arch}": partial(stack.stack, arch) for arch in ARCHES
       if not GUESTS[arch].runs_on},
    **{f"counters {cpu}": partial(counters.costs, cpu) for cpu in counters.CPUS},
    **python.PARTS,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="only parts that match")
    pattern = parser.parse_args().only
    parts = everyday.parts(pattern) | PARTS
    chosen = only.choose(pattern, parts)
    baseline = Baseline(Path(__file__).with_name("bench.baseline"))
    rows, behind = [], []
    for name in chosen:
        for row in parts[name]():
            print(row, flush=True)
            rows.append(row)
            behind += baseline.check(*row.held)
    targets = [row.met for row in rows if row.target]
    print(f"\n{sum(targets)} of {len(targets)} targets met")
    for complaint in behind:
        print(f"FAILED {complaint}")
    return int(bool(behind))


host.exit_with(main)
