# SPDX-License-Identifier: GPL-2.0
"""The report that lib/score.c writes."""
from dataclasses import dataclass
from pathlib import Path

from . import explain


@dataclass(frozen=True)
class Verdicts:
    exact: int
    short: int
    wrong: int
    rooted: int  # of all three, those that reach main()

    @property
    def total(self) -> int:
        return self.exact + self.short + self.wrong

    def percent(self, count: int) -> float:
        return 100 * count / max(self.total, 1)

    def __str__(self) -> str:
        return (f"{self.percent(self.exact):7.3f}% exact {self.percent(self.short):7.3f}% short "
                f"{self.percent(self.wrong):7.3f}% wrong "
                f"{self.percent(self.rooted):7.3f}% reach main")


@dataclass(frozen=True)
class Fault:
    """The samples whose chains went astray at one address."""

    count: int
    verdict: str
    end: str
    returned: bool
    address: int
    file: str
    details: list[str]

    @staticmethod
    def parse(text: str) -> "Fault":
        heading, *details = text.splitlines()
        count, verdict, end, kind, address, file = heading.split(" ", 5)
        return Fault(int(count), verdict, end, kind == "return", int(address, 16), file, details)

    def __str__(self) -> str:
        rule = next(line for line in self.details if line.startswith("truestack:"))
        return (f"{self.count:7} {self.verdict} ({self.end}) {self.file or 'anonymous'} "
                f"{self.address:x}{' -r' * self.returned}: {rule.split(maxsplit=1)[1]}")

    def explanation(self) -> str:
        if not self.file:
            return "\n".join(line for line in self.details if not line.startswith("step "))
        return explain.render(Path(self.file), self.address, self.returned, self.details)


class Score:
    def __init__(self, report: str) -> None:
        totals, *faults = report.split("\n\n")
        rows = {name: [int(word) for word in words]
                for name, *words in map(str.split, totals.splitlines())}
        self.ours = Verdicts(*rows.pop("ours"))
        self.stock = Verdicts(*rows.pop("stock"))
        self.lost, = rows.pop("lost")  # samples whose stock chain is true, and has more than ours
        self.frames, self.records = rows.pop("frames")
        self.decoded, self.decoded_p99 = rows.pop("decoded")
        self.unverified, = rows.pop("unverified", [0])
        self.ends = {name: count for name, (count,) in rows.items() if count}
        self.faults = sorted(map(Fault.parse, faults), key=lambda fault: -fault.count)

    def summary(self, listed: int = 10, explained: int = 0) -> str:
        """Describe the totals and the commonest faults."""
        samples = max(self.ours.total, 1)
        return "\n".join([
            f"samples:   {self.ours.total}, of {self.frames / samples:.1f} frames each; "
            f"{self.records} frames came from records"
            + f"; {self.unverified} more had no known chain" * bool(self.unverified),
            f"truestack: {self.ours}",
            f"stock:     {self.stock}; {self.lost} samples lose a true frame of it",
            f"decoded:   {self.decoded / samples:.1f} a sample; 99th percentile {self.decoded_p99}",
            "ends:      " + ", ".join(f"{name} {count}" for name, count in self.ends.items()),
            *map(str, self.faults[:listed]),
            *(f"\n{fault.explanation()}" for fault in self.faults[:explained])])
