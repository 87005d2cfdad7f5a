# SPDX-License-Identifier: GPL-2.0
"""The host: its cache, its packages, and running its programs."""
import fcntl
import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator, Mapping, NoReturn

from graft.hookfile import GraftError
from graft.payload import PROJECT

VM = PROJECT / "tools/testing/vm"
CACHE = Path(os.environ.get("TRUESTACK_CACHE")
             or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "truestack")
             ).resolve()
JOBS = len(os.sched_getaffinity(0))
FAILURE_STATUS = 125

# What a calling make exports. ARCH in particular means something else to Kbuild.
_MAKE_VARIABLES = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "ARCH", "O", "V")


class Failure(Exception):
    """Something other than the user's command failed. The message is for the user."""

    status = FAILURE_STATUS


def progress(message: str) -> None:
    print(f"truestack: {message}", file=sys.stderr, flush=True)


def environment(**more: str) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _MAKE_VARIABLES}
    return inherited | {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin", "LC_ALL": "C.UTF-8"} | more


def run(*command: str | Path, cwd: Path | None = None, env: Mapping[str, str] = {}) -> str:
    """Run a command and return its output, both streams together. A failure shows it."""
    done = subprocess.run(command, cwd=cwd, env=environment(**env), stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    if done.returncode:
        raise Failure(f"{shlex.join(map(str, command))} failed:\n{done.stdout.rstrip()}")
    return done.stdout


def quoted(path: Path) -> str:
    """Return a path as the value of one of QEMU's suboptions."""
    return str(path).replace(",", ",,")


def digest(*parts: object) -> str:
    """Return a short name for some inputs. A Path stands for its content."""
    state = hashlib.sha256()
    for part in parts:
        data = part.read_bytes() if isinstance(part, Path) else repr(part).encode()
        state.update(hashlib.sha256(data).digest())
    return state.hexdigest()[:16]


@contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Create a directory of the cache, and keep other processes and threads out of it."""
    directory.mkdir(parents=True, exist_ok=True)
    with open(directory / "lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress(f"waiting for another build in {directory}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def scratch() -> Iterator[Path]:
    """Provide a temporary directory."""
    with tempfile.TemporaryDirectory(prefix="truestack-") as name:
        yield Path(name)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def cached(path: Path, build: Callable[[Path], object], keep: int | None = None) -> Path:
    """Return a file or directory of the cache, having build() create it if it is missing.

    It appears whole or not at all. With keep, only so many of its directory's
    entries stay: those used last.
    """
    if not path.exists():
        with locked(path.parent):
            if not path.exists():
                partial = path.with_name(path.name + ".partial")
                _remove(partial)
                build(partial)
                partial.rename(path)
                os.utime(path)
            entries = [entry for entry in path.parent.iterdir() if entry.name != "lock"]
            for entry in sorted(entries, key=os.path.getmtime)[:-keep] if keep else ():
                _remove(entry)
    if keep:
        os.utime(path)
    return path


def installed_versions(*packages: str) -> dict[str, str]:
    listing = subprocess.run(
        ["dpkg-query", "-Wf", "${db:Status-Status} ${Package} ${Version}\n", *packages],
        capture_output=True, text=True).stdout
    return {words[1]: words[2] for words in map(str.split, listing.splitlines())
            if words[0] == "installed"}


def install(*packages: str) -> None:
    """Install those of some Debian packages that the host lacks."""
    if not shutil.which("dpkg-query"):
        raise Failure("the guests and tests need a Debian 12 host")
    if not (missing := sorted(set(packages) - set(installed_versions(*packages)))):
        return
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=600"]
    if os.geteuid():
        apt.insert(0, "sudo")
    with locked(CACHE / "apt"):
        progress(f"installing {' '.join(missing)}")
        try:
            # One unreachable source fails the update, and need not stop the installation.
            subprocess.run([*apt, "-qq", "update"], stdout=sys.stderr)
            run(*apt, "install", "-y", "--no-install-recommends", *missing)
        except (Failure, FileNotFoundError) as error:
            raise Failure(f"{error}\nAs root, run: apt-get install {' '.join(missing)}") from error


def exit_with(main: Callable[[], int]) -> NoReturn:
    """Run a program's main function, turning failures and signals into messages and statuses."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except (Failure, GraftError, OSError) as error:
        progress(str(error))
        sys.exit(error.status if isinstance(error, Failure) else FAILURE_STATUS)
