# SPDX-License-Identifier: GPL-2.0
"""usage: depth.py FIFO

Print the nanoseconds that a sampled system call takes for each more Python frame above it.
"""
import os
import sys
import time
from typing import Any, Callable

SHALLOW, DEEP = 10, 110
CALLS, ROUNDS = 20, 15
FILE = "/usr/lib/python3/dist-packages/shop/views_{:03}.py"


def least_time() -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.monotonic_ns()
        for _ in range(CALLS):
            os.getppid()
        times.append(time.monotonic_ns() - start)
    return min(times) / CALLS


def recursion(depth: int) -> float:
    return recursion(depth - 1) if depth else least_time()


def time_at(depth: int, frames_a_file: int) -> float:
    """Each frame is of another function."""
    callee: Callable[[], float] = least_time
    for level in range(depth):
        if not level % frames_a_file:
            file = FILE.format(level)
        scope: dict[str, Any] = {"callee": callee}
        exec(compile(f"def handle_step_{level:03}(): return callee()", file, "exec"), scope)
        callee = scope[f"handle_step_{level:03}"]
    return callee()


print("ready", flush=True)
open(sys.argv[1]).close()
print("recursion", (recursion(DEEP) - recursion(SHALLOW)) / (DEEP - SHALLOW))
for name, frames in (("one_file", DEEP), ("many_files", 1)):
    print(name, (time_at(DEEP, frames) - time_at(SHALLOW, frames)) / (DEEP - SHALLOW))
