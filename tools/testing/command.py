# SPDX-License-Identifier: GPL-2.0
"""The truestack command, built from this checkout for the host or for a guest."""
from functools import cache
from pathlib import Path

from graft.payload import PROJECT
from testing.unwind import paths
from testing.vm.guests import debian, host
from testing.vm.guests.table import GUESTS, Guest

LIBRARIES = ("libdw-dev", "libelf-dev")


def _libraries(guest: Guest) -> Path:
    """Return a directory with a guest's libdw and libelf. Their headers are the host's."""
    def unpack(root: Path) -> None:
        debian.make_root(root)
        debian.Archive(guest.name).unpack(root, *LIBRARIES, "libdw1", "libelf1")

    return host.cached(host.CACHE / "elfutils" / guest.name, unpack) / "usr/lib" / guest.triple


@cache
def build(arch: str | None = None) -> Path:
    """For another architecture it has only that one's scanner."""
    guest = GUESTS[arch or debian.host_arch()]
    host.install("make", *LIBRARIES, *guest.toolchain)
    variables = []
    if guest.name != debian.host_arch():
        variables = [f"DECODERS={guest.name}", "CPPFLAGS=-idirafter /usr/include",
                     f"LDFLAGS=-L{_libraries(guest)} -Wl,--allow-shlib-undefined"]
    directory = paths.BUILD.with_name("command") / guest.name
    with host.locked(directory):
        host.run("make", "-sC", PROJECT / "tools/truestack", f"-j{host.JOBS}", f"O={directory}",
                 f"CC={guest.cc}", *variables)
    return directory / "truestack"
