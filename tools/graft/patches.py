# SPDX-License-Identifier: GPL-2.0
"""Write the graft as a series for git am. series/order has the subjects, and what goes in each."""
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Iterator

from . import hookfile, payload, tree
from .hookfile import GraftError, Hook
from .payload import Payload

HERE = Path(__file__).with_name("series")
# A series needs no manifest.
LEFT_OUT = "manifest.hook"
CODE = r"(?:(?!#).*\n)*"
GUARDED = re.compile(rf"^#ifdef CONFIG_TRUESTACK\n({CODE})(?:#else\n{CODE})?#endif\n", re.M)


@dataclass
class Patch:
    message: str
    patterns: list[str]
    unconditional: bool  # it mends stock code, whatever our options
    files: dict[str, Path] = field(default_factory=dict)
    hooks: list[Hook] = field(default_factory=list)


def _read_order() -> Iterator[Patch]:
    for section in re.split(r"^== ", (HERE / "order").read_text(), flags=re.M)[1:]:
        subject, contents, body = section.split("\n", 2)
        kind, *patterns = contents.split()
        yield Patch(f"{subject}\n{body}", patterns, kind == "mends")


def _divide(whole: Payload) -> list[Patch]:
    """Each file and hook goes into the first patch that names it."""
    series = list(_read_order())

    def patch_for(name: str) -> Patch:
        for patch in series:
            if any(fnmatch(name, pattern) for pattern in patch.patterns):
                return patch
        raise GraftError(f"{HERE / 'order'} has no patch for {name}")

    for path, file in whole.files.items():
        patch_for(path).files[path] = file
    for hook in whole.hooks:
        if (name := hook.origin.partition(":")[0]) != LEFT_OUT:
            patch_for(name).hooks.append(hook)
    return series


def _git(directory: Path, *arguments: str | Path, environment: dict[str, str] = {}) -> str:
    done = subprocess.run(["git", "-C", directory, *arguments], env=os.environ | environment,
                          stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode:
        raise GraftError(f"git failed:\n{done.stderr.rstrip()}")
    return done.stdout


def _environment(linux: Path) -> dict[str, str]:
    """The author is whoever git knows in the tree. Its other settings must not shape the series."""
    ident = _git(linux, "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
    name, email = re.split(" <|> ", ident)[:2]
    return {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull,
            **{f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER")
               for part, value in (("NAME", name), ("EMAIL", email))}}


def _put(file: Path, data: bytes, like: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
    shutil.copymode(like, file)


def _put_hooked(linux: Path, work: Path, paths: set[str], done: list[Patch]) -> None:
    """Write some of Linux's files as they are after these patches."""
    hooks = sorted((hook for patch in done for hook in patch.hooks),
                   key=lambda hook: hook.origin.partition(":")[0])
    places = tree.places_of(linux, hooks)
    mended = tree.places_of(linux, (hook for patch in done if patch.unconditional
                                    for hook in patch.hooks))
    for path in paths:
        lines = hookfile.insert(tree.stock_lines(linux / path), places.get(path, []), marked=False)
        text = "".join(f"{line}\n" for line in lines)
        if path in mended:
            text = GUARDED.sub(r"\1", text)
        _put(work / path, text.encode(tree.ENCODING), linux / path)


def write(linux: Path, directory: Path) -> int:
    """Write the series for a tree, which is only read. Return the number of patches."""
    tree.check_is_linux(linux)
    whole = payload.load(HERE)
    whole.files |= payload.files_in("Documentation")
    series = _divide(whole)
    hooked = set(tree.places_of(linux, (hook for patch in series for hook in patch.hooks)))
    environment = _environment(linux)
    if any(directory.glob("*.patch")):
        raise GraftError(f"{directory} has patches already: remove them, or set PATCHES=dir")

    with tempfile.TemporaryDirectory() as name:
        work = Path(name)

        def commit(message: str) -> None:
            _git(work, "add", "--all", "--force", environment=environment)
            _git(work, "commit", "--message", message, environment=environment)

        _git(work, "init", environment=environment)
        _put_hooked(linux, work, hooked, [])
        commit("Linux")
        series = [patch for patch in series if patch.files or tree.places_of(linux, patch.hooks)]
        for count, patch in enumerate(series, 1):
            for path, file in patch.files.items():
                _put(work / path, file.read_bytes(), file)
            _put_hooked(linux, work, set(tree.places_of(linux, patch.hooks)), series[:count])
            commit(patch.message)
        _git(work, "format-patch", "--zero-commit", "--no-signature", f"-{len(series)}",
             "--output-directory", directory.resolve(), environment=environment)
    return len(series)
