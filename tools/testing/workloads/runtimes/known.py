# SPDX-License-Identifier: GPL-2.0
"""usage: python3 -X perf known.py SECONDS"""
import sys
import time


def known_mix(x: int) -> int:
    return (x * 31 ^ x >> 3) & 0xffff


def known_numbers(total: int) -> int:
    for i in range(100):
        total += known_mix(total + i)
    return total


def known_insert(counts: dict[str, int], n: int) -> None:
    counts[f"{n * 7919 % 1009:x}"] = n


def known_compare(word: str) -> str:
    return word.upper()


def known_sort(words: list[str]) -> int:
    return len(sorted(words, key=known_compare)[0])


def known_words(number: int) -> int:
    counts: dict[str, int] = {}
    for i in range(50):
        known_insert(counts, number + i)
    return known_sort(list(counts))


def known_round(number: int) -> int:
    return known_numbers(number) + known_words(number)


def known_main(seconds: int) -> int:
    total, end = 0, time.monotonic() + seconds
    while time.monotonic() < end:
        total += known_round(total % 1000)
    return total


print(known_main(int(sys.argv[1])))
