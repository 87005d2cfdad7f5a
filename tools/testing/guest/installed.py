# SPDX-License-Identifier: GPL-2.0
"""An amd64 guest in which packages can be installed, and the project's packages for it."""
import io
import shutil
from pathlib import Path

from graft.payload import PROJECT
from testing.runner import tap
from testing.vm.guests import debian, host, machine, root
from testing.vm.guests.distribution import SERIES, DebianKernel
from testing.vm.guests.machine import Machine
from testing.vm.guests.table import GUESTS

from . import recording

KERNEL = DebianKernel(GUESTS["amd64"], Machine.series)
# What the package depends on or recommends, what install.md names, and what the tests profile
PACKAGES = (*root.PACKAGES, "bpftrace", "dkms", "libdevel-nytprof-perl", "mokutil",
            "openjdk-17-jdk-headless", "rpm", "tiny-initramfs")


def disk() -> Path:
    """Unlike the other roots this one is properly installed, so that dpkg works in it."""
    packages = (*PACKAGES, KERNEL.headers.name)

    def build(image: Path) -> None:
        host.install("mmdebstrap", "uidmap")
        host.progress("installing Debian with DKMS")
        sources = [f"deb {debian.mirror(suite)} {suite} main"
                   for suite in SERIES[KERNEL.series].suites]
        with host.scratch() as work:
            host.run("mmdebstrap", "--variant=essential", f"--include={','.join(packages)}",
                     debian.STABLE, work / "root.tar", *sources)
            (work / "tree").mkdir()
            host.run("tar", "-xf", work / "root.tar", "-C", work / "tree", "--exclude=./dev/*")
            root.make_disk(work / "tree", image)

    return host.cached(host.CACHE / "roots/installed" / f"{host.digest(packages)}.ext2", build,
                       keep=1)


def guest() -> Machine:
    """A compiler or a JVM runs in it, and is several times faster without icount."""
    return Machine(KERNEL.guest, "debian", icount=None, timeout=3600, disk=disk())


def build_packages(work: Path, *kinds: str) -> dict[str, Path]:
    """Build from a fresh clone of a repository made here, which has uncommitted edits too."""
    host.install("git", "make")
    origin, clone = work / "origin.git", work / "a clone"
    host.run("git", "init", "--bare", origin)
    git = ("git", f"--git-dir={origin}", "--work-tree=.", "-c", "user.name=test",
           "-c", "user.email=test@invalid")
    host.run(*git, "add", "--all", cwd=PROJECT)
    host.run(*git, "commit", "--message=Snapshot", cwd=PROJECT)
    host.run("git", "clone", origin.as_uri(), clone)
    host.run("make", "-C", clone, *kinds)
    return {kind: next(clone.glob(f"dist/*.{kind}")) for kind in kinds}


def fill(share: Path, packages: dict[str, Path]) -> None:
    """Give a guest the scripts, the packages, and the module that DKMS would compile."""
    shutil.copytree(recording.SCRIPTS, share, dirs_exist_ok=True)
    shutil.copy(KERNEL.module(), share / "new.ko")
    for kind, package in packages.items():
        shutil.copy(package, share / f"new.{kind}")


def run_script(writer: tap.Writer, chosen: Machine, command: list[str], share: Path) -> None:
    """Pass on the results of a script that prints TAP."""
    log = io.BytesIO()
    status = machine.run(chosen, command, share, log, log)
    for result in tap.parse(log.getvalue().decode(errors="replace"), status):
        writer.add(result)
