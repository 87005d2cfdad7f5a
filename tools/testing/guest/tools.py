# SPDX-License-Identifier: GPL-2.0
"""Profile small programs in a guest with Debian's own tools, and check the chains they show."""
import argparse
import json
import re
import shutil
import sys
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

from graft.payload import PROJECT
from testing import command, workloads
from testing.runner import tap
from testing.vm.guests import cli, host, machine
from testing.vm.guests.table import Guest

from .recording import FRAME, SCRIPTS, UNKNOWN

FEWEST_SAMPLES = 30
CHAINS_SHOWN = 4
STACKS_SAMPLED = 6000  # as in scripts/use
SUFFIX = re.compile(r"([@+]|\.(abi0|cold|constprop|isra|part)).*")

# Chains are names with a space after each, innermost first. These follow from the source of
# nest.c, glibc and Linux. Debian's glibc is stripped, so its local functions have no names.
CALLERS = r"middle outer main \S+ __libc_start_main "
SPINNING = "spin " + CALLERS
DOZING = r"\S*clock_nanosleep\S* (\S*nanosleep\S* ){1,3}usleep doze " + CALLERS
SYSTEM_CALL = r"hrtimer_nanosleep common_nsleep \S*sys_clock_nanosleep\S* (\S+ )+"
SWITCHING = r"(\S+ )*__schedule schedule do_nanosleep " + SYSTEM_CALL
# On a busy CPU the task can also be preempted on its way out of the call.
PREEMPTED = r"(\S+ )*__schedule schedule syscall_exit_to_user_mode do_syscall_64 entry_SYSCALL\S+ "
# Or by an interrupt in the C library, on either side of it.
INTERRUPTED = (r"(\S+ )*__schedule schedule irqentry_exit_to_user_mode asm_\S+ "
               r"(\S*nanosleep\S* )+usleep doze " + CALLERS)
LEAKING = r"forget serve main \S+ __libc_start_main "
ANY_KERNEL = r"(\S+ )*"
GO_SPINNING = r"(\S+ )*main.spin main.middle main.main runtime.main runtime.goexit "
# The runtime has left the goroutine's stack for its own. The records lead back, past the function
# that needs more stack, which has none yet.
GO_SWITCHED = (r"(\S+ )*runtime.newstack runtime.morestack "
               r"(runtime.\S+ )*((main.grow ){0,40}main.fresh |(main.middle )?main.main "
               r"runtime.main )?runtime.goexit ")
# On powerpc _start jumps to the C library, leaving no frame.
START = {"arm64": "_start ", "mips": "__start ", "powerpc": "", "x86": "_start "}

Verdict = tuple[bool, str, str]  # passed, a figure, notes


@dataclass(frozen=True)
class Program:
    guest: Guest
    file: Path

    def functions(self) -> dict[range, str]:
        """Position-independent code has the same addresses in the file."""
        rows = map(str.split, host.run(f"{self.guest.triple}-nm", "-S", self.file).splitlines())
        return {range(int(row[0], 16), int(row[0], 16) + int(row[1], 16)): row[3]
                for row in rows if len(row) == 4}


def _spelled(names: Iterator[str]) -> str:
    return "".join(SUFFIX.sub("", name) + " " for name in names)


def _perf_chains(program: Program, output: str) -> Counter[str]:
    """Read perf script's output. Where perf cannot open nest, look its names up here."""
    functions = program.functions()

    def name(offset: str, symbol: str, file: str) -> str:
        if symbol != UNKNOWN or not re.search("(private|var)/nest$", file):
            return symbol
        return next((name for span, name in functions.items() if int(offset, 16) in span), symbol)

    return Counter(_spelled(name(*frame) for frame in FRAME.findall(sample))
                   for sample in output.replace(" (deleted)", "").split("\n\n"))


def _judge(program: Program, chains: Counter[str], marker: str, expected: str) -> Verdict:
    """Every chain in which the marker is found must be the expected one."""
    start = "" if expected in (GO_SPINNING, GO_SWITCHED) else START[program.guest.arch]
    whole = re.compile(expected + start)
    chosen = Counter({chain: n for chain, n in chains.items() if re.search(marker, chain)})
    wrong = Counter({chain: n for chain, n in chosen.items() if not whole.fullmatch(chain)})
    shown = wrong if chosen else chains
    return (chosen.total() >= FEWEST_SAMPLES and not wrong,
            f"{chosen.total() - wrong.total()} of {chosen.total()} chains exact",
            "\n".join(f"{n} {chain}" for chain, n in shown.most_common(CHAINS_SHOWN)))


