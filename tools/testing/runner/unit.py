# SPDX-License-Identifier: GPL-2.0
"""Run the unittest modules or classes named on the command line, and print TAP."""
import sys
import unittest
from typing import Iterator

from testing.vm.guests import host

from . import tap


def _cases(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        yield from _cases(test) if isinstance(test, unittest.TestSuite) else (test,)


def main() -> int:
    writer = tap.Writer()
    for case in _cases(unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:])):
        result = unittest.TestResult()
        case.run(result)
        skip = "".join(f" # SKIP {reason}" for _, reason in result.skipped)
        writer.check(result.wasSuccessful(), case.id().split(".", 2)[-1] + skip,
                     "".join(trace for _, trace in result.failures + result.errors))
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
