# SPDX-License-Identifier: GPL-2.0
"""Profile Debian's sqlite3 in a guest, with the stock call chains and with ours."""
import argparse
import sys
from collections import Counter
from itertools import zip_longest
from pathlib import Path

from graft.payload import PROJECT
from testing.vm.guests import host, machine
from testing.vm.guests.machine import Machine
from testing.vm.guests.table import GUESTS

from . import recording
from .recording import UNKNOWN, Recording

FLAME_GRAPH_PACKAGE = "libdevel-nytprof-perl"
FLAME_GRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
COLUMN = 44
SCRIPT = """
switch=/sys/module/truestack/parameters/enable
echo N >$switch; ./record "$1" sqlite3 stock
echo Y >$switch; ./record "$1" sqlite3 truestack
"""


def _hottest_function(result: Recording) -> str:
    leaves = Counter(chain[0].label for chain in result.chains
                     if chain and chain[0].symbol != UNKNOWN)
    if not leaves:
        raise host.Failure("perf recorded no call chain")
    return leaves.most_common(1)[0][0]


def _commonest_chain(result: Recording, function: str) -> tuple[str, ...]:
    chains = Counter(tuple(frame.label for frame in chain) for chain in result.chains
                     if chain and chain[0].label == function)
    return chains.most_common(1)[0][0] if chains else ("(no chain)",)


def _compare(stock: Recording, ours: Recording) -> None:
    function = _hottest_function(ours)
    print(f"\nThe commonest call chain of {function}, the hottest function:\n")
    rows = [("STOCK", "TRUESTACK"),
            *zip_longest(*(_commonest_chain(result, function) for result in (stock, ours)),
                         fillvalue=""),
            ("", ""),
            tuple(f"{result.whole_percent:.1f}% of {len(result.chains)} chains are whole"
                  for result in (stock, ours))]
    for left, right in rows:
        print(f"  {left:{COLUMN}}{right}".rstrip())
    print("\nA whole chain reaches the program's start. [Names] stand for stripped functions.")


def _flame_graph(result: Recording, title: str, svg: Path) -> None:
    stacks = Counter(";".join(frame.label for frame in reversed(chain)) or "[no chain]"
                     for chain in result.chains)
    folded = svg.with_suffix(".folded")
    folded.write_text("".join(f"{stack} {count}\n" for stack, count in sorted(stacks.items())))
    svg.write_text(host.run("perl", FLAME_GRAPH, "--hash", "--minwidth=1", f"--title={title}",
                            folded))
    print(f"Flame graph: {svg}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="make demo", description=__doc__)
    parser.add_argument("arch", metavar="ARCH",
                        choices=[name for name, guest in GUESTS.items() if guest.has_debian])
    arch = parser.parse_args().arch
    kernel, event = ("module", "cpu-clock") if arch == "amd64" else ("intree", "cycles")
    chosen = Machine(GUESTS[arch], kernel)
    host.install(FLAME_GRAPH_PACKAGE)
    machine.prepare(chosen)

    host.progress(f"booting {arch} ({kernel}) to run: perf record -g -e {event}:u sqlite3")
    with recording.share() as share:
        if machine.run(chosen, ["sh", "-ec", SCRIPT, "sh", event], share, sys.stderr.buffer,
                       sys.stderr.buffer):
            raise host.Failure("perf failed in the guest")
        results = {name: Recording(share, name) for name in ("stock", "truestack")}
    _compare(*results.values())
    output = PROJECT / "build/demo" / arch
    output.mkdir(parents=True, exist_ok=True)
    for name, result in results.items():
        _flame_graph(result, f"sqlite3 on {arch}: {name} call chains", output / f"{name}.svg")
    return 0


if __name__ == "__main__":
    host.exit_with(main)