def _script(marker: str, expected: str, program: Program, output: str) -> Verdict:
    return _judge(program, _perf_chains(program, output), marker, expected)


def _bpftrace(name: str, marker: str, expected: str, program: Program, output: str) -> Verdict:
    maps = {name: counts for line in output.splitlines() if '"map"' in line
            for name, counts in json.loads(line)["data"].items()}
    chains: Counter[str] = Counter()
    for stacks, count in maps.get(name, {}).items():
        chains[_spelled(iter(stacks.replace(",", " ").split()))] += count
    return _judge(program, chains, marker, expected)


def _children(program: Program, output: str) -> Verdict:
    """Each caller of spin() must be charged with all of its time."""
    text = re.sub(r"\x1b\[[\d;?]*[A-Za-z]|[\x0e\x0f]", " ", output)
    rows = {name: (float(children), float(own)) for children, own, name
            in reversed(re.findall(r"([\d.]+)% +([\d.]+)% +\[\.\] +(\w+)", text))}
    spin = rows.get("spin", (0, 0))[1]
    callers = min(rows.get(name, (0, 0))[0] for name in ("middle", "outer", "main"))
    passed = 0 < spin <= callers
    return passed, f"spin has {spin}%, each caller {callers}% or more", "" if passed else text


def _user_stacks(program: Program, output: str) -> Verdict:
    """Read a process's mappings and its trace. tracefs keeps eight entries."""
    base = int(re.findall(r"^(\w+)-.*/nest$", output, re.M)[0], 16)
    functions = program.functions()
    stacks = Counter(
        _spelled(next((name for span, name in functions.items() if int(entry, 16) - base in span),
                      "libc") for entry in re.findall(r"<(\w+)>", stack))
        for stack in re.findall(r"nest.*<user stack trace>\n((?: =>.*\n)+)", output))
    exact = sum(n for stack, n in stacks.items()
                if re.fullmatch("(libc ){2,4}doze middle outer main (libc )*", stack))
    return (FEWEST_SAMPLES <= exact == stacks.total(), f"{exact} of {stacks.total()} stacks exact",
            "" if exact == stacks.total() else str(stacks))


def _reused(program: Program, output: str) -> Verdict:
    """Stock kernels leave BPF the marker that starts a sample's user chain."""
    sampled, given = (line.split() for line in output.splitlines())
    frames = [entry for entry in sampled if entry != "user"]
    padding = ["user"] * 2 * (program.guest.arch == "powerpc")
    passed = (len(frames) > 2 and given in (frames, ["user", *frames])
              and sampled == ["user", frames[0], *padding, *frames[1:]])
    return passed, f"{len(frames)} frames", "" if passed else output


def _says(pattern: str, program: Program, output: str) -> Verdict:
    passed = bool(re.search(pattern, output, re.S))
    return passed, "as expected" if passed else f"expected {pattern!r}", "" if passed else output


def _checked(program: Program, output: str) -> Verdict:
    rows = re.findall(r"(\d+) +([\d.]+)% +\d+ +\d+$", output, re.M)
    return (output.endswith("Passed.\nstatus 0\n") and "us for a chain" in output,
            f"{sum(int(samples) for samples, _ in rows)} chains in {len(rows)} trials", output)


def _status(program: Program, output: str) -> Verdict:
    """perf has counted the samples of a plain recording, and of one with a depth limit."""
    if len(lines := output.splitlines()) != 3:
        return False, "no status", output
    plain, limited, status = map(json.loads, lines)
    chains = status["chains"]
    passed = (status["enabled"] and chains["walks"] == plain + limited
              and abs(chains["whole"] - plain) < min(plain, limited) / 4
              and chains["at_depth"] > limited / 2 and chains["whole_percent"] > 95)
    return passed, f"{chains['whole']} of {chains['walks']} whole", "" if passed else output


