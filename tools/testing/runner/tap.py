# SPDX-License-Identifier: GPL-2.0
"""Read and write the Test Anything Protocol."""
import re
from dataclasses import dataclass
from enum import Enum

RESULT = re.compile(r"(not )?ok\b *\d* *(?:- )?(.*)")
PLAN = re.compile(r"1\.\.(\d+)(.*)")
SKIP = re.compile(r"# *SKIP", re.I)
KSELFTEST_SKIP_STATUS = 4


class Outcome(Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    name: str
    notes: str = ""  # what was printed since the result before


def _outcome(failed: bool, name: str) -> Outcome:
    return Outcome.FAILED if failed else Outcome.SKIPPED if SKIP.search(name) else Outcome.PASSED


def parse(output: str, status: int) -> list[Result]:
    """Return the results in one or more TAP streams.

    A program that breaks off, reports nothing, or fails without saying where
    gets one more result, a failure.
    """
    results = []
    notes: list[str] = []
    planned = 0
    for line in output.splitlines():
        if result := RESULT.match(line):
            failed, name = result.groups()
            results.append(Result(_outcome(bool(failed), name), name, "\n".join(notes)))
            notes = []
        elif plan := PLAN.match(line):
            planned += int(plan[1])
            if plan[1] == "0" and SKIP.search(plan[2]):
                results.append(Result(Outcome.SKIPPED, plan[2].strip()))
                planned += 1
        elif not line.startswith("TAP version"):
            notes.append(line)

    outcomes = {result.outcome for result in results}
    explained = Outcome.FAILED in outcomes or (
        status == KSELFTEST_SKIP_STATUS and Outcome.SKIPPED in outcomes)
    if not results or planned != len(results) or (status and not explained):
        name = f"exit status {status} after {len(results)} of {planned} planned results"
        results.append(Result(Outcome.FAILED, name, "\n".join(notes)))
    return results


class Writer:
    """Prints one TAP stream, with the plan last."""

    def __init__(self) -> None:
        self._outcomes: list[Outcome] = []
        print("TAP version 13", flush=True)

    def add(self, result: Result) -> None:
        self._outcomes.append(result.outcome)
        for line in result.notes.splitlines():
            print(line if line.startswith("#") else f"# {line}")
        verdict = "not ok" if result.outcome is Outcome.FAILED else "ok"
        print(verdict, len(self._outcomes), result.name, flush=True)

    def check(self, passed: bool, name: str, notes: str = "") -> None:
        self.add(Result(Outcome.PASSED if passed else Outcome.FAILED, name, notes))

    def finish(self) -> int:
        """Print the plan, and return the program's exit status."""
        print(f"1..{len(self._outcomes)}")
        return int(Outcome.FAILED in self._outcomes)
