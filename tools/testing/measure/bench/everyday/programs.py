# SPDX-License-Identifier: GPL-2.0
"""What our chains cost one program: at perf's default rate, as it starts, at its only sample."""
from pathlib import Path
from typing import Iterator

from testing.measure.bench.table import Row, ratio
from testing.vm.guests import host

from . import guest, samples

# An instruction takes 1 ns.
ICOUNT = 0
COMMANDS = {
    "python3": "python3 words.py",
    "clang": "clang-14 -O2 -c mixed.c -o /tmp/mixed.o",
    "mariadb": "mariadbd --no-defaults --bootstrap --user=root --datadir=$(mktemp -d) "
               "--innodb-log-file-size=4M --innodb-buffer-pool-size=16M --log-warnings=0 "
               "<accounts.sql",
    "long": "./program 1000 30000",
}
RUNS = 6

# Targets, in times the stock figure
RUN_TIME = 1.1
RUN_TIME_AGAIN = 1.02
FIRST_RUN = 5
LATER_RUN = 1.5
SPAWN = {"idle": 1.01, "profiled": 1.05}


def _numbers(file: Path) -> list[float]:
    return [float(word) for word in file.read_text().split()]


def run_time(name: str, results: Path) -> Iterator[Row]:
    def instructions(run: str) -> float:
        before, after = _numbers(results / f"{run}.threads")
        return 1000 * sum(_numbers(results / run)) + (after - before) / 10**6

    for run, when, most in (("ours", "", RUN_TIME), ("again", " again", RUN_TIME_AGAIN)):
        yield ratio(f"{name} at 4,000 Hz{when}, against stock chains", instructions(run),
                    instructions("stock"), "M instructions", most)
        whole, walks = _numbers(results / f"{run}.whole")
        yield Row(f"{name} at 4,000 Hz{when}: whole chains", f"{whole / walks:.1%} of {walks:.0f}")


def spawn(results: Path) -> Iterator[Row]:
    for state, most in SPAWN.items():
        ours, stock = (1000 * _numbers(results / f"{side}-{state}")[0]
                       for side in ("ours", "stock"))
        yield ratio(f"300 forks and execs, {state}, against no module", ours, stock,
                    "M instructions", most)


def first_sample(results: Path) -> Iterator[Row]:
    """A chain that is cut short is cheap, so its cost meets no target."""
    files = guest.files()
    whole = [samples.is_whole(record, files) for record in samples.records(results / "ours.data")]
    if len(whole) != RUNS + 1:
        raise host.Failure(f"{len(whole)} samples of a shell and {RUNS} runs")
    del whole[0]
    bare, stock, ours = (_numbers(results / name) for name in ("bare", "stock", "ours"))
    for run, name, most in ((0, "a new program", FIRST_RUN), (-1, f"its run {RUNS}", LATER_RUN)):
        row = ratio(f"the only sample of {name}, against stock", ours[run] - min(bare),
                    min(stock) - min(bare), "instructions", most)
        yield row if whole[run] else row._replace(figures=f"{row.figures}, cut short", met=False)