def _explained(program: Program, output: str) -> Verdict:
    """Of two events, one has room for spin, middle and outer."""
    limited, plain = (int(*re.findall(rf"(\d+) +cpu-clock{mark}", output)) for mark in "/:")
    first = re.search(rf"has {limited + plain} user chains.*\n\n *(\d+) .* outer in /share/nest, "
                      r"at -r \w+\n.*depth limit", output)
    cut = int(first[1]) if first else 0
    passed = FEWEST_SAMPLES <= cut and limited / 2 < cut <= limited
    return passed, f"{cut} of {limited} cut in outer", "" if passed else output


def _agrees(program: Program, output: str) -> Verdict:
    """Both must find all chains whole. explain, like perf, counts a repeated sample twice."""
    taken, written, status, explained = map(json.loads, output.splitlines())
    ours, kernels = explained["whole"], status["chains"]["whole"]
    passed = (FEWEST_SAMPLES <= taken == kernels == status["chains"]["walks"]
              and written == ours == explained["chains"] and not explained["unknown"])
    return (passed, f"{ours} whole with {written - taken} repeated, and the kernel says {kernels}",
            "" if passed else output)


def _watched(program: Program, output: str) -> Verdict:
    """perf has counted the samples of a plain process, one with a depth limit, and one exempt."""
    *counts, status, instances = map(json.loads, output.splitlines())
    watch = status["watch"]
    processes = {row["pid"]: row for row in watch["processes"]}
    cgroups = {row["path"]: row for row in watch["cgroups"]}
    passed = len(processes) == len(cgroups) == len(counts) and not watch["lost"] and not instances
    for (pid, n), path, shares in zip(counts, ("/kept/a", "/kept/b", "/left"),
                                      ((1, 0, 0), (0, 1, 0), (0, 0, 1))):
        for row in processes.get(pid), cgroups.get(path):
            passed = bool(passed and row and n and (row["ns"] > 0) != (path == "/left")
                          and [row["chains"]["whole"], row["chains"]["at_depth"], row["stock"]]
                          == [n * share for share in shares])
    passed = passed and {row["name"] for row in processes.values()} == {"nest"}
    return passed, f"{[n for _, n in counts]} chains as perf has them", "" if passed else output


def _canary(program: Program, output: str) -> Verdict:
    """Of two processes, the first is in the cgroup that truestack is limited to."""
    inside, outside = output.split()[:2]
    whole, stock = r"\d+ +(100|99)\.\d% +\d+ +0 .* ", r"\d+ +- +[1-9]\d* +0 .* "
    missing = [pattern for pattern in (
        "Only for: +the cgroup /shop$", f"{whole}{inside} nest$", f"{whole}/shop$",
        f"{stock}{outside} nest$", f"{stock}/$", "runs in the cgroup /, which keeps the stock")
        if not re.search(pattern, output, re.M)]
    return not missing, f"{missing or 'nothing'} is missing", output if missing else ""


def _collisions(program: Program, output: str) -> Verdict:
    """A map only fills up, so by the end no smaller share collides than has done on the way."""
    rows = re.findall(r"^(\d+) (\d+)$", output, re.M)
    stock, ours = ({int(size): int(n) for size, n in half} for half in (rows[:3], rows[3:]))
    named = {int(size): int(percent)
             for size, percent in re.findall(r"room for (\d+) stacks: (\d+)%", output)}
    passed = (0 < 100 * ours.get(1024, 0) / STACKS_SAMPLED <= named.get(1024, 0) <= 100
              and 131072 not in named)
    return (passed, f"of {STACKS_SAMPLED} samples they refuse {ours}, and of stock ones {stock}",
            "" if passed else output)


def _exported(program: Program, output: str) -> Verdict:
    chains = Counter(_spelled(iter(line.split())) for line in output.splitlines())
    return _judge(program, chains, r"\bspin ", ANY_KERNEL + SPINNING)


def _heaviest(pattern: str, program: Program, output: str) -> Verdict:
    """bpftrace prints the entry with the greatest value last."""
    *_, stack, value = ["", "0", *re.split(r"\]: (-?\d+)", output)[:-1]]
    chain = _spelled(iter(stack.rpartition("[\n")[2].split()))
    passed = int(value) > 0 and bool(re.fullmatch(pattern + START[program.guest.arch], chain))
    return passed, f"{value} for the heaviest chain", "" if passed else output


