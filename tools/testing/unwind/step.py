# SPDX-License-Identifier: GPL-2.0
"""Step a program under QEMU, and compare truestack's chains with a shadow stack."""
import argparse
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from testing.vm.guests import host

from . import elf, paths
from .scores import Score
from .sysroot import sysroot

# QEMU's own algorithm for pointer authentication is much faster than Arm's.
EMULATORS = {"amd64": ("qemu-x86_64", "-cpu", "Nehalem"),
             "arm64": ("qemu-aarch64", "-cpu", "max,pauth-impdef=on"),
             "i386": ("qemu-i386", "-cpu", "Nehalem"),
             "armhf": ("qemu-arm",),
             "mips64el": ("qemu-mips64el",), "mipsel": ("qemu-mipsel",),
             "ppc64el": ("qemu-ppc64le",),
             "mips": ("qemu-mips",), "mips64": ("qemu-mips64",), "powerpc": ("qemu-ppc",),
             "ppc64": ("qemu-ppc64",)}
DEBIAN = ("amd64", "i386", "arm64", "armhf", "mips64el", "mipsel", "ppc64el")
TIMEOUT = 900
# Fixed, so that a run is the same each time.
ENVIRONMENT = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1", "PERL_HASH_SEED": "0",
               "HOME": "/nonexistent"}


@dataclass(frozen=True)
class Sampling:
    every: int = 1
    signals: int = 0
    seed: int = 0
    cfi: bool = True  # otherwise all tables come from analysis
    sketch: bool = False  # code with no CFI is only sketched


def _escape(path: Path) -> str:
    return str(path).replace(",", ",,")


def step(arch: str, command: Sequence[str], sampling: Sampling,
         own_libraries: bool = False, packages: Sequence[str] = (), cpu: str = "") -> Score:
    """Run a command: a file, or the name of one of Debian's programs.

    With own_libraries it is a program installed on the host.
    """
    host.install("qemu-user")
    root = sysroot(arch, *packages) if arch in DEBIAN and not own_libraries else Path("/")
    program = Path(command[0]) if "/" in command[0] else root / "usr/bin" / command[0]
    plugin = paths.tool(elf.target_of(program), "shadow.so")
    with host.scratch() as directory:
        report = directory / "report"
        settings = "".join(f",{name}={value}" for name, value in vars(sampling).items())
        done = subprocess.run(
            [*EMULATORS[arch], *(("-cpu", cpu) if cpu else ()),
             "-L", root, "-singlestep", "-seed", "1", "-plugin",
             f"{_escape(plugin)},report={_escape(report)}{settings}", "--", program, *command[1:]],
            env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE, errors="replace", timeout=TIMEOUT)
        if done.returncode or not report.exists():
            raise host.Failure(f"{command[0]} ended with status {done.returncode} or by exec\n"
                               + done.stderr)
        return Score(report.read_text(errors="replace"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="step", description=__doc__)
    parser.add_argument("arch", choices=EMULATORS, metavar="ARCH", help=", ".join(EMULATORS))
    parser.add_argument("--every", type=int, default=1, metavar="N",
                        help="compare at one instruction in N, on average")
    parser.add_argument("--signals", type=int, default=0, metavar="N",
                        help="send SIGUSR1 at one instruction in N")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-cfi", action="store_true",
                        help="build all tables by analysis, as if no file had CFI")
    parser.add_argument("--sketch", action="store_true",
                        help="only sketch code that has no CFI, as when a program is starting")
    parser.add_argument("--own-libraries", action="store_true",
                        help="the program is installed on this host, and needs its libraries")
    parser.add_argument("--list", type=int, default=10, metavar="N",
                        help="list the N commonest faults (default: 10)")
    parser.add_argument("--explain", type=int, default=0, metavar="N",
                        help="show the scan, on the live stack, for the N commonest")
    parser.add_argument("command", nargs="+", metavar="COMMAND",
                        help="a path, or the name of one of Debian's programs for ARCH")
    args = parser.parse_args()
    sampling = Sampling(args.every, args.signals, args.seed, not args.no_cfi, args.sketch)
    score = step(args.arch, args.command, sampling, args.own_libraries)
    print(score.summary(args.list, args.explain))
    return 0


if __name__ == "__main__":
    host.exit_with(main)
