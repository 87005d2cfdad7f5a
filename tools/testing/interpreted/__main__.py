# SPDX-License-Identifier: GPL-2.0
"""Check Python's frames in a guest, with Debian's own perf and bpftrace."""
import argparse
import json
import re
import shlex
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from testing.guest import installed
from testing.runner import tap
from testing.vm.guests import cli, host, machine

from . import chains, pythons
from .chains import PREFIX, Sample

PARTS = ("before", "during", "harm", "service")
KINDS = ("plain", "forking", "container")
TOOLS = ("script", "report", "bpftrace", "picture")
CASES = ("forks", "classes", "generators", "asyncio", "callbacks", "signals", "threads", "reuse",
         "names", "depth")
DEPTH_LIMIT = 127
# The calls of service.py with three layers, outermost first
SERVICE = ["<module>", "serve", *["Middleware.__call__", "Middleware.process"] * 3, "view",
           "slow_validate"]


def _as_text(name: str) -> str:
    """A character that is not text has a "?" for it."""
    return "".join(character if character.isprintable() else "?" for character in name)


def _is_in_place(sample: Sample) -> bool:
    return chains.follows_interpreter(sample) and not chains.bare_calls(sample)


def _is_right(case: str, truth: list[str], sample: Sample) -> bool:
    if case == "depth":
        user = [address for address in sample.addresses if not address >> 63]
        return (len(user) == DEPTH_LIMIT and len(sample.python) > DEPTH_LIMIT - 10
                and sample.python == truth[:len(sample.python)] and _is_in_place(sample))
    if case == "callbacks" and not re.search(r"compare:.* qsort.* py::callbacks:",
                                             " ".join(sample.names)):
        return False
    return sample.python == truth and _is_in_place(sample)


def _judge_exact(writer: tap.Writer, title: str, stem: Path) -> None:
    """Each line of the log has one sample. In a thread they are in the same order."""
    samples: dict[int, list[Sample]] = defaultdict(list)
    for sample in chains.read(stem.with_suffix(".chains")):
        samples[sample.thread].append(sample)
    counts: dict[str, int] = defaultdict(int)
    faults: dict[str, list[str]] = defaultdict(list)
    for line in stem.with_suffix(".log").read_text().split("\n"):
        if not line:
            continue
        thread, case, names = json.loads(line)
        found = samples[thread].pop(0) if samples[thread] else Sample(thread, [], [])
        counts[case] += 1
        if not _is_right(case, [_as_text(name) for name in names], found):
            faults[case].append(f"expected {names}\nfound {found.names}")
    for case in CASES:
        writer.check(counts[case] > 0 and not faults[case],
                     f"{title}: {case}: {counts[case] - len(faults[case])} of {counts[case]} exact",
                     "\n".join(faults[case][:2]))
    lines = stem.with_suffix(".maps").read_text().splitlines()
    meanings = {line.split()[0] for line in lines}
    writer.check(all(re.match(rf"[0-9a-f]+ 1 {PREFIX}", line) for line in lines)
                 and len(meanings) == len(set(lines)),
                 f"{title}: no line of a map is forged, and no address has two names")
    said = stem.with_suffix(".said").read_text()
    writer.check(bool(re.fullmatch(r"truestack: 1 of \d+ chains .* limit on depth.*\n", said)),
                 f"{title}: it says that one chain was cut, and no more", said)


def _stacks(tool: str, file: Path) -> list[Sequence[str]]:
    """Return the names in each stack that a tool shows, outermost first."""
    text = file.read_text(errors="replace")
    if tool == "script":
        return [sample.names[::-1] for sample in chains.read(file)]
    if tool == "report":
        return [line.split(";") for line in re.findall(r"^[\d.]+% (.*)", text, re.M)]
    return [stack.split()[::-1] for stack in re.findall(r"@\[(.*?)\]: \d+", text, re.S)]


def _judge_service(writer: tap.Writer, kind: str, tool: str, file: Path) -> None:
    if tool == "picture":
        found = re.findall(r"<title>py::slow_validate:.*? ([\d.]+)%\)", file.read_text())
        share = max(map(float, found), default=0)
        writer.check(share > 50, f"{kind}: slow_validate is {share}% of truestack record's picture")
        return
    calls = [[chains.function(name) for name in stack if name.startswith(PREFIX)]
             for stack in _stacks(tool, file)]
    slow = [stack for stack in calls if SERVICE[-1] in stack]
    wrong = [stack for stack in slow if stack[:len(SERVICE)] != SERVICE]
    writer.check(bool(slow) and not wrong, f"{kind}: {tool} has slow_validate under view under "
                 f"serve in {len(slow) - len(wrong)} of {len(slow)} stacks",
                 "\n".join(map(str, wrong[:2])))


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/python testing.interpreted", description=__doc__)
    cli.add_machine_options(parser)
    parser.add_argument("--only", choices=PARTS, action="append",
                        help="before, during: exact chains of a program that starts at that time")
    parser.add_argument("--python", metavar="BUILD", action="append", help=pythons.HELP)
    parser.add_argument("--package", action="store_true",
                        help="use the .deb, in an amd64 guest that has nothing else of ours")
    args = parser.parse_args()
    args.debian_qemu = True
    chosen = cli.chosen_machine(parser, args)
    parts = args.only or PARTS
    exact = [(build, when) for build in args.python or [pythons.OWN] for when in parts
             if when in PARTS[:2]]
    kinds = KINDS if "service" in parts else ()
    if kinds:
        chosen = replace(chosen, packages=(*chosen.packages, "bpftrace", "libdevel-nytprof-perl"))

    writer = tap.Writer()
    with pythons.share(chosen.guest) as share:
        programs = {build: pythons.provide(chosen.guest, build, share) for build in dict(exact)}
        job = [["./exact", str(number), when, *programs[build]]
               for number, (build, when) in enumerate(exact)]
        job += [["./service", kind, *TOOLS] for kind in kinds]
        if "harm" in parts:
            pythons.provide_unknown(chosen.guest, share)
            job.append(["sh", "-c", "./harm >harm.tap"])
        if args.package:
            chosen = installed.guest()
            with host.scratch() as work:
                installed.fill(share, installed.build_packages(work, "deb"))
            job[:0] = [["env", "VERSION=any", "./package", "install_new"],
                       ["ln", "-sf", "/usr/bin/truestack", "."]]
        status = machine.run(chosen, ["sh", "-c", "\n".join(map(shlex.join, job))], share,
                             sys.stderr.buffer, sys.stderr.buffer)
        for number, (build, when) in enumerate(exact):
            _judge_exact(writer, f"{build}, started {when}", share / str(number))
        for kind in kinds:
            for tool in TOOLS:
                _judge_service(writer, kind, tool, share / f"{kind}.{tool}")
        if "harm" in parts:
            for result in tap.parse((share / "harm.tap").read_text(errors="replace"), status):
                writer.add(result)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