def _recipes() -> dict[str, str]:
    """Return the commands under each heading of the page, by the heading's anchor."""
    sections = re.findall(r"^## (.*)\n(?s:[^#]*?)```sh\n((?s:.*?))```",
                          (PROJECT / "docs/recipes.md").read_text(), re.M)
    return {heading.lower().replace(" ", "-"): commands for heading, commands in sections}


SPINS = partial(_script, r"\bspin ", ANY_KERNEL + SPINNING)
SPINS_ONLY = partial(_script, r"\bspin ", SPINNING)
# For each case of scripts/use, what to check in its output
CASES: dict[str, dict[str, Callable[[Program, str], Verdict]]] = {
    "task": {"perf record -g": SPINS},
    "system": {"perf record -g -a": SPINS},
    "children": {"perf report --children": _children},
    "top": {"perf top -g in a terminal": _children},
    "tracepoint": {"a tracepoint": partial(_script, "nanosleep",
                                           f"(({SWITCHING}|{PREEMPTED}){DOZING}|{INTERRUPTED})")},
    "kprobe": {"a kprobe": partial(_script, ".", SYSTEM_CALL + DOZING)},
    "uprobe": {"a uprobe": partial(_script, ".", SPINNING)},
    "unprivileged": {"an unprivileged user": SPINS_ONLY},
    "namespace": {"another mount namespace": SPINS},
    "deleted": {"a deleted binary": SPINS},
    "go": {"Go": partial(_script, "main.spin ", GO_SPINNING),
           "Go's stack switch": partial(_script, "runtime.newstack ", GO_SWITCHED)},
    "bpftrace": {
        "bpftrace's ustack": partial(_bpftrace, "@running", r"\bspin ", SPINNING),
        "bpftrace's kstack and ustack": partial(_bpftrace, "@blocked", "do_nanosleep",
                                                SWITCHING + DOZING)},
    "reuse": {"BPF gets a sample's chain without padding": _reused},
    "deferred": {"deferred chains": partial(_says, r"^([1-9]\d+) of \1\n$")},
    "userstacktrace": {"tracefs's userstacktrace": _user_stacks},
    "nested": {"tracefs asks for a stack within a walk": SPINS_ONLY},
    "check": {"truestack check": _checked},
    "off": {"truestack check and status, switched off": partial(
        _says, r" 0\.0% .*FAULT.*FAILED.*status 1\n.*switched off.*status 1\n$")},
    "status": {"truestack status": _status},
    "watch": {"truestack status --watch": _watched},
    "one-service-first": {"the recipe for a canary": _canary},
    "nobody": {"truestack without privileges": partial(
        _says, r"Only root can read.*status 0\n.*perf_event_paranoid is 3.*sudo.*status 2\n$")},
    "explain": {"truestack explain": _explained},
    "contained": {"truestack explain, of a container that is gone": _agrees},
    "upgraded": {"truestack explain, of a program upgraded under its process": _agrees},
    "threads": {"truestack explain, of a directory from --threads": _agrees},
    "input": {"truestack explain, of standard input": _agrees},
    "mishaps": {"truestack record names each mishap, and loses no recording": partial(
        _says, r"^[^\n]*perf is not installed[^\n]*\nstatus 2\n"
               r"[^\n]*run sudo truestack record\nstatus 2\n[^\n]*is full[^\n]*\nstatus 2\n"
               r".*nearly full\n.*Picture:.*status 0\n.*has exited during.*Picture:.*status 0\n$")},
    "a-flame-graph": {"truestack record, of a deep stack": partial(
        _says, r"Picture: +perf.svg\n.* (100|99)\.\d% are whole\n.*\n127\n[2-9]\d\d\n1\n$")},
    "the-firefox-profiler-or-speedscope": {"the recipe for other viewers": _exported},
    "time-off-the-cpu": {"the recipe for time off the CPU": partial(_heaviest, DOZING)},
    "each-wait-in-order": {"the recipe for the scheduler": partial(
        _script, "do_nanosleep", SWITCHING + DOZING)},
    "a-leak": {"the recipe for a leak": partial(_heaviest, LEAKING)},
    "memory-that-grows": {"the recipe for page faults": partial(
        _says, r"100\.0% are whole\n.*\nleak;[^\n]*;main;serve;forget;[^\n]* \d\d")},
    "a-container": {"the recipe for a container": partial(
        _says, r"(100|99)\.\d% are whole\n((?!\nnest\n).)*\nboxed\nboxed\nboxed;"
               r"((?!\nnest).)*;main;outer;middle;spin \d\d((?!\nnest).)*$")},
    "collisions": {"collisions in BPF's stack maps": _collisions},
    "overflow": {"truestack status finds a full map": partial(
        _says, r"^[^\n]*map @many is full at 4096 keys[^\n]*\n$")},
}
RECIPES = _recipes()
# The programs that some cases need
SOURCES = {"reuse": SCRIPTS.with_name("reuse.c"), "deferred": SCRIPTS.with_name("deferred.c"),
           "collisions": SCRIPTS.with_name("stackmap.c"),
           **dict.fromkeys(("a-leak", "memory-that-grows"), workloads.PROGRAMS / "leak.c")}
