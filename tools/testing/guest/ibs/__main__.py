# SPDX-License-Identifier: GPL-2.0
"""Check the chains of samples whose ip is earlier than their other registers, on amd64."""
import shutil
import sys
from pathlib import Path

from testing.vm.guests import host, machine
from testing.vm.guests.distribution import DebianKernel
from testing.vm.guests.kernel import SERIES
from testing.vm.guests.machine import Machine
from testing.vm.guests.table import GUESTS
from testing.workloads import maze

HERE = Path(__file__).parent
# The early ip is in a function that has returned, and whose frame has another size.
SCRIPT = """. ./tap.sh
tar -xf kit.tar -C /tmp paths1 && insmod mock_ibs.ko && cd /sys/module/mock_ibs/parameters || exit
chains_are_exact() {
    before=$(cat changed) && echo "$1" >exact &&
        /tmp/paths1 run sh 'echo $SITE >ip' open judge && [ "$(cat changed)" -gt "$before" ]
}
check "an early ip that is marked as exact" chains_are_exact Y
check "an early ip that is not marked" chains_are_exact N
echo "1..$number"
"""


def main() -> int:
    guest = GUESTS["amd64"]
    host.install("make", "libelf1", *guest.toolchain)
    with host.scratch() as share:
        for file in (HERE / "Kbuild", HERE / "mock_ibs.c", HERE.parent / "scripts/tap.sh"):
            shutil.copy(file, share)
        host.run("make", "-sC", DebianKernel(guest, SERIES).headers, f"M={share}",
                 "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules")
        maze.add_kit(guest, share)
        return machine.run(Machine(guest, "module", icount=None), ["sh", "-c", SCRIPT], share,
                           sys.stdout.buffer, sys.stderr.buffer)


if __name__ == "__main__":
    host.exit_with(main)
