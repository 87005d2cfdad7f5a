# SPDX-License-Identifier: GPL-2.0
"""Measure truestack against its oracles, and hold each figure against its target.

A figure must also keep up with accuracy.baseline.
"""
import argparse
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Callable, Iterator, Sequence

from testing import workloads
from testing.interpreted import accuracy as python
from testing.measure.differential.suite import Suite
from testing.runner import only, tap
from testing.runner.baseline import Baseline, Better, Figure
from testing.unwind import disassembly, elf, in_kernel, paths, step
from testing.unwind.scores import Score
from testing.unwind.step import Sampling
from testing.unwind.sysroot import sysroot
from testing.vm.guests import host
from testing.vm.guests.table import GUESTS

# Targets, in percent
RULES_RIGHT = 99.5
CHAINS_EXACT = 99.7
# Go's own tables misdescribe its assembly, and its largest frames.
GO_RULES_RIGHT = 98.5
HARD_EXACT = 99.0
# ARM's unwinder overwrites its return address from the start, and keeps no copy.
THROW_EXACT = {"armhf": 80.0}
CHAINS_WRONG = 0.05
SKETCH_RIGHT = 90.0
SKETCH_WRONG = 0.2
# Of the samples, those whose true chain the oracle must know
CHAINS_KNOWN = 90.0

BASELINE = Path(__file__).with_suffix(".baseline")
# In points of a percent, for a figure that is not yet in that file
NOISE = "0.02"
WRONG_NOISE = "0.005"

LIBRARIES = ("libc.so.6", "libm.so.6", "libstdc++.so.6", "libsqlite3.so.0", "libcrypto.so.3",
             "python3", "perl")
# On MIPS only C++ has tables. ARM's are of another kind, and hold only at calls. Those of the
# assembly in i386's C library miss pushes, and even put the CFA below the stack pointer.
WITH_TABLES = {"armhf": (), "i386": LIBRARIES[1:], "mips64el": LIBRARIES[2:3],
               "mipsel": LIBRARIES[2:3]}
# The others keep data among their code, or show nothing new.
DECODED = ("libc.so.6", "libm.so.6", "libsqlite3.so.0")
# In a stripped file objdump cannot tell ARM from Thumb, or either from data.
DECODED_STATIC = ("libc.a", "libm.a")
WITH_STOCK_CHAINS = ("amd64", "arm64", "ppc64el")
WITH_CFI = ("amd64", "i386", "arm64", "ppc64el")
WITH_SKETCHES = ("armhf", "mips64el", "mipsel")
WITHOUT_CFI = ("sqlite", "perl")
# On ppc64el Go carries the return address in r31, which the oracle takes for the frame pointer.
WITH_GO = ("amd64", "arm64", "mips64el", "mipsel")
QUICK_ADDRESSES = 10000
QUICK = (r"^decode \S+ libm|^cfi \S+ lib(c|stdc\+\+)\.\S+$|^step \S+ (sqlite|throw)$"
         r"|^build \S+ gcc -O2$|^sketch \S+ (libc\.|python3)")


@dataclass(frozen=True)
class Outcome:
    met: bool
    figures: str
    details: str = ""
    held: tuple[Figure, ...] = ()  # against the baseline


Measure = tuple[str, Callable[[], Outcome]]


def _file(arch: str, name: str) -> Path:
    directory = f"lib/{GUESTS[arch].triple.replace('i686', 'i386')}"
    return sysroot(arch) / "usr" / (directory if name.startswith("lib") else "bin") / name


def _decoder(arch: str, name: str) -> Outcome:
    file = _file(arch, name) if name in DECODED else workloads.whole_library(arch, name)
    count, differences = disassembly.compare(file)
    return Outcome(count > 0 and not differences, f"{len(differences)} of {count} differ",
                   "\n".join(differences[:20]))


