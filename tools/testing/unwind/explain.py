# SPDX-License-Identifier: GPL-2.0
"""Run "truestack explain" as built from this checkout, with binutils for each architecture."""
import os
import sys
from pathlib import Path

from testing import command
from testing.vm.guests import host
from testing.vm.guests.table import GUESTS

from . import paths


def _explain() -> list[str]:
    triples = {GUESTS[guest].triple for guest in (*paths.TARGETS.values(), "armhf")}
    host.install(*(f"binutils-{triple.replace('_', '-')}" for triple in triples))
    return [str(command.build()), "explain"]


def render(file: Path, pc: int, returned: bool, report: list[str]) -> str:
    """Add the disassembly to the report of a scan."""
    with host.scratch() as work:
        (work / "steps").write_text("\n".join(report))
        return host.run(*_explain(), "--steps", work / "steps", *["--return"] * returned, "--",
                        file, f"{pc:x}").rstrip()


def main() -> int:
    words = _explain() + sys.argv[1:]
    os.execv(words[0], words)


if __name__ == "__main__":
    host.exit_with(main)
