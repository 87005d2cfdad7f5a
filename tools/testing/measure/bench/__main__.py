# SPDX-License-Identifier: GPL-2.0
"""Measure what a call chain costs, each peer in the same run, and print the table."""
import argparse
import re
from functools import partial
from typing import Callable, Iterator

from testing.vm.guests import host
from testing.vm.guests.table import GUESTS

from . import guests, native, stack
from .table import Row

ARCHES = [name for name, guest in GUESTS.items() if guest.has_debian]
PARTS: dict[str, Callable[[], Iterator[Row]]] = {
    **{f"depth {arch}": partial(guests.depth, arch, "intree") for arch in ARCHES},
    "depth amd64 module": partial(guests.depth, "amd64", "module"),
    **{f"replay {program}": partial(native.replay, program) for program in ("python3", "cc1plus")},
    "pipeline": guests.pipeline,
    **{f"worst {arch}": partial(native.worst, arch)
       for arch in ("amd64", "arm64", "mipsel", "ppc64el")},
    **{f"stack {arch}": partial(stack.stack, arch) for arch in ARCHES},
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="only parts that match")
    pattern = parser.parse_args().only
    if not (chosen := [part for name, part in PARTS.items() if re.search(pattern, name)]):
        raise host.Failure(f"no part matches. They are: {', '.join(PARTS)}")
    rows = []
    for part in chosen:
        for row in part():
            print(row, flush=True)
            rows.append(row)
    targets = [row.met for row in rows if row.target]
    print(f"\n{sum(targets)} of {len(targets)} targets met")
    return 0


host.exit_with(main)
