# SPDX-License-Identifier: GPL-2.0
"""Run programs under pairs.c in a guest."""
import shlex
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Sequence

from testing import workloads
from testing.measure import symbols
from testing.vm.guests import host, machine, root
from testing.vm.guests.machine import Machine
from testing.workloads.runtimes.graph import Graph
from testing.workloads.runtimes.table import RUNTIMES

from .recording import Recording
from .verdict import Tally

PERIOD_NS = 1000000
LOG_BYTES = 4000
MAX_DEPTH = 1024
# The working directory, on the guest's disk
DIRECTORY = Path("/job")
RUNTIMES_OF = {"amd64": tuple(RUNTIMES),
               **dict.fromkeys(("arm64", "ppc64el"), ("java", "java-fp", "go", "go-cgo", "node"))}


@dataclass(frozen=True)
class Job:
    command: str  # for the shell
    files: Path | None = None  # are copied to DIRECTORY
    graph: Graph = Graph()


def names(arch: str) -> tuple[str, ...]:
    return (*RUNTIMES_OF[arch], *(workloads.DEBIAN if arch == "amd64" else ()))


def named(arch: str, name: str, seconds: int) -> Job:
    """Debian's programs end soon, so each is started again and again."""
    if name in workloads.DEBIAN:
        loop = f"while ((SECONDS < {seconds})); do {shlex.join(workloads.DEBIAN[name])}; done"
        return Job(shlex.join(["bash", "-ec", loop]))
    runtime = RUNTIMES[name]
    if not runtime.build.possible:
        raise host.Failure(f"{name} needs {runtime.build.needs}")
    return Job(runtime.command(arch, DIRECTORY, seconds), runtime.build.directory(arch),
               runtime.graph)


def _with_packages(chosen: Machine) -> Machine:
    """One root serves all workloads."""
    runtimes = (RUNTIMES[name] for name in RUNTIMES_OF[chosen.guest.name])
    return replace(chosen, packages=(*chosen.packages, *symbols.PACKAGES, "openssl",
                                     *(name for runtime in runtimes for name in runtime.packages)))


def _script(number: int, job: Job, period_ns: int) -> str:
    return f"""cd /share/{number}; rm -rf {DIRECTORY}; cp -r files {DIRECTORY}; cd {DIRECTORY}
if [ {number} != 0 ]; then rmmod truestack; insmod /opt/truestack.ko; fi
/tmp/record /tmp/pairs {period_ns} {job.command} >/tmp/log 2>&1 || mv /tmp/log /tmp/failure
find /tmp -maxdepth 1 '(' -name pairs -o -name failure -o -name 'perf-*.map' ')' \\
    -exec mv -t /share/{number} {{}} +
"""


def _tally(chosen: Machine, job: Job, results: Path) -> Tally | host.Failure:
    if (results / "failure").exists():
        return host.Failure(f"{job.command} failed in the guest:\n"
                            + (results / "failure").read_text(errors="replace")[-LOG_BYTES:])
    files = symbols.Files(root.disk(chosen.guest, chosen.packages),
                          {str(DIRECTORY): job.files} if job.files else {})
    recording = Recording(chosen.guest.name, results, files)
    tally = Tally(chosen.guest.name, job.graph)
    for pair in recording:
        if not pair.stock:
            return host.Failure("a thread stopped, but gave no stock chain")
        tally.add(pair)
    tally.missed = recording.missed
    return tally if tally.samples else host.Failure("the program ended before the first sample")


def compare(chosen: Machine, jobs: Sequence[Job],
            period_ns: int = PERIOD_NS) -> list[Tally | host.Failure]:
    """Run jobs in one boot. The module is loaded anew between them, so each starts cold."""
    chosen = _with_packages(chosen)
    script = f"echo {MAX_DEPTH} >/proc/sys/kernel/perf_event_max_stack; cp record /tmp\n"
    with host.scratch() as share:
        shutil.copy(workloads.build(chosen.guest.name, Path(__file__).with_name("pairs.c"),
                                    "gcc -O2 -Wall -Werror"), share / "record")
        for number, job in enumerate(jobs):
            (files := share / str(number) / "files").mkdir(parents=True)
            if job.files:
                shutil.copytree(job.files, files, dirs_exist_ok=True)
            script += _script(number, job, period_ns)
        if machine.run(chosen, ["sh", "-ec", script], share, sys.stderr.buffer, sys.stderr.buffer):
            raise host.Failure("the guest could not run its jobs")
        return [_tally(chosen, job, share / str(number)) for number, job in enumerate(jobs)]
