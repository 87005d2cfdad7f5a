# SPDX-License-Identifier: GPL-2.0
"""The guest of the everyday benchmark: its packages, its files, and one boot for many parts."""
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from testing import workloads
from testing.measure import symbols
from testing.vm.guests import host, machine, root
from testing.vm.guests.machine import Machine
from testing.vm.guests.table import GUESTS
from testing.workloads.runtimes import generated, table

HERE = Path(__file__).parent
LOADS = workloads.PROGRAMS / "everyday"
SCRIPTS = ("common.sh", "first", "program", "system", "spawn")
PACKAGES = ("apache2-utils", "clang-14", "gcc", "iproute2", "libc6-dev", "make",
            "mariadb-server-core", "nginx", "nodejs", "postgresql-15", table.JRE,
            *symbols.PACKAGES)
DEPTH = 40
DEEP = table.Build('$CC -O2 -fno-omit-frame-pointer -I"$SRC" deep.c -o deep',
                   files={"deep.c": generated.deep_calls(DEPTH)})
MACHINE = Machine(replace(GUESTS["amd64"], memory="4G"), "module", packages=PACKAGES, timeout=7200,
                  parameters=("rcupdate.rcu_cpu_stall_suppress=1",))


def _run(chosen: Machine, share: Path, script: str) -> None:
    if machine.run(chosen, ["bash", "-ec", script], share, sys.stderr.buffer, sys.stderr.buffer):
        raise host.Failure("the everyday benchmark failed in the guest")


def _cluster() -> Path:
    def build(file: Path) -> None:
        host.progress("making a database for pgbench")
        with host.scratch() as share:
            shutil.copy(LOADS / "postgresql.sh", share)
            _run(replace(MACHINE, icount=None), share,
                 "cd /tmp; . /share/postgresql.sh; make_cluster /share/tar &>log || ! cat log")
            shutil.move(share / "tar", file)

    key = host.digest(LOADS / "postgresql.sh", root.disk(MACHINE.guest, PACKAGES).name)
    return host.cached(host.CACHE / "programs" / "amd64" / f"{key}.tar", build)


def _fill(files: Path) -> None:
    shutil.copytree(LOADS, files)
    for build in (table.JAVAC, table.LONG, DEEP):
        shutil.copytree(build.directory("amd64"), files, dirs_exist_ok=True)
    for name in ("mixed.c", "nest.c", "words.py", "runtimes/deadline.h", "runtimes/known.js",
                 "runtimes/switch.c"):
        shutil.copy(workloads.PROGRAMS / name, files)
    (files / "accounts.sql").write_text(generated.transactions(1500))


def files() -> symbols.Files:
    return symbols.Files(root.disk(MACHINE.guest, PACKAGES), {"/files": DEEP.directory("amd64")})


def run(chosen: Machine, share: Path, jobs: Sequence[Sequence[str]]) -> list[Path]:
    """Run scripts of this directory with their arguments, and return where their results are."""
    _fill(share / "files")
    for name in SCRIPTS:
        shutil.copy(HERE / name, share)
    if any("postgresql" in job for job in jobs):
        shutil.copy(_cluster(), share / "postgresql.tar")
    _run(chosen, share, "\n".join(
        f"mkdir {number}; " + shlex.join([f"/share/{script}", f"/share/{number}", *arguments])
        for number, (script, *arguments) in enumerate(jobs)))
    return [share / str(number) for number in range(len(jobs))]