def _rules(arch: str, name: str, quick: bool, *options: str) -> Outcome:
    go = name == "go"
    file = workloads.build_go(arch, workloads.PROGRAMS / "sort.go") if go else _file(arch, name)
    table = host.run(paths.tool(elf.target_of(file), "cfi"), *options,
                     *(["-n", str(QUICK_ADDRESSES)] if quick else []), file)
    right = {words[0]: float(words[2]) for words in map(str.split, table.splitlines()[1:-1])}
    figures = right["interrupted,returning"], right["return,returning"]
    return Outcome(min(figures) >= (GO_RULES_RIGHT if go else RULES_RIGHT),
                   "{:.3f}% of instructions, {:.3f}% of return addresses".format(*figures), table,
                   (Figure("instructions", figures[0], Better.HIGHER, NOISE),
                    Figure("return addresses", figures[1], Better.HIGHER, NOISE)))


def _sketch(arch: str, name: str) -> Outcome:
    file = _file(arch, name)
    figures = host.run(paths.tool(elf.target_of(file), "sketches"), file).strip()
    right, wrong = map(float, re.findall(r"([\d.]+)%", figures))
    return Outcome(right >= SKETCH_RIGHT and wrong < SKETCH_WRONG, figures, "",
                   (Figure("right", right, Better.HIGHER, NOISE),
                    Figure("wrong", wrong, Better.LOWER, WRONG_NOISE)))


def _sketched(arch: str, command: Sequence[str]) -> Outcome:
    return _judge(step.step(arch, command, Sampling(200, sketch=True)), HARD_EXACT)


def _judge(score: Score, least_exact: float) -> Outcome:
    ours, stock = score.ours, score.stock
    met = (100 * ours.total > CHAINS_KNOWN * (ours.total + score.unverified)
           and ours.percent(ours.exact) >= least_exact
           and ours.percent(ours.wrong) < CHAINS_WRONG and ours.exact >= stock.exact
           and (least_exact > 0 or ours.rooted >= stock.rooted))
    return Outcome(met, f"{ours.percent(ours.exact):.3f}% exact, {ours.percent(ours.wrong):.3f}% "
                   f"wrong; stock {stock.percent(stock.exact):.1f}% exact, and {score.lost} "
                   "samples lose a frame of it", score.summary(5),
                   (Figure("exact", ours.percent(ours.exact), Better.HIGHER, NOISE),
                    Figure("wrong", ours.percent(ours.wrong), Better.LOWER, WRONG_NOISE)))


def _stepped(arch: str, command: Sequence[str], every: int, cfi: bool = True) -> Outcome:
    """The differential oracle does not run 32-bit programs, so this holds them to its promise."""
    score = step.step(arch, command, Sampling(every, cfi=cfi))
    outcome = _judge(score, CHAINS_EXACT)
    return replace(outcome, met=False) if score.lost and GUESTS[arch].runs_on else outcome


def _compiler() -> Outcome:
    host.install("g++")
    return _judge(step.step("amd64", workloads.CC1PLUS, Sampling(1000), own_libraries=True),
                  CHAINS_EXACT)


def _node(arch: str) -> Outcome:
    return _judge(step.step(arch, workloads.NODE, Sampling(1000), packages=["nodejs"]), 0)


def _avx2() -> Outcome:
    return _judge(step.step("amd64", workloads.SHA512, Sampling(200), cpu="max"), CHAINS_EXACT)


def _built(arch: str, source: str, how: str, sampling: Sampling, *arguments: str,
           least_exact: float = CHAINS_EXACT) -> Outcome:
    program = workloads.build(arch, workloads.PROGRAMS / source, how)
    return _judge(step.step(arch, [str(program), *arguments], sampling), least_exact)


_recorded = cache(in_kernel.scores)


def _in_kernel(arch: str, name: str) -> Outcome:
    with host.locked(paths.BUILD / "recordings"):
        return _judge(_recorded(arch)[name], CHAINS_EXACT)


def _python(*what: str) -> Outcome:
    score = python.measure(*what)
    right, wrong = score.percent(python.Verdict.RIGHT), score.percent(python.Verdict.WRONG)
    return Outcome(score.met, str(score), score.details,
                   (Figure("right", right, Better.HIGHER, python.NOISE),
                    Figure("wrong", wrong, Better.LOWER, str(python.WRONG))))


def _differential(suite: Suite, name: str) -> Outcome:
    if program := suite.lacks(name):
        return Outcome(True, f"# SKIP needs {program}")
    tally = suite.tally(name)
    return Outcome(suite.meets_targets(name), str(tally), tally.details(5),
                   tuple(suite.figures(name)))


