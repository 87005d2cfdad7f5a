# SPDX-License-Identifier: GPL-2.0
"""Judge our chain against the stock one and the known call graph, sample by sample."""
import re
from collections import Counter
from itertools import takewhile
from typing import NamedTuple, Sequence

from testing.measure import symbols
from testing.workloads.runtimes.graph import Graph

from .recording import Frame, Pair

# No frame can lie beyond these.
LAST = re.compile(r"^_start$|^runtime\.goexit(\.abi0)?$")


def true_part(stock: Sequence[Frame], arch: str) -> Sequence[Frame]:
    """Return a stock walk up to the start of its thread, or nothing if it is not true.

    It is true if it gets there, and every entry on the way lies in executable memory.
    """
    length = 0
    for index, frame in enumerate(takewhile(lambda frame: frame.place, stock)):
        if symbols.is_outermost(frame.name, arch) or symbols.NEAR_START.match(frame.name):
            length = index + 1
    return stock[:length]


def lost_at(ours: Sequence[Frame], true: Sequence[Frame]) -> int | None:
    """If our chain lacks a true frame, return the index of our last entry before the gap."""
    def find(frame: Frame, start: int) -> int | None:
        return next((index for index in range(start, len(ours))
                     if frame.address - ours[index].address in (0, 1)), None)

    start, lost = 0, False
    for frame in true:
        if (index := find(frame, start)) is None:
            lost = True
        elif lost:
            return max(index - 1, 0)
        else:
            start = index + 1
    return len(ours) - 1 if lost else None


def wrong_at(ours: Sequence[Frame], graph: Graph, whole: bool) -> int | None:
    """If our chain cannot be true, return the index of the entry whose caller is at fault."""
    for index, (callee, caller) in enumerate(zip(ours, ours[1:])):
        if not caller.place or LAST.match(callee.name):
            return index
    return graph.misfit([frame.name for frame in ours], whole)


class Fault(NamedTuple):
    verdict: str  # "lost", "wrong" or "short"
    end: str
    where: str


def _where(ours: Sequence[Frame], index: int) -> str:
    """Return an entry as tools/testing/unwind/explain takes it, and its name."""
    if not ours:
        return "an empty chain"
    frame = ours[index]
    address = f"-r {frame.offset + 1:x}" if index else f"{frame.offset:x}"
    if frame.file:
        return f"{frame.file} {address} {frame.name}"
    return f"{frame.name or 'no code'} {address}"


class Tally:
    def __init__(self, arch: str, graph: Graph) -> None:
        self._arch = arch
        self._graph = graph
        self._examples: dict[Fault, Pair] = {}
        self.samples = self.missed = 0
        self.counts = Counter[str]()  # "whole", "stock", "lost" and "wrong"
        self.ends = Counter[str]()
        self.faults = Counter[Fault]()

    def add(self, pair: Pair) -> None:
        ours, true = pair.ours, true_part(pair.stock, self._arch)
        whole = bool(ours) and symbols.is_outermost(ours[-1].name, self._arch)
        astray = {"lost": lost_at(ours, true), "wrong": wrong_at(ours, self._graph, whole)}
        found = {verdict: index for verdict, index in astray.items() if index is not None}
        self.samples += 1
        self.ends[pair.end] += 1
        self.counts.update(["whole"] * whole + ["stock"] * bool(true) + list(found))
        for verdict, index in (found or ({} if whole else {"short": len(ours) - 1})).items():
            fault = Fault(verdict, pair.end, _where(ours, index))
            self.faults[fault] += 1
            self._examples.setdefault(fault, pair)

    def percent(self, what: str) -> float:
        return 100 * self.counts[what] / max(self.samples, 1)

    def __str__(self) -> str:
        return (f"{self.samples} samples, {self.percent('whole'):.2f}% whole (stock "
                f"{self.percent('stock'):.2f}%), {self.percent('lost'):.3f}% lose a stock frame, "
                f"{self.percent('wrong'):.3f}% wrong")

    def details(self, listed: int, examples: bool = False) -> str:
        """Describe the ends, and so many of the commonest faults of each kind."""
        lines = [", ".join(f"{name} {count}" for name, count in self.ends.most_common())
                 + f"; {self.missed} threads left before they could stop" * bool(self.missed)]
        for verdict in ("lost", "wrong", "short"):
            faults = [item for item in self.faults.most_common() if item[0].verdict == verdict]
            for fault, count in faults[:listed]:
                lines.append(f"{count:6} {verdict} ({fault.end}) {fault.where}")
                if examples:
                    lines += [f"{'':10}ours  {frame}" for frame in self._examples[fault].ours]
                    lines += [f"{'':10}stock {frame}" for frame in self._examples[fault].stock]
        return "\n".join(lines)
