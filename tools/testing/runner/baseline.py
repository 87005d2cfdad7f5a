# SPDX-License-Identifier: GPL-2.0
"""Hold measured figures against those on record.

A baseline is a text file beside its measurement, with a line for each figure:

    VALUE  higher|lower  NOISE  NAME

The second word says which way is better. NOISE is how far the figure may fall behind VALUE: in
its own unit, or with "%" as a share of VALUE. NAME is the rest of the line. Lines that start with
"#" are comments, and come first.

With BASELINE=update in the environment, as in "make bench BASELINE=update", each figure that is
measured replaces the one on record. Its noise stays as the file has it.
"""
import os
import re
import threading
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from testing.vm.guests import host

NUMBER = r"\d+(?:\.\d+)?"
LINE = re.compile(rf" *(-?{NUMBER}) +(higher|lower) +({NUMBER}%?) +(\S.*)")
DIGITS = 3


class Better(Enum):
    HIGHER = "higher"
    LOWER = "lower"


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    better: Better
    noise: str  # for a figure that is not yet on record

    @property
    def worst(self) -> float:
        """The last value that is within the noise"""
        slack = float(self.noise.removesuffix("%"))
        if self.noise.endswith("%"):
            slack *= abs(self.value) / 100
        return round(self.value + (slack if self.better is Better.LOWER else -slack), DIGITS)


def _text(value: float) -> str:
    return f"{value:.{DIGITS}f}".rstrip("0").removesuffix(".")


class Baseline:
    """One file of figures. Threads may share it."""

    def __init__(self, file: Path) -> None:
        mode = os.environ.get("BASELINE", "")
        if mode not in ("", "update"):
            raise host.Failure(f"BASELINE={mode}: the only setting is BASELINE=update")
        self._file = file
        self._updating = bool(mode)
        self._lock = threading.Lock()
        self._comments: list[str] = []
        self._figures: dict[str, Figure] = {}
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if line.startswith("#"):
                self._comments.append(line)
            elif (match := LINE.fullmatch(line.rstrip())) and match[4] not in self._figures:
                value, better, noise, name = match.groups()
                self._figures[name] = Figure(name, float(value), Better(better), noise)
            elif line.strip():
                raise host.Failure(f"{file}:{number}: expected VALUE higher|lower NOISE NEW-NAME")

    def check(self, *figures: Figure) -> list[str]:
        """Return a complaint for each figure that has fallen behind, or is not on record."""
        with self._lock:
            if self._updating:
                self._update(figures)
            return [complaint for figure in figures if (complaint := self._complaint(figure))]

    def _complaint(self, figure: Figure) -> str:
        if not (known := self._figures.get(figure.name)):
            return f"{figure.name}: not in {self._file.name}; BASELINE=update adds it"
        value = round(figure.value, DIGITS)
        if value <= known.worst if known.better is Better.LOWER else value >= known.worst:
            return ""
        return (f"{figure.name}: {_text(value)} is behind the {_text(known.value)} of "
                f"{self._file.name}, which allows {_text(known.worst)}")

    def _update(self, figures: tuple[Figure, ...]) -> None:
        for figure in figures:
            self._figures[figure.name] = replace(self._figures.get(figure.name, figure),
                                                 value=round(figure.value, DIGITS))
        lines = [f"{_text(figure.value):>12}  {figure.better.value:6} {figure.noise:>6}  {name}"
                 for name, figure in sorted(self._figures.items())]
        self._file.write_text("".join(f"{line}\n" for line in self._comments + lines))