def _measures(quick: bool) -> Iterator[Measure]:
    for arch in disassembly.SYNTAXES:
        for name in DECODED_STATIC if arch == "armhf" else DECODED:
            yield f"decode {arch} {name}", partial(_decoder, arch, name)
    for arch in step.DEBIAN:
        for name in WITH_TABLES.get(arch, LIBRARIES):
            yield f"cfi {arch} {name}", partial(_rules, arch, name, quick)
        for name in WITH_TABLES.get(arch, LIBRARIES)[:3]:
            yield f"cfi {arch} {name} -c", partial(_rules, arch, name, quick, "-c")
        if arch in WITH_GO:
            yield f"cfi {arch} go", partial(_rules, arch, "go", quick)
    for arch in step.DEBIAN:
        for name, command in workloads.DEBIAN.items():
            yield f"step {arch} {name}", partial(_stepped, arch, command, 500 if quick else 200)
        yield f"step {arch} throw", partial(_built, arch, "throw.cc", "g++ -O2", Sampling(50),
                                            least_exact=THROW_EXACT.get(arch, HARD_EXACT))
        for compiler in ("gcc -O0", "gcc -O2"):
            yield (f"step {arch} frames {compiler}",
                   partial(_built, arch, "frames.c", f"{compiler} -fstack-check", Sampling(5),
                           least_exact=HARD_EXACT))
    for arch in WITH_CFI:
        for name in WITHOUT_CFI:
            yield f"step {arch} {name} --no-cfi", partial(_stepped, arch, workloads.DEBIAN[name],
                                                          200, cfi=False)
        yield f"step {arch} frames --no-cfi", partial(_built, arch, "frames.c",
                                                      "gcc -O2 -fstack-check",
                                                      Sampling(5, cfi=False),
                                                      least_exact=HARD_EXACT)
    for arch in WITH_SKETCHES:
        for name in LIBRARIES:
            yield f"sketch {arch} {name}", partial(_sketch, arch, name)
        for name in WITHOUT_CFI:
            yield f"step {arch} {name} --sketch", partial(_sketched, arch, workloads.DEBIAN[name])
    for arch in WITH_STOCK_CHAINS:
        yield f"step {arch} node", partial(_node, arch)
    yield "step amd64 cc1plus", _compiler
    yield "step amd64 sha512", _avx2
    yield "step amd64 rust", partial(_built, "amd64", "tree.rs", "rustc -O", Sampling(50))
    for arch in step.DEBIAN:
        for how in (*workloads.BUILDS, *workloads.MORE_BUILDS.get(arch, ())):
            yield f"build {arch} {how}", partial(_built, arch, "mixed.c", how,
                                                 Sampling(signals=200), "altstack")
    for arch in in_kernel.GUESTS:
        for name in in_kernel.NAMES:
            yield f"kernel {arch} {name}", partial(_in_kernel, arch, name)
    for what in python.MEASURES:
        yield f"interpreted {' '.join(what)}", partial(_python, *what)


def _attempt(measure: Measure) -> Outcome:
    try:
        return measure[1]()
    except host.Failure as failure:
        return Outcome(False, "did not run", str(failure))


def main() -> int:
    parser = argparse.ArgumentParser(prog="make accuracy", description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="only measures that match")
    parser.add_argument("--quick", action="store_true", help="a small seeded sample")
    args = parser.parse_args()
    known = {name: run for name, run in _measures(args.quick)
             if re.search(QUICK, name) or not args.quick}
    suite = Suite(args.only, args.quick)
    known |= {name: partial(_differential, suite, name) for name in suite.measures}
    measures = [(name, known[name]) for name in only.choose(args.only, known)]
    baseline = Baseline(BASELINE)

    writer = tap.Writer()
    pool = ThreadPoolExecutor(1 if args.quick else host.JOBS)
    try:
        for (name, _), outcome in zip(measures, pool.map(_attempt, measures)):
            prefix = f"quick {name}" if args.quick else name
            behind = baseline.check(*(replace(figure, name=f"{prefix}: {figure.name}")
                                      for figure in outcome.held))
            writer.check(outcome.met and not behind, f"{name}: {outcome.figures}",
                         "\n".join([*outcome.details.splitlines(), *behind]))
    finally:
        pool.shutdown(cancel_futures=True)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
