# SPDX-License-Identifier: GPL-2.0
"""Build the packages from a fresh clone, then install, use and remove them in an amd64 guest."""
import io
import shutil
from functools import partial
from pathlib import Path

from graft.payload import PROJECT
from testing.runner import tap
from testing.vm.guests import debian, host, machine, root
from testing.vm.guests.distribution import SERIES, DebianKernel
from testing.vm.guests.machine import Machine
from testing.vm.guests.table import GUESTS

from . import reach, recording
from .recording import Recording

GUEST = GUESTS["amd64"]
STOCK_PERCENT_AT_MOST = 1
PREVIOUS_RELEASE = "8dcf945"  # 0.1.0


def _disk_with_dkms(kernel: DebianKernel) -> Path:
    """Unlike the other roots this one is properly installed, so that dpkg works in it."""
    packages = (*root.PACKAGES, "dkms", "rpm", "tiny-initramfs", kernel.headers.name)

    def build(image: Path) -> None:
        host.install("mmdebstrap", "uidmap")
        host.progress("installing Debian with DKMS")
        sources = [f"deb {debian.mirror(suite)} {suite} main"
                   for suite in SERIES[kernel.series].suites]
        with host.scratch() as work:
            host.run("mmdebstrap", "--variant=essential", f"--include={','.join(packages)}",
                     debian.STABLE, work / "root.tar", *sources)
            (work / "tree").mkdir()
            host.run("tar", "-xf", work / "root.tar", "-C", work / "tree", "--exclude=./dev/*")
            root.make_disk(work / "tree", image)

    return host.cached(host.CACHE / "roots/dkms" / f"{host.digest(packages)}.ext2", build, keep=1)


def _build_previous(kernel: DebianKernel, result: Path) -> None:
    """Write the previous release's package, and its module for the kernel."""
    host.progress("building the previous release")
    result.mkdir()
    with host.scratch() as work:
        host.run("git", "archive", f"--output={work}/source.tar", PREVIOUS_RELEASE, cwd=PROJECT)
        host.run("tar", "-xf", "source.tar", cwd=work)
        host.run("make", f"-j{host.JOBS}", "deb", "module", f"KDIR={kernel.headers}", cwd=work)
        shutil.copy(next(work.glob("dist/*.deb")), result / "old.deb")
        shutil.copy(work / "truestack.ko", result / "old.ko")


def _packages_from_clone(work: Path) -> tuple[Path, Path]:
    """The repository is made here, so that edits not yet committed are tested too."""
    origin, clone = work / "origin.git", work / "a clone"
    host.run("git", "init", "--bare", origin)
    git = ("git", f"--git-dir={origin}", "--work-tree=.", "-c", "user.name=test",
           "-c", "user.email=test@invalid")
    host.run(*git, "add", "--all", cwd=PROJECT)
    host.run(*git, "commit", "--message=Snapshot", cwd=PROJECT)
    host.run("git", "clone", origin.as_uri(), clone)
    host.run("make", "-C", clone, "deb", "rpm")
    return next(clone.glob("dist/*.deb")), next(clone.glob("dist/*.rpm"))


def _check_recordings(writer: tap.Writer, share: Path) -> None:
    for program in reach.PROGRAMS:
        reach.report(writer, program, Recording(share, program))
    stock = Recording(share, "removed")
    # The loader has frame pointers, and its share of the samples varies without icount.
    stock.chains = [chain for chain in stock.chains if not chain or "/ld-" not in chain[0].file]
    writer.check(bool(stock.chains) and stock.whole_percent <= STOCK_PERCENT_AT_MOST,
                 f"the stock chains are back: {stock.whole_percent:.2f}% reach the start")


def _check_in_guest(writer: tap.Writer, deb: Path, rpm: Path) -> None:
    kernel = DebianKernel(GUEST, Machine.series)
    # The compiler runs in the guest, and is several times faster without icount.
    chosen = Machine(GUEST, "debian", icount=None, timeout=3600, disk=_disk_with_dkms(kernel))
    previous = host.cached(host.CACHE / "releases" / f"{PREVIOUS_RELEASE}-{kernel.headers.name}",
                           partial(_build_previous, kernel))
    with recording.share() as share:
        for directory in (recording.SCRIPTS, previous):
            shutil.copytree(directory, share, dirs_exist_ok=True)
        shutil.copy(deb, share / "new.deb")
        shutil.copy(rpm, share / "new.rpm")
        version = host.run("dpkg-deb", "--field", deb, "Version").strip()
        log = io.BytesIO()
        status = machine.run(chosen, ["./package", version, *reach.PROGRAMS], share, log, log)
        for result in tap.parse(log.getvalue().decode(errors="replace"), status):
            writer.add(result)
        _check_recordings(writer, share)


def main() -> int:
    host.install("git", "lintian", "make")
    writer = tap.Writer()
    with host.scratch() as work:
        deb, rpm = _packages_from_clone(work)
        tags = host.run("lintian", "--allow-root", "--fail-on=none", deb)
        writer.check(not tags, "lintian has nothing to say", tags)
        _check_in_guest(writer, deb, rpm)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
