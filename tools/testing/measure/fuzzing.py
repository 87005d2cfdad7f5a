# SPDX-License-Identifier: GPL-2.0
"""Fuzz the unwinder's layers, from the decoders to interp, and the PMU core under ASan and UBSan.

Each fuzzer's corpus, and its CPU time since its last finding, stay in the cache, so each run goes
on from the last. A run of all fuzzers ends with the unwinder's line coverage.
"""
import argparse
import os
import re
import signal
import subprocess
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from graft.payload import PROJECT
from testing.interpreted import fuzzing as interp
from testing.runner import only, tap
from testing.unwind import check, paths
from testing.vm.guests import host

FLAVOUR = "fuzzing"
PMC = "pmc"
FILES = "files-"
SEEDS = 300
MAX_INPUT = 4096
MAX_FILE = 16384
# Seconds of the wall clock after which one input counts as a hang
INPUT_TIMEOUT = 120
LEAST_COVERAGE = 95.0
TAIL_LINES = 40
POLL_SECONDS = 0.5
ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0", "LLVM_PROFILE_FILE": os.devnull}


@dataclass(frozen=True)
class Fuzzer:
    name: str
    program: Path
    corpus: Path

    @property
    def ledger(self) -> Path:
        """A line for each run since the last finding: the program's digest, and its CPU time"""
        return self.corpus.with_name("ledger")


def _prepare(name: str, scratch: Path) -> Fuzzer:
    def seed(corpus: Path) -> None:
        corpus.mkdir()
        if name.startswith(FILES):
            for file in check.whole_files(name.removeprefix(FILES), scratch):
                (corpus / file.name).write_bytes(file.read_bytes() + b"\0")
        elif name == interp.NAME:
            interp.seed(corpus)
        elif name != PMC:
            host.run(*check.seeded(name, SEEDS, scratch), corpus)

    if name == PMC:
        program = paths.BUILD / FLAVOUR / PMC / "fuzz"
        with host.locked(program.parent):
            host.run("make", "-sC", PROJECT / "tools/testing/pmc", f"O={program.parent}", program)
    elif name == interp.NAME:
        flags = paths.FLAVOURS[FLAVOUR][1].partition("=")[2].split()
        program = interp.build(paths.BUILD / FLAVOUR / name, *flags)
    elif name.startswith(FILES):
        program = paths.tool(name.removeprefix(FILES), "file-fuzzer", FLAVOUR)
    else:
        program = paths.tool(paths.FUZZED[name][0], "fuzzer", FLAVOUR)
    return Fuzzer(name, program, host.cached(host.CACHE / "fuzzing" / name / "corpus", seed))


def _cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _run(fuzzer: Fuzzer, seconds: int, log: Path) -> tuple[bool, float]:
    """Fuzz for so much CPU time. Return whether nothing was found, and the time used."""
    used = 0.0
    longest = MAX_FILE if fuzzer.name.startswith(FILES) else MAX_INPUT
    with open(log, "wb") as output, subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", fuzzer.program, f"-max_len={longest}",
             f"-timeout={INPUT_TIMEOUT}", "-verbosity=0", "-print_funcs=0",
             "-print_final_stats=1", f"-artifact_prefix={fuzzer.corpus.parent}/", fuzzer.corpus],
            stderr=output, env=host.environment(**ENVIRONMENT)) as process:
        try:
            while process.poll() is None:
                used = _cpu_seconds(process.pid)
                if used >= seconds:
                    # libFuzzer stops only between inputs, so a hang still runs into its time-out.
                    process.send_signal(signal.SIGUSR1)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
        finally:
            process.kill()
    return not process.returncode, used


def _fuzz(fuzzer: Fuzzer, seconds: int, scratch: Path, writer: tap.Writer) -> bool:
    build = host.digest(fuzzer.program)
    clean, used = _run(fuzzer, seconds, scratch / "log")
    log = (scratch / "log").read_text(errors="replace")
    if not clean:
        fuzzer.ledger.unlink(missing_ok=True)
        writer.check(False, f"{fuzzer.name}: a finding", "\n".join(
            [*log.splitlines()[-TAIL_LINES:], f"To repeat it: {fuzzer.program} FILE"]))
        return False
    with open(fuzzer.ledger, "a") as ledger:
        print(build, f"{used:.1f}", file=ledger)
    minutes: dict[str, float] = defaultdict(float)
    for digest, time in map(str.split, fuzzer.ledger.read_text().splitlines()):
        minutes[digest] += float(time) / 60
    inputs = re.findall(r"number_of_executed_units: (\d+)", log)[-1]
    writer.check(True, f"{fuzzer.name}: {inputs} inputs; {sum(minutes.values()):.1f} CPU-minutes "
                 f"since the last finding, {minutes[build]:.1f} with this build")
    return True


def _profile(fuzzers: list[Fuzzer], scratch: Path) -> set[Path]:
    """Run the corpora and the host tests, for their profiles. Return the programs that ran."""
    commands: list[check.Command] = [[fuzzer.program, "-runs=0", fuzzer.corpus]
                                     for fuzzer in fuzzers if fuzzer.name != PMC]
    commands += [command for _, command in check.commands(scratch, FLAVOUR)]
    for command in commands:
        host.run(*command, env=ENVIRONMENT | {"LLVM_PROFILE_FILE": f"{scratch}/%m.profraw"})
    return {Path(command[0]) for command in commands}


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
    parser.add_argument("--seconds", type=int, default=60, help="of CPU time, for each fuzzer")
    parser.add_argument("--only", default="", metavar="REGEX",
                        help="only fuzzers that match, and no coverage")
    args = parser.parse_args()
    names = only.choose(args.only,
                        [*paths.FUZZED, *(FILES + name for name in paths.BUILDERS),
                         interp.NAME, PMC])
    if args.seconds < 1:
        raise host.Failure("give at least one second")

    host.install("clang", "libclang-rt-dev", "llvm", "make")
    writer = tap.Writer()
    with host.scratch() as scratch:
        fuzzers = [_prepare(name, scratch) for name in names]
        clean = [_fuzz(fuzzer, args.seconds, scratch, writer) for fuzzer in fuzzers]
        if all(clean) and not args.only:
            _report(_line_counts(_profile(fuzzers, scratch), scratch), writer)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
