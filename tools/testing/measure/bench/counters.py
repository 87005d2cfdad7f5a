# SPDX-License-Identifier: GPL-2.0
"""What our PMU drivers cost beside the stock ones, in instructions and register accesses."""
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from testing.pmc.compare import boot
from testing.vm.guests import host
from testing.vm.guests.machine import Machine
from testing.vm.guests.table import GUESTS

from .table import Row, named_values, ratio

# A guest and a CPU for each class that can count for a task. The stock P4 driver refuses the group.
CPUS = {"Icelake-Server": "amd64", "EPYC-Genoa": "amd64", "EPYC": "amd64",
        "cortex-a72": "arm64", "power9": "ppc64el", "74Kf": "mipsel"}
SETS = {"one": "1 event", "group": "a group of 3", "crowd": "16 events"}
TALLY_BYTES = 4096


def _measure(chosen: Machine, share: Path) -> dict[str, float]:
    tally = (f"memory-backend-file,id=counter-accesses,mem-path={share / 'accesses'},"
             f"size={TALLY_BYTES},share=on")
    return named_values(boot(replace(chosen, qemu_arguments=("-object", tally)), ["./counters"],
                             share))


def costs(cpu: str) -> Iterator[Row]:
    guest = GUESTS[CPUS[cpu]]
    host.install(*guest.toolchain)
    with host.scratch() as share:
        host.run(guest.cc, "-O2", Path(__file__).with_suffix(".c"), "-o", share / "counters")
        # An instruction then takes a nanosecond.
        ours, stock = (_measure(Machine(guest, kernel, cpu, icount=0), share)
                       for kernel in ("intree", "stock"))
    for key in ours:
        operation, events, unit = key.split("/")
        name = f"{cpu}: {operation}, {SETS[events]}"
        if not stock[key] > 0:
            raise host.Failure(f"{name} costs the stock driver no {unit}")
        if unit == "ns":
            yield ratio(name, ours[key], stock[key], "instructions", 1)
        else:
            # A read takes one access for each counter, under either driver.
            yield ratio(name, ours[key], stock[key], unit, 1 if operation == "read" else 1 / 2)
