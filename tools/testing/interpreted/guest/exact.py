# SPDX-License-Identifier: GPL-2.0
"""usage: exact.py LOG [FIFO]

Call getppid() from many kinds of frame. Before each call, log what the interpreter itself takes
for the stack. Start once the FIFO has been opened, or else once truestack has attached.
"""
import asyncio
import ctypes
import gc
import json
import os
import re
import signal
import sys
import threading
import time
from types import FrameType
from typing import Any, Callable, Iterator

LOG = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
RANGE_SIZE = 1 << 20
IDLE_THREADS = 40
MADE_FUNCTIONS = 200
TOO_DEEP = 300
LIBC = ctypes.CDLL(None)


def mark(case: str) -> int:
    names = []
    frame: FrameType | None = sys._getframe()
    while frame:
        names.append(f"py::{frame.f_code.co_qualname}:{frame.f_code.co_filename}")
        frame = frame.f_back
    os.write(LOG, json.dumps([threading.get_native_id(), case, names]).encode() + b"\n")
    os.getppid()
    return 0


class Thing:
    def __init__(self) -> None:
        mark("classes")

    def __add__(self, other: int) -> int:
        return (lambda: mark("classes"))()

    @property
    def size(self) -> int:
        return mark("classes")

    def __del__(self) -> None:
        mark("classes")


def classes() -> None:
    # The interpreter specialises these calls once they are warm.
    for _ in range(12):
        Thing().size + (Thing() + 1)


def generators() -> None:
    def inner() -> Iterator[int]:
        try:
            yield mark("generators")
            yield mark("generators")
        finally:
            mark("generators")

    def outer() -> Iterator[int]:
        yield from inner()

    sum(value + mark("generators") for value in outer())
    for _ in range(5):
        for _ in outer():
            pass


def tasks() -> None:
    async def inner() -> None:
        await asyncio.sleep(0)
        mark("asyncio")

    async def outer() -> None:
        await inner()

    async def both() -> None:
        await asyncio.gather(outer(), outer())

    asyncio.run(both())


def callbacks() -> None:
    def compare(a: int, b: int) -> int:
        return mark("callbacks")

    comparison = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    LIBC.qsort((ctypes.c_int * 4)(), 4, 4, comparison(compare))


def signals() -> None:
    signal.signal(signal.SIGUSR1, lambda number, frame: mark("signals"))
    signal.raise_signal(signal.SIGUSR1)


def threads() -> None:
    def wait() -> None:
        all_there.wait()
        mark("threads")

    def from_c(argument: int) -> int:
        return mark("threads")

    all_there = threading.Barrier(IDLE_THREADS + 1)
    started = [threading.Thread(target=wait) for _ in range(IDLE_THREADS)]
    for thread in started:
        thread.start()
    wait()
    for thread in started:
        thread.join()
    handle, start = ctypes.c_ulong(), ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(from_c)
    LIBC.pthread_create(ctypes.byref(handle), None, start, None)
    LIBC.pthread_join(handle, None)


def made(name: str, file: str) -> Callable[[str], int]:
    def function(case: str) -> int:
        return mark(case)

    function.__code__ = function.__code__.replace(co_qualname=name, co_filename=file)
    return function


def forks(generations: int = 2) -> None:
    for child in range(2):
        if pid := os.fork():
            os.waitpid(pid, 0)
            continue
        for _ in range(2):
            made(f"only_in_child_{generations}_{child}", "<forked>")("forks")
        if generations > 1:
            forks(generations - 1)
        os._exit(0)


def reuse() -> None:
    """These differ only in the characters of their names, and take each other's addresses."""
    addresses = set()
    for number in range(MADE_FUNCTIONS):
        function = made(f"made_{number:03}", f"<made {number // 2:03}>")
        addresses.add(id(function.__code__))
        function("reuse")
        del function
        # Without the GIL, only this frees a code object.
        if not number % 50:
            gc.collect()
    assert len(addresses) < MADE_FUNCTIONS


def names() -> None:
    for name in ("caf\xe9", "\u51fd\u6570", "\U00020000x", "", "12345678", "n" * 400,
                 "a\n1000 ffffffffffff forged\r\0\x1b[0m\u2028\ud800"):
        made(name, name)("names")


def deep(levels: int = TOO_DEEP) -> Any:
    return deep(levels - 1) if levels else mark("depth")


def is_attached() -> bool:
    with open("/proc/self/maps") as maps:
        spans = re.findall(r"^(\w+)-(\w+) r-xp 0+ 00:00 0 *$", maps.read(), re.M)
    return any(int(end, 16) - int(start, 16) == RANGE_SIZE for start, end in spans)


if len(sys.argv) > 2:
    os.write(LOG, b"\n")
    open(sys.argv[2]).close()
else:
    while not is_attached():
        time.sleep(0.1)
    # A perf that is already recording hears of the range only by this sample.
    mark("")
cases: list[Callable[[], object]] = [forks, classes, generators, tasks, callbacks, signals, threads,
                                     reuse, names, deep]
for each in cases:
    each()
