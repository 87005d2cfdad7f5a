#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Score user call chains against the "edge:" comments of a workload's source.

usage: perf script -F comm,ip,sym,dso | score.py SOURCE [LEAST_PERCENT [PCS]]

A chain is exact when it starts at its sample's pc, each frame's caller is one
that the source allows, and it reaches the start of the process or thread.
PCS holds the output of "perf script -G -F ip"; without it the start is not
checked. Library frames are only counted, so a wrong one can go unseen here.
Leading kernel frames are skipped. Exits 1 below LEAST_PERCENT.
"""
import re
import sys
from collections import Counter
from itertools import dropwhile, repeat
from pathlib import Path
from typing import Iterator, Sequence

Chain = tuple[str, ...]
FRAME = re.compile(r"^[ \t]+([0-9a-f]+) (\S+)(.*)", re.M)
OWN = re.compile(r"(t_\w+|main)(\..*)?$")
PROLOGUE_HELPER = re.compile(r"_(save|rest)(gpr|fpr|vr)|__x86\.get_pc_thunk")  # powerpc; i386
KERNEL_ADDRESS = re.compile(r"[89a-f]([0-9a-f]{7}|[0-9a-f]{15})$")
PAGE_OFFSET = 0xFFE  # perf prints frames as file offsets; bit 0 marks MIPS16
FEWEST_SAMPLES = 600  # of about 1,200


def read_chain(sample: str, pc: str | None) -> Chain:
    frames = FRAME.findall(sample)
    if not frames:
        return ("(empty)",)
    chain = []
    if pc and (int(pc, 16) ^ int(frames[0][0], 16)) & PAGE_OFFSET:
        chain.append("(pc missing)")
    if frames[-1][0] == "0":  # how stock powerpc ends a chain
        frames.pop()
    for _, sym, _ in dropwhile(lambda frame: KERNEL_ADDRESS.match(frame[0]), frames):
        if own := OWN.match(sym):
            chain.append(own[1])
        elif not PROLOGUE_HELPER.match(sym):
            chain.append("lib")
    # Only at the end: elsewhere it may be a vDSO that this perf could not load.
    if frames and frames[-1][2].endswith("([unknown])"):
        chain.append("(unmapped)")
    return tuple(chain)


def hops(chain: Sequence[str]) -> Iterator[tuple[str, int, str]]:
    """Yield (callee, library frames between, caller). The chain's ends are named ""."""
    callee, libs = "", 0
    for name in (*chain, ""):
        if name == "lib":
            libs += 1
        else:
            yield callee, libs, name
            callee, libs = name, 0


def main() -> int:
    paths = re.findall(r"edge:([\w ]+)", Path(sys.argv[1]).read_text())
    fewest_libs = {}  # by (callee, through a library, caller)
    for callee, libs, caller in (hop for path in paths for hop in hops(path.split())):
        if caller or libs:  # a chain may stop after a path's last "lib", or at "end"
            fewest_libs[callee, libs > 0, "" if caller == "end" else caller] = libs
        if caller:  # a sample can land in any frame
            fewest_libs["", False, caller] = 0
            if libs:
                fewest_libs["", True, caller] = 1

    samples = [s for s in re.split(r"\n\s*\n", sys.stdin.read()) if s.strip()]
    pcs = Path(sys.argv[3]).read_text().split() if len(sys.argv) > 3 else None
    total = len(samples)
    if total < FEWEST_SAMPLES or (pcs is not None and len(pcs) != total):
        print(f"only {total} samples" if pcs is None else f"only {total} chains, {len(pcs)} pcs")
        return 1
    wrong = Counter(chain for chain in map(read_chain, samples, pcs or repeat(None))
                    if any(libs < fewest_libs.get((callee, libs > 0, caller), libs + 1)
                           for callee, libs, caller in hops(chain)))
    for chain, count in wrong.most_common(3):
        print(f"  {count:6} {' <- '.join(chain)}", file=sys.stderr)
    exact = 100 * (1 - wrong.total() / total)
    print(f"{exact:.1f}% exact of {total} samples")
    return int(len(sys.argv) > 2 and exact < float(sys.argv[2]))


if __name__ == "__main__":
    sys.exit(main())
