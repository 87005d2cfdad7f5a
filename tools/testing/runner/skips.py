# SPDX-License-Identifier: GPL-2.0
"""Turn a skip that tools/testing/expected-skips does not list into a failure."""
import re
from dataclasses import replace

from graft.payload import PROJECT
from testing.vm.guests import host

from .tap import Outcome, Result

FILE = PROJECT / "tools/testing/expected-skips"


class Expected:
    def __init__(self, text: str) -> None:
        self._skips: list[tuple[re.Pattern[str], re.Pattern[str]]] = []
        commands = None
        for number, line in enumerate(text.splitlines(), 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            try:
                pattern = re.compile(line.strip())
            except re.error as error:
                raise host.Failure(f"{FILE}:{number}: {error}") from None
            if not line[0].isspace():
                commands = pattern
            elif commands:
                self._skips.append((commands, pattern))
            else:
                raise host.Failure(f"{FILE}:{number}: a skip must follow a command")

    def judge(self, command: str, result: Result) -> Result:
        if result.outcome is not Outcome.SKIPPED or any(
                commands.search(command) and skip.search(result.name)
                for commands, skip in self._skips):
            return result
        return replace(result, outcome=Outcome.FAILED,
                       notes=f"{result.notes}\nThis skip is not in {FILE.name}.".lstrip())
