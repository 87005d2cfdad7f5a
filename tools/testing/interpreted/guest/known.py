# SPDX-License-Identifier: GPL-2.0
"""Call small functions without end, so that many samples fall in a call or a return.

Each function has one caller, which accuracy.py lists.
"""
from typing import Any, Coroutine, Generator, Iterator


def parse() -> float:
    return float("12345.678901234567")


def render() -> str:
    return FORMAT % (1.5, "a")


def with_cell(value: int) -> Any:
    def closure() -> int:
        return value

    return closure()


def plain() -> None:
    parse()
    render()
    with_cell(1)


class Thing:
    def __init__(self) -> None:
        self.value = 1

    def __add__(self, other: int) -> int:
        return self.method()

    def method(self) -> int:
        return self.value

    @property
    def size(self) -> int:
        return 1


def classes() -> int:
    thing = Thing()
    return thing + thing.size


def inner() -> Iterator[int]:
    yield from (1, 2, 3)


def outer() -> Iterator[int]:
    yield from inner()


def looped() -> Iterator[int]:
    yield 1
    yield 2


def generators() -> None:
    sum(outer())
    for _ in looped():
        pass


class Pause:
    def __await__(self) -> Generator[None, None, None]:
        yield


async def awaited() -> None:
    await Pause()


async def task() -> None:
    await awaited()


def drive(coroutine: Coroutine[None, None, None]) -> None:
    try:
        while True:
            coroutine.send(None)
    except StopIteration:
        pass


def key(value: int) -> int:
    return -value


def callbacks() -> None:
    sorted((1, 2, 3), key=key)


def throw() -> None:
    raise KeyError


def catch() -> None:
    try:
        throw()
    except KeyError:
        pass


FORMAT = "%.3f %s"
print("ready", flush=True)
while True:
    plain()
    classes()
    generators()
    drive(task())
    callbacks()
    catch()
