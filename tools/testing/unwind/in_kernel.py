# SPDX-License-Identifier: GPL-2.0
"""The kernel's own chains, from a guest, against libdw's unwinding of the same samples."""
import shlex
import shutil
from pathlib import Path

from testing import workloads
from testing.vm.guests import host

from . import paths
from .scores import Score

# libdw cannot unwind MIPS.
GUESTS = ("amd64", "arm64", "ppc64el")
INSTALLED = ("python", "perl", "sqlite", "xz", "bash", "awk")
NAMES = (*INSTALLED, "go")
MAX_DEPTH = 1024


def _record(arch: str, share: Path) -> None:
    shutil.copy(workloads.build(arch, paths.HERE / "kernel/record.c", "gcc -O2 -Wall -Werror"),
                share / "record")
    shutil.copy(workloads.build_go(arch, workloads.PROGRAMS / "sort.go"), share / "sort")
    commands = {name: workloads.DEBIAN[name] for name in INSTALLED} | {"go": ["./sort"]}
    (share / "root").mkdir()
    script = "\n".join([
        f"echo {MAX_DEPTH} >/proc/sys/kernel/perf_event_max_stack",
        *(f"./record {name} {shlex.join(command)} >>mapped" for name, command in commands.items()),
        "sort -u mapped | xargs cp --parents -t root"])
    host.run(host.VM / "run", arch, "--debian-qemu", "--share", share, "--", "sh", "-ec", script)


def scores(arch: str) -> dict[str, Score]:
    """Run all the programs in one boot. The recordings stay in the cache until the next."""
    share = paths.BUILD / "recordings" / arch
    shutil.rmtree(share, ignore_errors=True)
    share.mkdir(parents=True)
    _record(arch, share)
    return {name: Score(host.run(paths.tool(arch, "replay"), share / name, share / "root"))
            for name in NAMES}
