# SPDX-License-Identifier: GPL-2.0
"""Where the host tools are, and building them. As a program, print the default build directory."""
from pathlib import Path

from graft.payload import PROJECT
from testing.vm.guests import host

HERE = PROJECT / "tools/testing/unwind"
BUILD = host.CACHE / "checkouts" / host.digest(str(PROJECT)) / "unwind"


def tool(target: str, name: str) -> Path:
    """Return one of the Makefile's programs, brought up to date."""
    path = BUILD / target / name
    host.install("make")
    with host.locked(BUILD):
        host.run("make", "-C", HERE, f"-j{host.JOBS}", f"O={BUILD}", path)
    return path


if __name__ == "__main__":
    print(BUILD)
