# SPDX-License-Identifier: GPL-2.0
"""Take our chain and the stock one from the same samples of a program, and compare them."""
import argparse
import shlex
import sys
from pathlib import Path

from testing.vm.guests import cli, host

from . import guest


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tools/testing/measure/differ", description=__doc__,
        usage="%(prog)s ARCH [OPTION...] (--workload NAME | -- COMMAND...)",
        epilog="The exit status is 1 if any chain is wrong or loses a true stock frame.")
    cli.add_machine_options(parser)
    parser.set_defaults(kernel="module")
    add = parser.add_argument
    add("--workload", metavar="NAME", choices=guest.names("amd64"), help="one of: %(choices)s")
    add("--seconds", type=int, default=3, help="for which a workload runs (default: %(default)s)")
    add("--files", metavar="DIR", type=Path, help="is copied to the command's working directory")
    add("--period", metavar="NS", type=int, default=guest.PERIOD_NS, help="between samples")
    add("--faults", metavar="N", type=int, default=10, help="how many of each kind to list")
    add("--chains", action="store_true", help="show both chains of one sample for each fault")
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    args, command = parser.parse_args(words[:split]), words[split + 1:]
    if args.arch not in guest.RUNTIMES_OF:
        parser.error(f"the guests with a stock walk are {', '.join(guest.RUNTIMES_OF)}")
    if bool(command) == bool(args.workload):
        parser.error("expected either --workload NAME or -- COMMAND")
    if args.period < guest.PERIOD_NS // 50:
        parser.error(f"the shortest period is {guest.PERIOD_NS // 50}")
    if args.files and not args.files.is_dir():
        parser.error(f"'{args.files}' is not a directory")

    job = (guest.named(args.arch, args.workload, args.seconds) if args.workload
           else guest.Job(shlex.join(command), args.files and args.files.resolve()))
    tally, = guest.compare(cli.chosen_machine(parser, args), [job], args.period)
    if isinstance(tally, host.Failure):
        raise tally
    print(tally, tally.details(args.faults, args.chains), sep="\n")
    return int(tally.counts["lost"] + tally.counts["wrong"] > 0)


host.exit_with(main)
