# SPDX-License-Identifier: GPL-2.0
"""Where the host tools are, and building them. As a program, print the build directory."""
import os
from functools import cache
from pathlib import Path

from graft.payload import PROJECT
from testing.vm.guests import host

HERE = PROJECT / "tools/testing/unwind"
BUILD = Path(os.environ.get("TRUESTACK_UNWIND_BUILD")
             or host.CACHE / "checkouts" / host.digest(str(PROJECT)) / "unwind")

# The Makefile's targets, each with a guest whose compiler makes code for it
TARGETS = {"amd64": "amd64", "amd64-small": "amd64", "arm64": "arm64", "mipsel": "mipsel",
           "mips": "mipsel", "ppc64el": "ppc64el", "ppc64": "ppc64el"}

# What is fuzzed: a target, the guest whose code seeds it, and the byte that chooses that ABI
FUZZED = {**{target: (target, guest, 0) for target, guest in TARGETS.items()},
          "i386": ("amd64", "i386", 2), "armhf": ("arm64", "armhf", 2)}

# The targets whose builder is fuzzed with whole files
BUILDERS = ("amd64", "amd64-small", "arm64", "mipsel", "ppc64el")

# Other ways to build: a directory, and variables for make
FLAVOURS = {"": (), "fuzzing": (
    "CC=clang", "EXTRA_CFLAGS=-O1 -fsanitize=fuzzer-no-link,address,undefined "
    "-fno-sanitize-recover=all -fprofile-instr-generate -fcoverage-mapping")}


@cache
def tool(target: str, name: str, flavour: str = "") -> Path:
    """Return one of the Makefile's programs, brought up to date."""
    directory = BUILD / flavour
    host.install("make")
    with host.locked(directory):
        host.run("make", "-sC", HERE, f"-j{host.JOBS}", f"O={directory}", *FLAVOURS[flavour],
                 directory / target / name)
    return directory / target / name


if __name__ == "__main__":
    print(BUILD)
