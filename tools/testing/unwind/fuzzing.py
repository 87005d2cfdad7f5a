# SPDX-License-Identifier: GPL-2.0
"""Fuzz the decoders, the scanner and the walker under ASan and UBSan, and report line coverage.

The corpus stays in the cache, so each run goes on from the last.
"""
import argparse
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from graft.payload import PROJECT
from testing.runner import tap
from testing.vm.guests import host

from . import check, paths

FLAVOUR = "fuzzing"
SEEDS = 300
MAX_INPUT = 4096
# Seconds after which one input counts as a hang
INPUT_TIMEOUT = 20
LEAST_COVERAGE = 95.0
TAIL_LINES = 40
ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0"}


def _fuzz(target: str, seconds: int, scratch: Path, writer: tap.Writer) -> Path:
    fuzzer = paths.tool(target, "fuzzer", FLAVOUR)
    home = host.CACHE / "fuzzing" / target
    corpus = home / "corpus"
    if not corpus.exists():
        corpus.mkdir(parents=True)
        host.run(paths.tool(target, "seeded"), check.real_code(target, scratch), str(SEEDS), corpus)
    done = subprocess.run(
        [fuzzer, f"-max_total_time={seconds}", f"-max_len={MAX_INPUT}", f"-timeout={INPUT_TIMEOUT}",
         f"-artifact_prefix={home}/", corpus], stderr=subprocess.PIPE, errors="replace",
        env=host.environment(**ENVIRONMENT, LLVM_PROFILE_FILE=f"{scratch}/%m.profraw"))
    lines = [line for line in done.stderr.splitlines() if not line.startswith(("#", '"', "INFO"))]
    writer.check(not done.returncode, f"{target}: {lines[-1]}",
                 "\n".join([*lines[-TAIL_LINES:], f"To repeat it: {fuzzer} FILE"])
                 if done.returncode else "")
    return fuzzer


def _line_counts(programs: set[Path], scratch: Path) -> dict[str, dict[int, int]]:
    """For each of the kernel's files, how often each line ran in any of the programs."""
    profile = scratch / "profile"
    host.run("llvm-profdata", "merge", "-o", profile, *scratch.glob("*.profraw"))
    counts: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
    for program in programs:
        export = host.run("llvm-cov", "export", "-format=lcov", "-instr-profile", profile, program)
        for name, record in re.findall(r"^SF:(.*)\n((?s:.*?))^end_of_record", export, re.M):
            file = Path(name).resolve().relative_to(PROJECT)
            if file.parts[0] != "tools":
                for line, count in re.findall(r"^DA:(\d+),(\d+)", record, re.M):
                    counts[str(file)][int(line)] += int(count)
    return counts


def _report(counts: dict[str, dict[int, int]], writer: tap.Writer) -> None:
    missed = {file: [str(line) for line, count in sorted(lines.items()) if not count]
              for file, lines in sorted(counts.items())}
    total = sum(map(len, counts.values()))
    covered = 100 - 100 * sum(map(len, missed.values())) / total
    writer.check(covered >= LEAST_COVERAGE, f"{covered:.1f}% of {total} lines ran",
                 "\n".join(f"{file}: not lines {' '.join(lines)}"
                           for file, lines in missed.items() if lines))


def main() -> int:
    parser = argparse.ArgumentParser(prog="make fuzz", description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--only", default="", metavar="REGEX",
                        help="only targets that match, and no coverage")
    args = parser.parse_args()
    targets = [target for target in paths.TARGETS if re.search(args.only, target)]
    if not targets or args.seconds < 1:
        raise host.Failure(f"give at least one second, and one of {', '.join(paths.TARGETS)}")

    host.install("clang", "libclang-rt-dev", "llvm")
    writer = tap.Writer()
    with host.scratch() as scratch:
        programs = {_fuzz(target, args.seconds, scratch, writer) for target in targets}
        if not args.only:
            for _, command in check.commands(scratch, FLAVOUR):
                host.run(*command, env=ENVIRONMENT | {"LLVM_PROFILE_FILE": f"{scratch}/%m.profraw"})
                programs.add(Path(command[0]))
            _report(_line_counts(programs, scratch), writer)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
