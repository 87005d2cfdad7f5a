# SPDX-License-Identifier: GPL-2.0
"""What a profile of the whole machine costs at the rates of a continuous profiler."""
import re
from pathlib import Path
from statistics import mean, quantiles
from typing import Iterator, Sequence

from testing.measure.bench.table import Row
from testing.runner.baseline import Better, Figure
from testing.vm.guests import host

from . import guest, samples
from .samples import Sample

LOADS = ("postgresql", "nginx", "python", "build", "jvm", "mixed")
# An instruction takes 64 ns, so that a minute is a thousand million of them.
ICOUNT = 6
WARM_SECONDS = 60
SECONDS = 90
LEAST_SAMPLES = 50

# Targets
MEAN_INSTRUCTIONS = 20000
WHOLE_PERCENT = 99.5
WHOLE_LOADS = ("postgresql", "nginx", "python")


def _samples(results: Path, name: str) -> list[Sample]:
    """Kernel threads and the idle task have no user stack, and would lower the mean."""
    threads = set(map(int, (results / "kernel-threads").read_text().split()))
    found = samples.timed(samples.records(results / name, name != "dwarf"), guest.files())
    return [sample for sample in found if sample.pid not in threads]


def _cost(taken: Sequence[Sample]) -> tuple[float, str]:
    costs = [sample.took_ns >> ICOUNT for sample in taken if sample.took_ns is not None]
    if len(costs) < LEAST_SAMPLES:
        raise host.Failure(f"only {len(costs)} samples were timed: the load has stalled")
    worst = quantiles(costs, n=100, method="inclusive")[-1]
    return mean(costs), (f"mean {mean(costs):,.0f}, 99% {worst:,.0f} instructions, of {len(costs)}"
                         + f" ({len(taken) - len(costs)} untimed)" * (len(costs) < len(taken)))


def _warm(measure: str, taken: Sequence[Sample]) -> Row:
    """Long samples are the likeliest to be untimed, so a mean without those proves no target."""
    cost, figures = _cost(taken)
    if any(sample.took_ns is None for sample in taken):
        return Row(measure, figures)
    return Row(measure, figures, f"mean at most {MEAN_INSTRUCTIONS:,}", cost <= MEAN_INSTRUCTIONS,
               (Figure(f"{measure} (instructions)", round(cost), Better.LOWER, "30%"),))


def _whole(taken: Sequence[Sample]) -> float:
    return 100 * mean(sample.whole for sample in taken if sample.whole is not None)


def _counters(file: Path) -> str:
    counts = {name: int(count) for name, count in re.findall(r"(\w+):(\d+)", file.read_text())}
    ends = (f"{name} {count}" for name, count in counts.items()
            if name.startswith("end_") and count)
    return ", ".join([f"{counts['decoded'] / counts['user_walks']:,.0f} decoded a sample", *ends])


def rows(name: str, load: str, rates: Sequence[int], results: Path) -> Iterator[Row]:
    for rate in rates:
        taken = _samples(results, str(rate))
        yield _warm(f"{name}, {rate} Hz: after a minute",
                    [sample for sample in taken if sample.since_ns > WARM_SECONDS * 10**9])
        yield Row(f"{name}, {rate} Hz: from an empty store", _cost(taken)[1])
        whole, measure = _whole(taken), f"{name}, {rate} Hz: whole chains"
        yield Row(measure, f"{whole:.2f}%", f"at least {WHOLE_PERCENT}" * (load in WHOLE_LOADS),
                  whole >= WHOLE_PERCENT, (Figure(measure, whole, Better.HIGHER, "3"),))
        yield Row(f"{name}, {rate} Hz: counters", _counters(results / f"{rate}.counters"))
    yield Row(f"{name}: the stock walk", _cost(_samples(results, "stock"))[1])
    yield Row(f"{name}: --call-graph dwarf", _cost(_samples(results, "dwarf"))[1])
