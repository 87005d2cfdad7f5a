# SPDX-License-Identifier: GPL-2.0
"""Packages of any suite and architecture, through an apt that leaves the host's alone."""
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from graft.payload import PROJECT

from . import host

OLD = "bullseye"
STABLE = "bookworm"
SECURITY = "bookworm-security"
BACKPORTS = "bookworm-backports"
UNSTABLE = "unstable"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
KERNEL_TOOLS = ("bash", "bc", "bison", "coreutils", "dash", "diffutils", "findutils", "flex",
                "gawk", "gcc", "grep", "libc6-dev", "libdw-dev", "libelf-dev", "make", "perl",
                "sed")
UNUSED = ("./usr/share/doc", "./usr/share/man", "./usr/share/info", "./usr/share/locale")


def host_arch() -> str:
    return host.run("dpkg", "--print-architecture").strip()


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
            "Dir::Etc::SourceParts": self._state / "empty",
            "Dir::Etc::PreferencesParts": self._state / "empty",
        }
        # The host's settings, its proxy for one, stay in force. Its hooks must not run.
        (self._state / "apt.conf").write_text(
            "#clear APT::Architectures;\n#clear APT::Update;\n#clear DPkg;\n"
            + "".join(f'{name} "{value}";\n' for name, value in settings.items()))
        return host.run(program, "-c", self._state / "apt.conf", *arguments, cwd=cwd)

    def _update(self, kind: str = "deb") -> None:
        host.install("debian-archive-keyring")
        for name in ("lists/partial", "archives/partial", "empty"):
            (self._state / name).mkdir(parents=True, exist_ok=True)
        (self._state / "sources.list").write_text("".join(
            f"{kind} [signed-by={KEYRING}] {mirror(suite)} {suite} main\n"
            for suite in self.suites))
        self._apt("apt-get", "update", "--error-on=any")

    def dependencies(self, *packages: str, among: str) -> list[str]:
        """Return the packages that these would bring along and whose names match."""
        with host.locked(self._state):
            self._update()
            plan = self._apt("apt-get", "install", "--simulate", *packages)
        return re.findall(rf"^Inst ((?={among})\S+)", plan, re.M)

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

    def unpack_source(self, tree: Path, package: str) -> None:
        """Create tree from a source package, with Debian's patches applied."""
        with host.scratch() as directory, host.locked(self._state):
            self._update("deb-src")
            self._apt("apt-get", "source", "--download-only", package, cwd=directory)
            host.run("dpkg-source", "--no-copy", "-x", *directory.glob("*.dsc"), tree)


def with_tools_of(suite: str) -> list[str | Path]:
    """Return a prefix that runs a command with another suite's tools, which its kernel needs."""
    def build(root: Path) -> None:
        host.progress(f"fetching {suite}'s compiler")
        make_root(root)
        Archive(host_arch(), (suite,)).unpack(root, *KERNEL_TOOLS, closure=True)
        (root / "usr/bin/awk").symlink_to("gawk")

    host.install("bubblewrap")
    root = host.cached(host.CACHE / suite / host.digest(KERNEL_TOOLS), build)
    return ["bwrap", "--bind", root, "/", "--dev", "/dev", "--ro-bind", "/proc", "/proc",
            "--tmpfs", "/tmp", "--unsetenv", "TMPDIR",
            "--bind", host.CACHE, host.CACHE, "--ro-bind", PROJECT, PROJECT]
