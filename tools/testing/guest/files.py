# SPDX-License-Identifier: GPL-2.0
"""Check that no chain rests on another file's code, or on what a file used to hold."""
import argparse
import io
import shutil
from dataclasses import replace
from pathlib import Path

from testing.runner import tap
from testing.vm.guests import cli, host, machine
from testing.workloads import maze

SCRIPT = Path(__file__).parent / "scripts/files"


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/testing/guest/files", description=__doc__)
    cli.add_machine_options(parser)
    parser.set_defaults(icount=None, debian_qemu=True)
    parser.add_argument("--only", metavar="REGEX", default="", help="run only cases that match")
    args = parser.parse_args()
    args.install.append("btrfs-progs")
    chosen = replace(cli.chosen_machine(parser, args), modules=maze.MODULES)

    writer, output, status = tap.Writer(), io.BytesIO(), 0
    with host.scratch() as share:
        maze.add_kit(chosen.guest, share)
        shutil.copy(SCRIPT, share)
        try:
            status = machine.run(chosen, ["./files", args.only], share, output, output)
        except host.Failure as failure:
            writer.check(False, "the guest survives", str(failure))
    for result in tap.parse(output.getvalue().decode(errors="replace"), status):
        writer.add(result)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
