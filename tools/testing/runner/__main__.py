# SPDX-License-Identifier: GPL-2.0
"""Run the commands in tools/testing/suites, one to a core, and count their results."""
import argparse
import re
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Collection

from graft.payload import PROJECT
from testing.vm.guests import host

from . import only, skips, tap
from .tap import Outcome

SUITES = PROJECT / "tools/testing/suites"
# Make goes by modification times, so checkouts must not share its output.
BUILD = host.CACHE / "checkouts" / host.digest(str(PROJECT))
LOGS = BUILD / "logs"
NOTES_SHOWN = 60


@dataclass
class Report:
    command: str
    results: list[tap.Result]
    seconds: float


def _commands(tiers: Collection[str]) -> list[str]:
    lines = [line.split(maxsplit=1) for line in SUITES.read_text().splitlines()
             if line.strip() and not line.startswith("#")]
    return [command for tier, command in lines if tier in tiers]


def _run(command: str, expected: skips.Expected) -> Report:
    log = LOGS / re.sub(r"[^\w.=-]+", "_", command)[-200:]
    start = time.monotonic()
    with open(log, "wb") as output:
        status = subprocess.run(["sh", "-c", command], cwd=PROJECT, stdin=subprocess.DEVNULL,
                                stdout=output, env=host.environment(BUILD=str(BUILD))).returncode
    results = [expected.judge(command, result)
               for result in tap.parse(log.read_text(errors="replace"), status)]
    return Report(command, results, time.monotonic() - start)


def _show(report: Report, position: str) -> None:
    counts = Counter(result.outcome for result in report.results)
    summary = ", ".join(f"{counts[outcome]} {outcome.value}"
                        for outcome in Outcome if counts[outcome])
    verdict = "FAIL" if counts[Outcome.FAILED] else "pass" if counts[Outcome.PASSED] else "skip"
    print(f"[{position}] {verdict}  {report.command}  ({summary}; {report.seconds:.0f} s)")
    for result in report.results:
        if result.outcome is Outcome.FAILED:
            for line in result.notes.splitlines()[-NOTES_SHOWN:]:
                print(f"    {line}")
            print(f"    not ok: {result.name}")
    print(end="", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="runner", description=__doc__)
    parser.add_argument("tiers", nargs="+", choices=("lint", "check", "test", "all"))
    parser.add_argument("--only", default="", metavar="REGEX", help="only commands that match")
    args = parser.parse_args()
    commands = only.choose(args.only, _commands(args.tiers))
    expected = skips.Expected(skips.FILE.read_text())

    LOGS.mkdir(parents=True, exist_ok=True)
    totals: Counter[Outcome] = Counter()
    pool = ThreadPoolExecutor(host.JOBS)
    try:
        running = [pool.submit(_run, command, expected) for command in commands]
        for number, future in enumerate(as_completed(running), 1):
            _show(future.result(), f"{number}/{len(commands)}")
            totals.update(result.outcome for result in future.result().results)
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"Full output is in {LOGS}\n{totals[Outcome.SKIPPED]} skipped\n"
          f"{totals[Outcome.PASSED]} passed, {totals[Outcome.FAILED]} failed")
    return int(totals[Outcome.FAILED] > 0)


host.exit_with(main)
