# SPDX-License-Identifier: GPL-2.0
"""The rows of the benchmark's table."""
from typing import NamedTuple

from testing.runner.baseline import Better, Figure

# The units that a busy host does not move, and their noise. Only these can fail a run.
COUNTED = {"instructions": "6%", "M instructions": "3%", "KiB": "2%", "bytes": "2%",
           "accesses": "6%"}


class Row(NamedTuple):
    measure: str
    figures: str
    target: str = ""
    met: bool = True
    held: tuple[Figure, ...] = ()  # against the baseline

    def __str__(self) -> str:
        verdict = f"{'met' if self.met else 'MISSED':6} {self.target}" if self.target else ""
        return f"{self.measure:52} {self.figures:48} {verdict}".rstrip()


def _held(measure: str, value: float, unit: str) -> tuple[Figure, ...]:
    if unit not in COUNTED:
        return ()
    return (Figure(f"{measure} ({unit})", round(value, 1), Better.LOWER, COUNTED[unit]),)


def ratio(measure: str, ours: float, peer: float, unit: str, most: float) -> Row:
    """Ours may be so many times the peer's figure."""
    digits = 0 if ours >= 100 else 1
    figures = f"{ours:,.{digits}f} / {peer:,.{digits}f} {unit}"
    held = _held(measure, ours, unit)
    if most < 1:
        return Row(measure, f"{figures} = 1/{peer / ours:.1f}", f"at most 1/{1 / most:.0f}",
                   ours <= most * peer, held)
    return Row(measure, f"{figures} = {ours / peer:.2f}", f"at most {most:g}", ours <= most * peer,
               held)


def limit(measure: str, value: float, unit: str, most: float) -> Row:
    return Row(measure, f"{value:,.0f} {unit}", f"at most {most:,}", value <= most,
               _held(measure, value, unit))


def named_values(text: str) -> dict[str, float]:
    """Read lines of "name value"."""
    lines = (line.split() for line in text.splitlines() if not line.startswith("#"))
    return {name: float(value) for name, value in lines}
