# SPDX-License-Identifier: GPL-2.0
"""Packages of any suite and architecture, through an apt that leaves the host's alone."""
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import host

STABLE = "bookworm"
SECURITY = "bookworm-security"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
UNUSED = ("./usr/share/doc", "./usr/share/man", "./usr/share/info", "./usr/share/locale")


def mirror(suite: str) -> str:
    """Return the address from which the host takes Debian's archive."""
    label = "Debian-Security" if suite == SECURITY else "Debian"
    query = ("apt-get", "indextargets", "--format", "$(REPO_URI)", f"Label: {label}")
    if not (found := host.run(*query).split()):
        raise host.Failure(f"apt knows no source for {suite}: add one, and run apt-get update")
    return found[0]


def extract(package: Path, root: Path) -> None:
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as deb:
        tar = subprocess.run(["tar", "-x", "-C", root, "--keep-directory-symlink",
                              *(f"--exclude={name}" for name in UNUSED)], stdin=deb.stdout)
    if deb.returncode or tar.returncode:
        raise host.Failure(f"cannot unpack {package}")


def make_root(root: Path) -> None:
    """Create an empty file system tree with a merged /usr."""
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    for name in ("dev", "etc", "opt", "proc", "root", "run", "sys", "tmp", "var/tmp"):
        (root / name).mkdir(parents=True)


@dataclass(frozen=True)
class Archive:
    arch: str
    suites: tuple[str, ...] = (STABLE,)

    @property
    def _state(self) -> Path:
        return host.CACHE / "debian" / "+".join((self.arch, *self.suites))

    def _apt(self, program: str, *arguments: str, cwd: Path | None = None) -> str:
        settings = {
            "APT::Architecture": self.arch, "APT::Architectures": self.arch,
            "APT::Install-Recommends": "false", "APT::Sandbox::User": "root",
            "Acquire::Languages": "none", "Acquire::Retries": "3", "Debug::NoLocking": "true",
            "Dir::State": self._state, "Dir::State::status": "/dev/null",
            "Dir::Cache": self._state, "Dir::Etc::SourceList": self._state / "sources.list",
            "Dir::Etc::SourceParts": "-", "Dir::Etc::PreferencesParts": "-",
        }
        # The host's settings, its proxy for one, stay in force. Its hooks must not run.
        (self._state / "apt.conf").write_text(
            "#clear APT::Architectures;\n#clear APT::Update;\n#clear DPkg;\n"
            + "".join(f'{name} "{value}";\n' for name, value in settings.items()))
        return host.run(program, "-c", self._state / "apt.conf", *arguments, cwd=cwd)

    def _update(self) -> None:
        host.install("debian-archive-keyring")
        for name in ("lists", "archives"):
            (self._state / name / "partial").mkdir(parents=True, exist_ok=True)
        (self._state / "sources.list").write_text("".join(
            f"deb [signed-by={KEYRING}] {mirror(suite)} {suite} main\n" for suite in self.suites))
        self._apt("apt-get", "update", "--error-on=any")

    def dependencies(self, package: str) -> list[str]:
        with host.locked(self._state):
            self._update()
            listing = self._apt("apt-cache", "depends", "--important", package)
        return [line.split()[1] for line in listing.splitlines() if "Depends:" in line]

    def download(self, directory: Path, *packages: str, closure: bool = False) -> list[Path]:
        """Fetch packages, with all that they depend on if asked, into a new directory."""
        (directory / "partial").mkdir(parents=True)
        with host.locked(self._state):
            self._update()
            if closure:
                self._apt("apt-get", "install", "-y", "--download-only",
                          "-o", f"Dir::Cache::Archives={directory}", *packages)
            else:
                self._apt("apt-get", "download", *packages, cwd=directory)
        return sorted(directory.glob("*.deb"))

    def unpack(self, root: Path, *packages: str, closure: bool = False) -> None:
        """Put the files of packages under root. None of their scripts is run."""
        with host.scratch() as directory:
            for package in self.download(directory, *packages, closure=closure):
                extract(package, root)
