# SPDX-License-Identifier: GPL-2.0
"""Cross-compile one of our kselftest suites, run it in a guest, and print one TAP stream."""
import argparse
import io
import re
import shlex
import shutil
import sys
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Iterator, Sequence

from graft.payload import PROJECT
from testing.runner import tap

from . import cli, host, kernel, machine
from .machine import Machine
from .table import Guest

SELFTESTS = Path("tools/testing/selftests")
BUILDS_KEPT = 4
END_OF_PROGRAM = "truestack-exit-status"


def _lay_out(tree: Path, linux: Path) -> None:
    """Make enough of a grafted Linux tree for lib.mk: our suites among links to Linux."""
    shutil.copytree(PROJECT / SELFTESTS, tree / SELFTESTS)
    for level in (Path(), Path("tools"), SELFTESTS.parent, SELFTESTS):
        for entry in (linux / level).iterdir():
            if not (tree / level / entry.name).exists():
                (tree / level / entry.name).symlink_to(entry)


def build(suite: str, guest: Guest, cflags: str, series: str = kernel.SERIES) -> Path:
    """Return a directory with the installed suite, and the names of its programs in "list"."""
    ldflags = "" if guest.has_debian else "-static"

    def install(result: Path) -> None:
        host.install("ccache", "make", "rsync", *guest.toolchain)
        host.progress(f"building the {suite} selftests for {guest.name} {cflags}")
        with host.scratch() as tree:
            _lay_out(tree, kernel.source(series))
            make = ("make", "-s", "-C", str(tree / SELFTESTS / suite), f"ARCH={guest.arch}",
                    f"CROSS_COMPILE={guest.triple}-", f"CC=ccache {guest.cc}",
                    f"USERCFLAGS={cflags}", f"USERLDFLAGS={ldflags}")
            ccache = {"CCACHE_DIR": str(host.CACHE / "ccache"), "CCACHE_BASEDIR": str(tree)}
            sys.stderr.write(host.run(*make, f"-j{host.JOBS}", f"INSTALL_PATH={result}", "install",
                                      env=ccache))
            (result / "list").write_text(host.run(*make, "COLLECTION=", "emit_tests"))

    sources = sorted(file for file in (PROJECT / SELFTESTS).rglob("*") if file.is_file())
    key = host.digest([str(file.relative_to(PROJECT)) for file in sources], *sources)
    builds = host.CACHE / "selftests" / f"{suite}-{guest.name}-{host.digest(cflags, series)}"
    return host.cached(builds / key, install, keep=BUILDS_KEPT)


def _boot(chosen: Machine, command: Sequence[str], share: Path) -> tuple[str, int | host.Failure]:
    output = io.BytesIO()
    status: int | host.Failure
    try:
        status = machine.run(chosen, command, share, output, output)
    except host.Failure as failure:
        status = failure
    return output.getvalue().decode(errors="replace"), status


def _run(chosen: Machine, programs: Sequence[str],
         share: Path) -> Iterator[tuple[str, int | host.Failure]]:
    """Yield each program's output and status, as far as the guest gets."""
    if not chosen.guest.has_debian:  # so no shell
        yield from (_boot(chosen, [f"./{program}"], share) for program in programs)
        return
    script = "; ".join(f"./{shlex.quote(program)} 2>&1; echo {END_OF_PROGRAM} $?"
                       for program in programs)
    output, status = _boot(chosen, ["sh", "-c", script], share)
    *finished, rest = re.split(rf"{END_OF_PROGRAM} (\d+)\n", output)
    yield from zip(finished[::2], map(int, finished[1::2]))
    if status:
        yield rest, status


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/testing/vm/selftest", description=__doc__)
    parser.add_argument("suite",
                        choices=sorted(path.name for path in (PROJECT / SELFTESTS).iterdir()))
    cli.add_machine_options(parser)
    parser.add_argument("--cflags", default="", help="as in --cflags=-mabi=n32")
    parser.add_argument("--only", metavar="GLOB", action="append", help="run only these programs")
    args = parser.parse_args()
    chosen = cli.chosen_machine(parser, args)

    series = kernel.SERIES if chosen.on_debian_kernel else chosen.series
    built = build(args.suite, chosen.guest, args.cflags, series)
    programs = [name for name in re.findall(r"^:(.+)$", (built / "list").read_text(), re.M)
                if any(fnmatch(name, pattern) for pattern in args.only or ["*"])]
    if not programs:
        raise host.Failure("no program to run")
    writer = tap.Writer()
    with host.scratch() as share:
        shutil.copytree(built, share, dirs_exist_ok=True)
        for program, (output, status) in zip((*programs, "guest"), _run(chosen, programs, share)):
            if isinstance(status, host.Failure):
                writer.check(False, f"{program}: the guest survives", f"{output}\n{status}")
                continue
            for result in tap.parse(output, status):
                writer.add(replace(result, name=f"{program}: {result.name}"))
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
