# SPDX-License-Identifier: GPL-2.0
"""Bring a Linux tree to the grafted or the stock state.

Every change is worked out before the first is made, so a tree that does not
fit stays as it was. Files are replaced by rename, and only if their content
differs: make sees no false change, and hard links to other trees stay intact.
"""
import hashlib
import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Iterable

from . import hookfile
from .hookfile import GraftError, Hook, Insertion
from .payload import Payload

MANIFEST = ".truestack-graft"
ENCODING = "latin-1"  # maps every byte to itself


@dataclass
class Manifest:
    """What the last graft did to a tree."""

    copied: dict[str, str] = field(default_factory=dict)  # path: digest
    hooked: list[str] = field(default_factory=list)


@dataclass
class Content:
    data: bytes
    mode: int = 0o644


Changes = dict[str, Content | None]  # None removes the file


class PartlyChanged(Exception):
    """The tree is between two states. The same command can take it the rest of the way."""


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def check_is_linux(tree: Path) -> None:
    if not all((tree / name).is_file() for name in ("Kbuild", "kernel/events/core.c")):
        raise GraftError(f"{tree} is not a Linux source tree")


def _read_manifest(tree: Path, likely: Payload) -> Manifest:
    """A tree that has lost its manifest is taken to hold whatever it has of the likely payload."""
    check_is_linux(tree)
    try:
        return Manifest(**json.loads((tree / MANIFEST).read_text()))
    except FileNotFoundError:
        return Manifest({path: _digest(file.read_bytes()) for path, file in likely.files.items()},
                        [place.path for hook in likely.hooks for place in hook.alternatives])
    except (ValueError, TypeError) as error:
        raise GraftError(f"{tree / MANIFEST} is damaged: {error}") from error


def stock_lines(file: Path) -> list[str]:
    """Return a file's lines, without ours."""
    text = file.read_bytes().decode(ENCODING).removesuffix("\n")
    return hookfile.strip(text + "\n").split("\n")[:-1]


def _place(tree: Path, hook: Hook) -> tuple[int, Insertion] | None:
    for insertion in hook.alternatives:
        file = tree / insertion.path
        if file.is_file() and (index := insertion.locate(stock_lines(file))) is not None:
            return index, insertion
    return None


def _applies(tree: Path, hook: Hook) -> bool:
    if not hook.condition:
        return True
    path, pattern = hook.condition
    return (tree / path).is_file() and any(map(pattern.search, stock_lines(tree / path)))


def places_of(tree: Path, hooks: Iterable[Hook]) -> dict[str, list[tuple[int, Insertion]]]:
    places = defaultdict(list)
    misfits = []
    for hook in hooks:
        if not _applies(tree, hook):
            continue
        if place := _place(tree, hook):
            places[place[1].path].append(place)
        elif not hook.optional:
            misfits.append(f"\n  no place in {hook.alternatives[0].path} for {hook.origin}")
    if misfits:
        raise GraftError(f"this is not a kernel that the graft fits:{''.join(misfits)}")
    return places


def _edited(file: Path, placed: Iterable[tuple[int, Insertion]]) -> Content:
    ending = "\n" if file.read_bytes().endswith(b"\n") else ""
    text = "\n".join(hookfile.insert(stock_lines(file), placed)) + ending
    return Content(text.encode(ENCODING), file.stat().st_mode)


def _check_unedited(tree: Path, copies: Changes, old: Manifest) -> None:
    """Refuse to replace or remove a file whose content did not come from us."""
    for path, new in copies.items():
        ours = (old.copied.get(path), new and _digest(new.data))
        if (tree / path).exists() and _digest((tree / path).read_bytes()) not in ours:
            raise GraftError(f"{tree / path} has content that would be lost: move it away")


def _prune(tree: Path, file: Path) -> None:
    with suppress(OSError):
        for directory in file.relative_to(tree).parents[:-1]:
            (tree / directory).rmdir()


def _commit(tree: Path, changes: Changes) -> None:
    """Make the changes in their order, once all the new content is on the disk."""
    staged, changed = {}, False
    try:
        for path, new in changes.items():
            file = tree / path
            if new and not (file.exists() and file.read_bytes() == new.data):
                staged[file] = file.with_name(file.name + ".truestack-new")
                file.parent.mkdir(parents=True, exist_ok=True)
                staged[file].write_bytes(new.data)
                staged[file].chmod(new.mode)
        for path, new in changes.items():
            file = tree / path
            if file in staged:
                staged[file].replace(file)
                changed = True
            elif not new and file.exists():
                file.unlink()
                changed = True
                _prune(tree, file)
    except (OSError, KeyboardInterrupt) as error:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()
            _prune(tree, temporary)
        if changed:
            raise PartlyChanged(str(error) or "interrupted") from error
        raise


def _bring(tree: Path, old: Manifest, payload: Payload) -> None:
    copies = {path: Content(file.read_bytes(), file.stat().st_mode)
              for path, file in payload.files.items()}
    changes: Changes = {path: copies.get(path) for path in (*old.copied, *copies)}
    _check_unedited(tree, changes, old)

    places = places_of(tree, payload.hooks)
    for path in (*old.hooked, *places):
        if (tree / path).exists():
            changes[path] = _edited(tree / path, places.get(path, []))

    new = Manifest({path: _digest(copy.data) for path, copy in copies.items()}, sorted(places))
    record = Content(json.dumps(asdict(new), indent=1).encode())
    # It comes last, so that it still names all that a failure has left.
    changes[MANIFEST] = record if new != Manifest() else None
    _commit(tree, changes)


def graft(tree: Path, payload: Payload) -> None:
    """Make the tree hold exactly this payload, whatever an earlier graft put there."""
    _bring(tree, _read_manifest(tree, payload), payload)


def ungraft(tree: Path, likely: Payload) -> None:
    _bring(tree, _read_manifest(tree, likely), Payload({}, []))
