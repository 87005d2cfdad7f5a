# SPDX-License-Identifier: GPL-2.0
"""The parts of the everyday benchmark. Those that are chosen and have one machine share a boot."""
import re
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

from testing.measure.bench.table import Row
from testing.vm.guests import host
from testing.vm.guests.machine import Machine

from . import guest, programs, system

# The suffix of a name, the CPUs, the factor for the number of processes, and the rates
SHAPES = (("", 1, 1, (19, 99)), (" x10", 1, 10, (19,)), (" 4 CPUs", 4, 1, (19,)))


class Part(NamedTuple):
    machine: Machine
    job: tuple[str, ...]
    rows: Callable[[Path], Iterator[Row]]


def _parts() -> Iterator[tuple[str, Part]]:
    for suffix, cpus, crowd, rates in SHAPES:
        slow = replace(guest.MACHINE, icount=system.ICOUNT, smp=str(cpus))
        for load in system.LOADS:
            job = ("system", load, *map(str, (crowd, system.SECONDS, *rates)))
            yield load + suffix, Part(slow, job, partial(system.rows, load + suffix, load, rates))
    fast = replace(guest.MACHINE, icount=programs.ICOUNT)
    for name, command in programs.COMMANDS.items():
        yield f"run time {name}", Part(fast, ("program", command), partial(programs.run_time, name))
    yield "spawn", Part(fast, ("spawn",), programs.spawn)
    yield "first sample", Part(fast, ("first", str(programs.RUNS)), programs.first_sample)


def parts(pattern: str) -> dict[str, Callable[[], Iterator[Row]]]:
    known = {f"everyday {name}": part for name, part in _parts()}

    @cache
    def boot(machine: Machine) -> dict[str, list[Row]]:
        chosen = {name: part for name, part in known.items()
                  if part.machine == machine and re.search(pattern, name)}
        with host.scratch() as share:
            results = guest.run(machine, share, [part.job for part in chosen.values()])
            return {name: list(part.rows(directory))
                    for (name, part), directory in zip(chosen.items(), results)}

    def rows(name: str) -> Iterator[Row]:
        return iter(boot(known[name].machine)[name])

    return {name: partial(rows, name) for name in known}