WITH_BPFTRACE = ("bpftrace", "overflow", "mishaps", *RECIPES)  # and with the renderer
WITH_COMMAND = ("check", "off", "status", "nobody", "explain", "contained", "upgraded", "overflow",
                "watch", "collisions", "threads", "input", "mishaps", *RECIPES)
# MIPS has no bpftrace or command, and Linux has no userstacktrace there or on powerpc.
LACKING = {"mips": (*WITH_BPFTRACE, *WITH_COMMAND, "reuse", "userstacktrace", "nested"),
           "powerpc": ("userstacktrace", "nested")}
JOB = 'for case; do ./use $case >$case.out 2>$case.log || echo "status $?" >>$case.failed; done'


def _report(writer: tap.Writer, program: Program, case: Path) -> None:
    output = case.with_suffix(".out").read_text(errors="replace")
    for name, check in CASES[case.name].items():
        if case.with_suffix(".failed").exists():
            passed, figure, notes = False, "the command failed", output
        else:
            passed, figure, notes = check(program, output)
        log = "" if passed else case.with_suffix(".log").read_text(errors="replace")
        writer.check(passed, f"{name}: {figure}", log + notes)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/testing/guest/tools", description=__doc__)
    cli.add_machine_options(parser)
    parser.add_argument("--only", choices=CASES, action="append")
    parser.add_argument("--skip", choices=CASES, action="append", default=[])
    args = parser.parse_args()
    chosen = cli.chosen_machine(parser, args)
    guest = chosen.guest
    if not guest.has_debian:
        parser.error(f"Debian has no tools for {guest.name}")
    skipped = (*args.skip, *LACKING.get(guest.arch, ()), *["deferred"] * (args.series != "newest"))
    cases = args.only or [case for case in CASES if case not in skipped]
    if set(WITH_BPFTRACE) & set(cases):
        chosen = replace(chosen, packages=(*chosen.packages, "bpftrace", "libdevel-nytprof-perl"))
    if untested := set(RECIPES) - set(CASES):
        raise host.Failure(f"no case runs the recipes {untested}")

    writer = tap.Writer()
    host.install(*guest.toolchain)
    with host.scratch() as share:
        shutil.copytree(SCRIPTS, share, dirs_exist_ok=True)
        program = Program(guest, share / "nest")
        host.run(guest.cc, "-O2", "-Wall", "-Werror", "-fpie", "-pie",
                 workloads.PROGRAMS / "nest.c", "-o", program.file)
        for source in {SOURCES[case] for case in cases if case in SOURCES}:
            host.run(guest.cc, "-O2", "-Wall", "-Werror", source, "-o", share / source.stem)
        if set(WITH_COMMAND) & set(cases):
            shutil.copy(command.build(guest.name), share)
        for name, commands in RECIPES.items():
            (share / f"{name}.sh").write_text(commands)
        if "go" in cases:
            (share / "go").mkdir()
            shutil.copy(workloads.build_go(guest.name, workloads.PROGRAMS / "nest.go"),
                        share / "go/nest")
        machine.run(chosen, ["sh", "-c", JOB, "sh", *cases], share, sys.stderr.buffer,
                    sys.stderr.buffer)
        for case in cases:
            _report(writer, program, share / case)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
