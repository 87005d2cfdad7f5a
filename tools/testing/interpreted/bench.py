# SPDX-License-Identifier: GPL-2.0
"""What Python's frames cost. In these guests a nanosecond is an instruction."""
import io
import shutil
import sys
from pathlib import Path
from typing import Callable, Iterator

from testing.measure.bench.table import Row, limit, named_values
from testing.vm.guests import host, machine
from testing.vm.guests.machine import Machine
from testing.vm.guests.table import GUESTS

from . import pythons

GUEST = GUESTS["amd64"]
WITH_TRAMPOLINES = "3.13"
PROCESSES, SECONDS = 500, 30
FRAMES = {"recursion": "all of one function", "one_file": "each of another function",
          "many_files": "each of another file"}
# Targets
FRAME_INSTRUCTIONS = 100
SLOWDOWN_PERCENT = 0.5
CPU_PERCENT = 1
MEMORY_KIB = 50_000_000 // 1024


def _costs(share: Path, *arguments: str) -> dict[str, float]:
    output = io.BytesIO()
    if machine.run(Machine(GUEST, "module", icount=0), ["./costs", *arguments], share, output,
                   sys.stderr.buffer):
        raise host.Failure("costs failed in the guest")
    return named_values(output.getvalue().decode())


def frame() -> Iterator[Row]:
    with pythons.share(GUEST) as share:
        found = _costs(share, "frame")
    for name, frames in FRAMES.items():
        yield limit(f"python: a frame, {frames}", found[name], "instructions", FRAME_INSTRUCTIONS)


def _slowdown(peer: str, found: dict[str, float]) -> Row:
    ours, theirs = (100 * (found[name] / found["alone"] - 1) for name in ("ours", "peer"))
    return Row(f"python: slowdown at 99 Hz, against {peer}",
               f"{ours:.2f}% / {theirs:.2f}% = {ours / theirs:.2f}",
               f"under {SLOWDOWN_PERCENT}% and 1/2", ours < min(SLOWDOWN_PERCENT, theirs / 2))


def trampolines() -> Iterator[Row]:
    with pythons.share(GUEST) as share:
        yield _slowdown("-X perf", _costs(share, "service", "trampolines",
                                          *pythons.provide(GUEST, WITH_TRAMPOLINES, share)))


def spy() -> Iterator[Row]:
    if not shutil.which("micromamba"):
        yield Row("python: slowdown at 99 Hz, against py-spy", "not run: it needs micromamba")
        return
    tree = host.cached(host.CACHE / "pythons/py-spy", lambda prefix: host.run(
        "micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "py-spy"))
    with pythons.share(GUEST) as share:
        peer = pythons.provide(GUEST, str(tree / "bin/py-spy"), share)
        yield _slowdown("py-spy", _costs(share, "service", *peer, "python3"))


def crowd() -> Iterator[Row]:
    with pythons.share(GUEST) as share:
        found = _costs(share, "crowd", str(PROCESSES), str(SECONDS))
    name = f"python: the command with {PROCESSES} processes"
    percent = found["all"] / SECONDS / 1e7
    yield Row(f"{name}, for {SECONDS} s", f"{percent:.2f}% of a CPU: {found['start'] / 1e6:.0f} ms "
              f"to start; {found['sampled']:.0f} sampled", f"under {CPU_PERCENT}%",
              percent < CPU_PERCENT)
    yield Row(f"{name}, memory", f"{found['kib']:,.0f} KiB", f"at most {MEMORY_KIB:,}",
              found["kib"] <= MEMORY_KIB)


PARTS: dict[str, Callable[[], Iterator[Row]]] = {
    "python frame": frame, "python -X perf": trampolines, "python py-spy": spy,
    "python crowd": crowd,
}
