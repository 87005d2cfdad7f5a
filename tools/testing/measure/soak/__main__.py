# SPDX-License-Identifier: GPL-2.0
"""Sample under stress, race walks with the loss of their code, and fail our allocations.

Each part boots a kernel with checkers. ARCH-boot boots once for each allocation that the PMU
drivers make as they start, with that one failing. The other parts are the soak.
"""
import argparse
import io
import itertools
import random
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from testing.runner import only, tap
from testing.vm.guests import host, machine
from testing.vm.guests.machine import Machine
from testing.vm.guests.table import GUESTS
from testing.workloads import maze

HERE = Path(__file__).parent
# What each source is built into, and with which further options
JUDGE = ("-pthread", *maze.WALKER_FLAGS)
PROGRAMS = {"churn": (), "hold": (), "inject": (), "race": JUDGE, "twins": JUDGE,
            "callers.so": ("-shared", "-fPIC", "-nostdlib", "-fomit-frame-pointer",
                           "-funwind-tables")}
# The races take the first half of these in turn, and the second half at the same time.
FILE_SYSTEMS = ("ext4", "erofs", "xfs", "fuse", "tmpfs", "squashfs", "btrfs", "overlay", "vfat")
NOT_IN_KCSAN = ("xfs", "btrfs")
# Only the module is instrumented, so KCSAN can watch far more of its accesses than by default.
KCSAN_RATE = "kcsan.skip_watch=400"
PSEUDO_NMI = "irqchip.gicv3_pseudo_nmi=1"
# A node for each of two CPUs, so that NUMA balancing has work to do
NODES = tuple(word for node in "01" for word in (
    "-object", f"memory-backend-ram,id=node{node},size=512M",
    "-numa", f"node,memdev=node{node},cpus={node}"))
# For the boot, the failed allocations, the last rounds of the races and the search for leaks
SPARE_SECONDS = 3600
# As hooks/fail-boot.hook prints it
INJECTED = b"failing a boot-time allocation"
# The one MIPS CPU of which a Debian guest can have two. They cannot go offline. Their counters
# are the stock driver's, which trips the checkers and never lowers its rate, so it stays out.
THREADED_MIPS = "34Kf"
NO_PMU = "initcall_blacklist=init_hw_perf_events"
# On the host's clock, QEMU loses that CPU's timer interrupts until Count wraps, 26 s later.
MIPS_ICOUNT = 4


def _machine(arch: str, variant: str, kernel: str = "intree", cpu: str | None = None,
             smp: str = "2", parameters: tuple[str, ...] = ()) -> Machine:
    icount = MIPS_ICOUNT if cpu == THREADED_MIPS else None
    return Machine(GUESTS[arch], kernel, cpu, smp=smp, icount=icount, variant=variant,
                   parameters=parameters, packages=("stress-ng",))


def _parallel(arch: str, variant: str, *parameters: str) -> Machine:
    """The module makes an edit cost no kernel build, and can be unloaded."""
    return replace(_machine(arch, variant, "module", parameters=parameters), parallel=True,
                   qemu_arguments=NODES)


def _has_pmc(chosen: Machine) -> bool:
    """Of the counters that QEMU lacks, only our own build has models."""
    return NO_PMU not in chosen.parameters and (not chosen.parallel or chosen.guest.arch == "arm64")


MACHINES = {
    "amd64": _machine("amd64", "kasan", cpu="Nehalem,-hypervisor"),
    "amd64-module": _machine("amd64", "kasan", "module"),
    "amd64-parallel": _parallel("amd64", "kasan"),
    "amd64-kcsan": _parallel("amd64", "kcsan", KCSAN_RATE),
    "arm64": _machine("arm64", "kasan", parameters=(PSEUDO_NMI,)),
    "arm64-parallel": _parallel("arm64", "kasan", PSEUDO_NMI),
    "mipsel": _machine("mipsel", "debug", smp="1"),
    "mipsel-smp": _machine("mipsel", "debug", cpu=THREADED_MIPS, parameters=(NO_PMU,)),
    "ppc64el": _machine("ppc64el", "kasan"),
}


def _run(name: str, chosen: Machine, arguments: Sequence[str], share: Path,
         writer: tap.Writer) -> bytes:
    """Run guest.sh and pass its results on. Return the console, or nothing if the guest died."""
    output, console = io.BytesIO(), io.BytesIO()
    status, complaint = 0, ""
    try:
        status = machine.run(chosen, ["./guest.sh", *arguments], share, output, output, console)
    except host.Failure as failure:
        complaint = str(failure)
    for result in tap.parse(output.getvalue().decode(errors="replace"), status):
        writer.add(replace(result, name=f"{name}: {result.name}"))
    writer.check(not complaint, f"{name}: no warning or stall", complaint)
    return b"" if complaint else console.getvalue()


def _soak(name: str, chosen: Machine, seconds: int, seed: int, races_only: bool, share: Path,
          writer: tap.Writer) -> None:
    guest = chosen.guest
    maze.add_kit(guest, share)
    host.install(*guest.toolchain)
    for program, options in PROGRAMS.items():
        host.run(guest.cc, "-O2", "-Wall", "-Werror", *options, (HERE / program).with_suffix(".c"),
                 "-o", share / program)
    # The KCSAN kernel has none of the checkers that the other phases need.
    kcsan = chosen.variant == "kcsan"
    races_only |= kcsan
    file_systems = [each for each in FILE_SYSTEMS if not (kcsan and each in NOT_IN_KCSAN)]
    arguments = ["races" if races_only else "soak", str(seconds), str(seed), chosen.smp,
                 ",".join(file_systems), *["pmc"] * _has_pmc(chosen),
                 *["parallel"] * chosen.parallel]
    # CPU 1 starts late, when its start can be made to fail.
    if guest.arch != "mips" and not races_only:
        arguments.append("hotplug")
        chosen = replace(chosen, parameters=(*chosen.parameters, "maxcpus=1"))
    _run(name, replace(chosen, timeout=seconds + SPARE_SECONDS), arguments, share, writer)


def _fail_boots(name: str, chosen: Machine, share: Path, writer: tap.Writer) -> None:
    for nth in itertools.count(1):
        parameters = (*chosen.parameters, f"fail_boot=pmc_takes_hardware,{nth}")
        if INJECTED not in _run(f"{name} {nth}", replace(chosen, smp="1", parameters=parameters),
                                ["boot"], share, writer):
            writer.check(nth > 1, f"{name}: {nth - 1} allocations failed in turn")
            return


def main() -> int:
    parser = argparse.ArgumentParser(prog="make soak", description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="of stress, for each guest")
    parser.add_argument("--only", default="", metavar="REGEX", help="only parts that match")
    parser.add_argument("--seed", type=int, default=random.getrandbits(31),
                        help="for the random events")
    parser.add_argument("--races", action="store_true", help="spend all the time on the races")
    args = parser.parse_args()
    known = [*MACHINES, *(f"{name}-boot" for name in MACHINES if name in GUESTS)]
    names = only.choose(args.only, known)
    if args.seconds < 1:
        raise host.Failure("give at least one second")

    writer = tap.Writer()
    for name in names:
        with host.scratch() as share:
            shutil.copy(HERE / "guest.sh", share)
            if name in MACHINES:
                _soak(name, MACHINES[name], args.seconds, args.seed, args.races, share, writer)
            else:
                _fail_boots(name, MACHINES[name.removesuffix("-boot")], share, writer)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
