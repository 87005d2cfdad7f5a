# SPDX-License-Identifier: GPL-2.0
"""Build the package from a fresh clone, then install, use and remove it in an amd64 guest."""
import io
import shutil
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
SCRIPT = """
dpkg -i truestack-dkms_*.deb
for name; do ./record cpu-clock $name $name; done
dpkg --purge truestack-dkms
./record cpu-clock sqlite3 removed
{ dkms status; find /usr/src /usr/lib/modules* /var/lib/dkms /sys/module -name 'truestack*'; } >left
"""


def _disk_with_dkms(kernel: DebianKernel) -> Path:
    """Unlike the other roots this one is properly installed, so that dpkg works in it."""
    packages = (*root.PACKAGES, "dkms", "tiny-initramfs", kernel.headers.name)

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


def _package_from_clone(work: Path) -> Path:
    """The repository is made here, so that edits not yet committed are tested too."""
    origin, clone = work / "origin.git", work / "a clone"
    host.run("git", "init", "--bare", origin)
    git = ("git", f"--git-dir={origin}", "--work-tree=.", "-c", "user.name=test",
           "-c", "user.email=test@invalid")
    host.run(*git, "add", "--all", cwd=PROJECT)
    host.run(*git, "commit", "--message=Snapshot", cwd=PROJECT)
    host.run("git", "clone", origin.as_uri(), clone)
    host.run("make", "-C", clone, "deb")
    return next((clone / "dist").glob("*.deb"))


def _check_in_guest(writer: tap.Writer, package: Path) -> None:
    # The compiler runs in the guest, and is several times faster without icount.
    chosen = Machine(GUEST, "debian", smp="2", icount=None, timeout=3600,
                     disk=_disk_with_dkms(DebianKernel(GUEST, Machine.series)))
    with recording.share() as share:
        shutil.copy(package, share)
        log = io.BytesIO()
        status = machine.run(chosen, ["sh", "-ec", SCRIPT, "sh", *reach.PROGRAMS], share, log, log)
        writer.check(status == 0, "the package installs and is removed",
                     log.getvalue().decode(errors="replace"))
        if status:
            return
        for program in reach.PROGRAMS:
            reach.report(writer, program, Recording(share, program))
        stock = Recording(share, "removed")
        # The loader has frame pointers, and its share of the samples varies without icount.
        stock.chains = [chain for chain in stock.chains if not chain or "/ld-" not in chain[0].file]
        writer.check(bool(stock.chains) and stock.whole_percent <= STOCK_PERCENT_AT_MOST,
                     f"the stock chains are back: {stock.whole_percent:.2f}% reach the start")
        left = (share / "left").read_text()
        writer.check(not left, "nothing is left behind", left)


def main() -> int:
    host.install("git", "lintian", "make")
    writer = tap.Writer()
    with host.scratch() as work:
        package = _package_from_clone(work)
        tags = host.run("lintian", "--allow-root", "--fail-on=none", package)
        writer.check(not tags, "lintian has nothing to say", tags)
        _check_in_guest(writer, package)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
