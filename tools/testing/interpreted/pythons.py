# SPDX-License-Identifier: GPL-2.0
"""The builds of CPython that the guests run, and the directory that they share."""
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from testing import command
from testing.guest import recording
from testing.vm.guests import debian, host
from testing.vm.guests.table import Guest

PROGRAMS = Path(__file__).with_name("guest")
OWN = "debian"
EMBEDDED = "embedded"
HELP = (f"{OWN}: the guest's own; {EMBEDDED}: a program with its libpython; 3.13 and so on: from "
        "Debian unstable; or the absolute path of an installation's bin/python")


@contextmanager
def share(guest: Guest) -> Iterator[Path]:
    """Provide a directory with the command, and all that is in guest/."""
    host.install(*guest.toolchain)
    with host.scratch() as directory:
        shutil.copytree(PROGRAMS, directory, dirs_exist_ok=True)
        shutil.copy(recording.SCRIPTS / "tap.sh", directory)
        shutil.copy(command.build(guest.name), directory)
        yield directory


def _unpacked(guest: Guest, suite: str, package: str) -> Path:
    def unpack(root: Path) -> None:
        host.progress(f"fetching {package} of {suite}")
        debian.make_root(root)
        debian.Archive(guest.name, (suite,)).unpack(root, package, closure=suite != debian.STABLE)

    return host.cached(host.CACHE / "pythons" / f"{guest.name}-{suite}-{package}", unpack)


def _bring(tree: Path, to: Path) -> None:
    if subprocess.run(["cp", "-alT", tree, to], stderr=subprocess.DEVNULL).returncode:
        host.run("cp", "-aT", "--remove-destination", tree, to)


def _embed(guest: Guest, directory: Path) -> str:
    root = _unpacked(guest, debian.STABLE, "libpython3.11")
    library = shutil.copy(next(root.rglob("libpython3.11.so.1.0")), directory)
    host.run(guest.cc, "-O2", "-fno-pie", "-no-pie", PROGRAMS / "embed.c", library,
             "-Wl,-rpath,/share,--allow-shlib-undefined", "-o", directory / EMBEDDED)
    return f"./{EMBEDDED}"


def provide(guest: Guest, name: str, directory: Path) -> list[str]:
    """Put a build into the shared directory. Return the command that runs it in the guest."""
    if name == OWN:
        return ["python3"]
    if name == EMBEDDED:
        return [_embed(guest, directory)]
    tree = f"tree-{host.digest(name)}"
    if name.startswith("/"):
        _bring(Path(name).parents[1], directory / tree)
        return [f"/share/{tree}/bin/{Path(name).name}"]
    root = _unpacked(guest, debian.UNSTABLE, f"python{name}")
    _bring(root, directory / tree)
    libraries = root / "usr/lib" / guest.triple
    inside = f"/share/{tree}/{libraries.relative_to(root)}"
    return [f"{inside}/{next(libraries.glob('ld-linux-*')).name}", "--library-path", inside,
            f"/share/{tree}/usr/bin/python{name}"]


def provide_unknown(guest: Guest, directory: Path) -> None:
    """Write python-3.99, which is Debian's but for the number in Py_Version."""
    program = _unpacked(guest, debian.STABLE, "python3.11-minimal") / "usr/bin/python3.11"
    listing = host.run("readelf", "-W", "--dyn-syms", "--segments", program)
    address = int(re.findall(r": (\w+) .* Py_Version$", listing, re.M)[0], 16)
    start, offset = max((int(start, 16), int(offset, 16))
                        for offset, start in re.findall(r"LOAD +(\w+) (\w+)", listing)
                        if int(start, 16) <= address)
    with open(shutil.copy(program, directory / "python-3.99"), "r+b") as copy:
        copy.seek(address - start + offset + 2)
        copy.write(bytes([99]))
