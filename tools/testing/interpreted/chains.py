# SPDX-License-Identifier: GPL-2.0
"""Read what chains() in guest/common.sh prints."""
import re
from pathlib import Path
from typing import NamedTuple, Sequence

PREFIX = "py::"
EVAL = "_PyEval_EvalFrameDefault"
# The compiler sets a part of it aside, which in a stripped file has no name.
RUNS_PYTHON = re.compile(rf"{EVAL}(\.cold)?|\[unknown\]")
FRAME = re.compile(r"^\t *([0-9a-f]+) (.*)$", re.M)


class Sample(NamedTuple):
    thread: int
    addresses: Sequence[int]
    names: Sequence[str]  # innermost first

    @property
    def python(self) -> list[str]:
        return [name for name in self.names if name.startswith(PREFIX)]


def function(name: str) -> str:
    """Leave out the prefix and the file."""
    return name.removeprefix(PREFIX).partition(":")[0]


def read(file: Path) -> list[Sample]:
    samples = []
    for text in file.read_text(errors="replace").split("\n\n"):
        if frames := FRAME.findall(text):
            samples.append(Sample(int(text.split()[0]), [int(frame[0], 16) for frame in frames],
                                  [frame[1] for frame in frames]))
    return samples


def follows_interpreter(sample: Sample) -> bool:
    """Is each run of Python frames just outside a call of the interpreter?"""
    return all(RUNS_PYTHON.fullmatch(callee) or callee.startswith(PREFIX)
               for callee, caller in zip(sample.names, sample.names[1:])
               if caller.startswith(PREFIX))


def bare_calls(sample: Sample) -> int:
    """Count the calls of the interpreter that have no Python frame.

    The innermost call does not count, since its frame may be half built, or have been left.
    """
    runs = [caller.startswith(PREFIX) for callee, caller in zip(sample.names, sample.names[1:])
            if callee.startswith(EVAL) or (caller.startswith(PREFIX) and callee == "[unknown]")]
    return runs[1:].count(False)
