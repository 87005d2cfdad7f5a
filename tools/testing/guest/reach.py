# SPDX-License-Identifier: GPL-2.0
"""Check that the chains of Debian's own programs reach the start of their process."""
import argparse
import sys
from collections import Counter

from testing.runner import tap
from testing.vm.guests import cli, host, machine

from . import recording
from .recording import Recording

PROGRAMS = ("python3", "sqlite3", "perl", "xz")
LEAST_PERCENT = 99.5
FEWEST_SAMPLES = 500
ENDS_SHOWN = 8


def report(writer: tap.Writer, name: str, result: Recording) -> None:
    ends = Counter(f"{chain[-1].file}+{chain[-1].offset:#x} {chain[-1].symbol}" if chain else "-"
                   for chain in result.chains if not result.is_whole(chain))
    writer.check(result.whole_percent >= LEAST_PERCENT and len(result.chains) >= FEWEST_SAMPLES,
                 f"{name}: {result.whole_percent:.2f}% of {len(result.chains)} reach the start",
                 "\n".join(f"{count} end at {end}" for end, count in ends.most_common(ENDS_SHOWN)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/testing/guest/reach", description=__doc__)
    cli.add_machine_options(parser)
    parser.add_argument("--event", default="cpu-clock")
    parser.add_argument("--only", choices=PROGRAMS, action="append")
    args = parser.parse_args()
    args.debian_qemu |= args.event == "cpu-clock"
    programs = args.only or PROGRAMS

    writer = tap.Writer()
    with recording.share() as share:
        script = 'event=$1; shift; for name; do ./record "$event" $name $name; done'
        if machine.run(cli.chosen_machine(parser, args),
                       ["sh", "-ec", script, "sh", args.event, *programs],
                       share, sys.stderr.buffer, sys.stderr.buffer):
            raise host.Failure("perf failed in the guest")
        for program in programs:
            report(writer, program, Recording(share, program))
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
