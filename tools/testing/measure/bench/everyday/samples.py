# SPDX-License-Identifier: GPL-2.0
"""Read a guest's perf.data on the host: what each sample took, and whether its chain is whole."""
import re
from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import Iterator, NamedTuple

from testing.measure import symbols
from testing.vm.guests import host

RECORD = re.compile(r"^ *(-?\d+) +\[(\d+)\] +(\d+)\.(\d{9}): +(\S+): ?.*\n((?:\t.*\n)*)", re.M)
FRAME = re.compile(r"([0-9a-f]+) \((.*)\)")
KERNEL_START = 1 << 63


class Record(NamedTuple):
    pid: int
    cpu: int
    ns: int
    event: str
    chain: str


class Sample(NamedTuple):
    pid: int
    since_ns: int  # the start of the profile
    took_ns: int | None  # unknown if another CPU had a turn meanwhile
    whole: bool | None  # unknown if the task has no user stack


def records(file: Path, chains: bool = True) -> list[Record]:
    """With no files to read, perf gives each address as an offset in its file."""
    host.install("linux-perf")
    with host.scratch() as nothing:
        text = host.run("perf", "script", "-f", "-i", file, "--symfs", nothing, "--ns",
                        "--max-stack", "1024", "-F", "pid,cpu,time,event" + ",ip,dso" * chains)
    if re.search(r"lost \d+", text):
        raise host.Failure(f"perf lost records of {file.name}")
    return [Record(int(pid), int(cpu), int(seconds + ns), event, chain)
            for pid, cpu, seconds, ns, event, chain in RECORD.findall(text)]


def is_whole(record: Record, files: symbols.Files) -> bool | None:
    frames = [(int(offset, 16), path) for offset, path in FRAME.findall(record.chain)]
    if not frames or (frames[-1][0] >= KERNEL_START and frames[-1][1].startswith("[kernel")):
        return None
    offset, path = frames[-1]
    binary = files.binary(path)
    return bool(binary and symbols.is_outermost(binary.name(binary.address(offset)), "amd64"))


def timed(found: list[Record], files: symbols.Files) -> Iterator[Sample]:
    """A sample of the timer lies between two tracepoints of its CPU."""
    times = [record.ns for record in found]
    for cpu in {record.cpu for record in found}:
        own = [record for record in found if record.cpu == cpu]
        for before, record, after in zip(own, own[1:], own[2:]):
            if (record.event.startswith("cpu-clock") and "expire_entry" in before.event
                    and "expire_exit" in after.event):
                during = found[bisect_left(times, before.ns):bisect_right(times, after.ns)]
                alone = all(other.cpu == cpu for other in during)
                yield Sample(record.pid, record.ns - times[0],
                             after.ns - before.ns if alone else None, is_whole(record, files))
