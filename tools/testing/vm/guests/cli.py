# SPDX-License-Identifier: GPL-2.0
"""Run a command as root in a QEMU guest, installing and building what is missing."""
import argparse
import re
import sys
from dataclasses import replace
from pathlib import Path

from . import host, machine, models
from .distribution import SERIES
from .kernel import OTHER_SOURCES
from .machine import Machine
from .table import GUESTS, VARIANTS

EPILOG = f"""The exit status is the command's; {machine.TimedOut.status} after a time-out;
{host.FAILURE_STATUS} if the guest could not be built or its kernel warned or crashed."""


def _directory(name: str) -> Path:
    if not Path(name).is_dir():
        raise argparse.ArgumentTypeError(f"'{name}' is not a directory")
    return Path(name).resolve()


def _option(text: str) -> str:
    if not re.fullmatch(r"CONFIG_\w+=.+", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form CONFIG_NAME=value")
    return text


def add_kernel_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("arch", metavar="ARCH", choices=GUESTS, help=", ".join(GUESTS))
    add("--variant", choices=VARIANTS, help="another configuration of the in-tree kernel")
    add("--config", metavar="CONFIG_NAME=VALUE", type=_option, action="append", default=[],
        help="change an option of the in-tree kernel")


def add_machine_options(parser: argparse.ArgumentParser) -> None:
    add_kernel_options(parser)
    add = parser.add_argument
    add("--kernel", choices=machine.KINDS, default=Machine.kernel,
        help="intree (the default): our call chains and PMU driver built in; stock: neither; "
        "module: Debian's kernel, or a --variant, with /opt/truestack.ko loaded; "
        "debian: Debian's kernel alone")
    add("--series", choices=SERIES, default=Machine.series,
        help="which of Debian's kernels, or of its sources (default: %(default)s)")
    add("--cpu", metavar="MODEL", help="as for QEMU's -cpu, or " + ", ".join(models.CPUS))
    add("--acpi", action="store_true",
        help="arm64: boot by UEFI and ACPI. The in-tree kernel is then --variant acpi")
    add("--smp", metavar="N", default=Machine.smp, help="as for QEMU's -smp")
    add("--timeout", metavar="SECONDS", type=float, default=Machine.timeout,
        help="for the boot and the command, not the build (default: %(default)s)")
    add("--icount", metavar="SHIFT", type=int, default=Machine.icount,
        help="an instruction takes 2**SHIFT ns (default: %(default)s)")
    add("--no-icount", dest="icount", action="store_const", const=None,
        help="faster, but interrupts come only between blocks")
    add("--parallel", action="store_true",
        help="run the CPUs at the same time, in a newer QEMU with no icount or counter models")
    add("--append", metavar="PARAMETER", action="append", default=[],
        help="a kernel boot parameter")
    add("--install", metavar="PACKAGE", action="append", default=[],
        help="a further Debian package for the guest")
    add("--qemu", metavar="ARGUMENT", action="append", default=[],
        help="a further argument for QEMU, as in --qemu=-s")
    add("--debian-qemu", action="store_true",
        help="do not build QEMU with our counter models. Only arm64 then has counters")
    add("--counter-models", action="store_true",
        help="use QEMU with our counter models for Debian's kernel too")


def chosen_machine(parser: argparse.ArgumentParser, args: argparse.Namespace) -> Machine:
    chosen = Machine(GUESTS[args.arch], kernel=args.kernel, cpu=args.cpu, smp=args.smp,
                     icount=args.icount, timeout=args.timeout, parameters=tuple(args.append),
                     variant=args.variant, options=tuple(args.config), series=args.series,
                     packages=tuple(args.install), qemu_arguments=tuple(args.qemu),
                     debian_qemu=args.debian_qemu, acpi=args.acpi, parallel=args.parallel,
                     counter_models=args.counter_models)
    if chosen.packages and not chosen.guest.has_debian:
        parser.error(f"Debian has no packages for {args.arch}")
    if chosen.on_debian_kernel and (chosen.variant or chosen.options):
        parser.error("--variant and --config do not apply to Debian's kernel")
    if not chosen.on_debian_kernel and chosen.series not in (Machine.series, *OTHER_SOURCES):
        parser.error(f"--series {chosen.series} needs --kernel module or --kernel debian")
    if chosen.acpi and (args.arch != "arm64" or chosen.variant not in (None, "acpi")):
        parser.error("--acpi is for arm64, and for no other --variant than acpi")
    if chosen.acpi and not chosen.on_debian_kernel:
        return replace(chosen, variant="acpi")
    return chosen


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="tools/testing/vm/run", usage="%(prog)s ARCH [OPTION...] -- COMMAND...",
        description=__doc__, epilog=EPILOG)
    add_machine_options(parser)
    parser.add_argument("--share", metavar="DIR", type=_directory,
                        help="the guest's writable /share and working directory")
    parser.add_argument("--console", action="store_true",
                        help="copy the kernel's console to standard error")
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    args, command = parser.parse_args(words[:split]), words[split + 1:]
    if not command:
        parser.error("expected -- COMMAND")
    if args.console:
        args.append.insert(0, "loglevel=7")
    return machine.run(chosen_machine(parser, args), command, args.share, sys.stdout.buffer,
                       sys.stderr.buffer, sys.stderr.buffer if args.console else None)


if __name__ == "__main__":
    host.exit_with(main)
