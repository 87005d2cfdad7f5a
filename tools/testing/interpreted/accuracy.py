# SPDX-License-Identifier: GPL-2.0
"""Judge the Python frames of timed samples, by a program's source or by -X perf.

As a program, do that for one build.
"""
import argparse
import sys
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from typing import Callable, Collection

from testing.runner import tap
from testing.vm.guests import host, machine
from testing.vm.guests.machine import Machine
from testing.vm.guests.table import GUESTS

from . import chains, pythons
from .chains import PREFIX, Sample

# Targets, in percent
RIGHT = 99.9
WRONG = 0.01
NOISE = "0.05"
SECONDS = 5
FEWEST_SAMPLES = 10000
SHOWN = 6
UNKNOWN = f"{PREFIX}[unknown]"

# What each function of known.py calls
CALLS = {
    "": "<module>",
    "<module>": "plain classes generators task drive callbacks catch",
    "plain": "parse render with_cell",
    "with_cell": "with_cell.<locals>.closure",
    "classes": "Thing.__init__ Thing.__add__ Thing.size",
    "Thing.__add__": "Thing.method",
    "generators": "outer looped",
    "outer": "inner",
    "drive": "task",
    "task": "awaited",
    "awaited": "Pause.__await__",
    "callbacks": "key",
    "catch": "throw",
}
# Native functions that only one of them calls
ONLY_FROM = {"PyFloat_FromString": "parse", "_Py_dg_strtod": "parse", "PyUnicode_Format": "render"}


class Verdict(Enum):
    RIGHT = "right"
    SHORT = "short"  # it lacks a frame, or has an unknown one
    WRONG = "wrong"


@dataclass
class Score:
    counts: Counter[Verdict] = field(default_factory=Counter)
    faults: Counter[str] = field(default_factory=Counter)

    def percent(self, verdict: Verdict) -> float:
        return 100 * self.counts[verdict] / max(self.counts.total(), 1)

    @property
    def met(self) -> bool:
        return (self.counts.total() >= FEWEST_SAMPLES and self.percent(Verdict.RIGHT) >= RIGHT
                and self.percent(Verdict.WRONG) < WRONG)

    @property
    def details(self) -> str:
        return "\n".join(f"{count} {chain}" for chain, count in self.faults.most_common(SHOWN))

    def __str__(self) -> str:
        return (f"{self.percent(Verdict.RIGHT):.3f}% right, {self.percent(Verdict.WRONG):.3f}% "
                f"wrong, of {self.counts.total()}")


def by_source(sample: Sample, _: Collection[int]) -> Verdict:
    calls = ["", *map(chains.function, reversed(sample.python))]
    unknown = chains.function(UNKNOWN)
    if any(callee not in CALLS.get(caller, "").split() for caller, callee in zip(calls, calls[1:])
           if unknown not in (caller, callee)) or not chains.follows_interpreter(sample):
        return Verdict.WRONG
    if (unknown in calls or len(calls) == 1 or chains.bare_calls(sample)
            or any(ONLY_FROM.get(name, calls[-1]) != calls[-1] for name in sample.names)):
        return Verdict.SHORT
    return Verdict.RIGHT


def by_trampolines(sample: Sample, ours: Collection[int]) -> Verdict:
    """Each of our frames lies just within the trampoline of the same name.

    The innermost trampoline is also there while its frame is being built, or has been left.
    """
    frames = [(index, name, address in ours)
              for index, (address, name) in enumerate(zip(sample.addresses, sample.names))
              if name.startswith(PREFIX)]
    mine = [(index + 1, name) for index, name, is_ours in frames if is_ours]
    theirs = [(index, name) for index, name, is_ours in frames if not is_ours]
    if theirs and mine in (theirs, theirs[1:]):
        return Verdict.RIGHT
    known = {frame for frame in mine if frame[1] != UNKNOWN}
    return Verdict.SHORT if known <= set(theirs) else Verdict.WRONG


Judge = Callable[[Sample, Collection[int]], Verdict]
ORACLES: dict[str, tuple[Judge, tuple[str, ...]]] = {
    "known": (by_source, ("known.py",)),
    "-X perf": (by_trampolines, ("-X", "perf", "service.py", "1000000000", "3")),
}
MEASURES = (("amd64", pythons.OWN, "known"), ("arm64", pythons.OWN, "known"),
            ("amd64", "3.15", "known"), ("amd64", "3.13", "-X perf"))


def measure(arch: str, build: str, oracle: str) -> Score:
    judge, arguments = ORACLES[oracle]
    guest, score = GUESTS[arch], Score()
    with pythons.share(guest) as share:
        job = ["./sample", str(SECONDS), *pythons.provide(guest, build, share), *arguments]
        if machine.run(Machine(guest, "module"), job, share, sys.stderr.buffer, sys.stderr.buffer):
            raise host.Failure("sampling failed in the guest")
        lines = map(str.split, (share / "map").read_text().splitlines())
        ours = {int(words[0], 16) for words in lines if words[1] == "1"}
        for sample in chains.read(share / "chains"):
            verdict = judge(sample, ours)
            score.counts[verdict] += 1
            if verdict is not Verdict.RIGHT:
                score.faults[f"{verdict.value}: at {sample.addresses[0]:x} "
                             + " ".join(map(chains.function, sample.names[:12]))] += 1
    return score


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/python testing.interpreted.accuracy",
                                     description=__doc__)
    parser.add_argument("arch", choices=("amd64", "arm64"))
    parser.add_argument("build", help=pythons.HELP)
    parser.add_argument("--trampolines", action="store_true", help="judge by -X perf")
    args = parser.parse_args()
    score = measure(args.arch, args.build, "-X perf" if args.trampolines else "known")
    writer = tap.Writer()
    writer.check(score.met, f"{args.build}: {score}", score.details)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
