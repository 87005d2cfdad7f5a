# SPDX-License-Identifier: GPL-2.0
"""Run checkpatch, shellcheck, flake8 and mypy on some files, or on the whole project.

The layers of the unwinder are checked whenever a file of the kernel's is.
sparse and W=1 need a kernel tree: tools/testing/vm/compile runs them.
"""
import argparse
import re
from functools import partial
from pathlib import Path
from typing import Callable, Iterable, Sequence

from graft.payload import PROJECT
from testing.vm.guests import host, kernel

from . import layers, tap

NOT_SOURCE = (".git", "build", "dist")
# These ask for helpers that user space lacks, or for the kernel's memory model.
KERNEL_ONLY_RULES = ("ARRAY_SIZE", "MEMORY_BARRIER", "PREFER_DEFINED_ATTRIBUTE_MACRO",
                     "SSCANF_TO_KSTRTO", "STRCPY", "STRNCPY", "VOLATILE")


def _project_files(paths: Iterable[Path]) -> list[Path]:
    found = [file.relative_to(PROJECT) for path in paths
             for file in (path, *path.rglob("*")) if file.is_file()]
    return sorted(file for file in found if file.parts[0] not in NOT_SOURCE)


def _is_script(file: Path, interpreter: str) -> bool:
    with open(PROJECT / file, "rb") as text:
        return bool(re.match(rf"#!.*\b{interpreter}\b".encode(), text.readline()))


def _checkpatch(file: Path) -> None:
    """It is slow, so a file that has passed is remembered."""
    def check(stamp: Path) -> None:
        # With no repository in sight it does not look for one in the Linux source either.
        host.run(source / "scripts/checkpatch.pl", f"--root={source}", *options, "--file", file,
                 cwd=PROJECT, env={"GIT_DIR": "none"})
        stamp.touch()

    source = kernel.source()
    options = ["--ignore", ",".join(KERNEL_ONLY_RULES)] if file.parts[0] == "tools" else []
    key = host.digest(str(file), options, PROJECT / file, PROJECT / ".checkpatch.conf",
                      source / "scripts/checkpatch.pl")
    host.cached(host.CACHE / "checkpatch" / key, check)


def _mypy(files: Sequence[Path]) -> None:
    host.run("/usr/bin/mypy", "--cache-dir", host.CACHE / "mypy" / host.digest(str(PROJECT)),
             *files, cwd=PROJECT)


def _layers() -> None:
    if found := layers.complaints(PROJECT):
        raise host.Failure("\n".join(["the layers are broken:", *found]))


def _checks(files: Sequence[Path]) -> dict[str, Callable[[], object]]:
    shell = [file for file in files if file.suffix in (".sh", ".bash")
             or file.name == "dkms.conf" or _is_script(file, "(ba)?sh")]
    python = [file for file in files if file.suffix == ".py" or _is_script(file, "python3")]
    typed = [file for file in python if not file.name.startswith("test_")]
    checks: dict[str, Callable[[], object]] = {
        f"checkpatch {file}": partial(_checkpatch, file)
        for file in files if file.suffix in (".c", ".h", ".S", ".cc") or file.name == "Kconfig"}
    if any(file.parts[0] in ("arch", "drivers") for file in files):
        checks["layers"] = _layers
    if shell:
        checks["shellcheck"] = partial(host.run, "shellcheck", "-x", *shell, cwd=PROJECT)
    if python:
        checks["flake8"] = partial(host.run, "/usr/bin/flake8", *python, cwd=PROJECT)
    if typed:
        checks["mypy"] = partial(_mypy, typed)
    return checks


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/testing/lint", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[PROJECT], metavar="PATH")
    paths = parser.parse_args().paths
    for path in paths:
        if not (path.exists() and path.resolve().is_relative_to(PROJECT)):
            parser.error(f"{path} is not a file or directory of the project")
    host.install("flake8", "mypy", "perl", "shellcheck")

    complaints: dict[str, list[str]] = {}
    for name, check in _checks(_project_files(path.resolve() for path in paths)).items():
        found = complaints.setdefault(name.split()[0], [])
        try:
            check()
        except host.Failure as failure:
            found.append(str(failure).partition("\n")[2] or str(failure))
    writer = tap.Writer()
    for linter, found in complaints.items():
        writer.check(not found, linter, "\n".join(found))
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
