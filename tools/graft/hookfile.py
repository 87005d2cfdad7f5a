# SPDX-License-Identifier: GPL-2.0
"""Parse hook files, and insert and remove their lines. docs/hooks.md has the format."""
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Sequence

MARKED = re.compile(r"^(/\*|#) truestack: begin.*\n(.*\n)*?(/\*|#) truestack: end.*\n", re.M)
C_SUFFIXES = (".c", ".h")


class GraftError(Exception):
    """The graft cannot be done. The message is for the user."""


def _definition(lines: Sequence[str], rest: range) -> range | None:
    """Return the lines of the C definition that starts there, or None for a mere declaration."""
    opening = next((n for n in rest if re.search("[{;]", lines[n])), None)
    if opening is None or "{" not in lines[opening]:
        return None
    if lines[opening].count("{") == lines[opening].count("}"):
        return range(rest.start, opening + 1)
    return next((range(rest.start, n + 1) for n in rest if lines[n].startswith("}")), None)


@dataclass
class Insertion:
    """Lines for one place in one file."""

    path: str
    within: list[re.Pattern[str]] = field(default_factory=list)
    side: str = ""
    anchor: re.Pattern[str] | None = None
    text: list[str] = field(default_factory=list)

    def locate(self, lines: Sequence[str]) -> int | None:
        """Return the index to insert at, or None if the file has no such place."""
        def matches(pattern: re.Pattern[str]) -> list[int]:
            return [n for n in scope if pattern.search(lines[n])]

        scope = range(len(lines))
        for depth, pattern in enumerate(self.within):
            scopes = [range(start, scope.stop) for start in matches(pattern)]
            if depth == 0 and self.path.endswith(C_SUFFIXES):
                scopes = [body for rest in scopes if (body := _definition(lines, rest))]
            if not scopes:
                return None
            scope = scopes[0]
        if self.anchor is None:
            return len(lines)
        found = matches(self.anchor)
        if not found or (len(found) > 1 and not self.within):
            return None
        return found[0] + (self.side == "after")


@dataclass
class Hook:
    """One change to the kernel, with an alternative for each shape that its place has had."""

    origin: str
    alternatives: list[Insertion]
    optional: bool = False
    condition: tuple[str, re.Pattern[str]] | None = None  # a file, and what must be in it


def _parse_line(hooks: list[Hook], line: str, origin: str) -> None:
    word, _, rest = line.partition(" ")
    if word == "file" and rest:
        hooks.append(Hook(origin, [Insertion(rest)]))
        return
    if not hooks:
        raise GraftError(f"{origin}: expected 'file PATH'")
    insertion = hooks[-1].alternatives[-1]
    if line.startswith("+"):
        insertion.text.append(line[1:])
    elif word == "or" and rest:
        hooks[-1].alternatives.append(Insertion(rest))
    elif line == "optional":
        hooks[-1].optional = True
    elif word == "within" and rest:
        insertion.within.append(re.compile(rest))
    elif word in ("before", "after") and rest and not insertion.side:
        insertion.side, insertion.anchor = word, re.compile(rest)
    elif line == "end" and not insertion.side:
        insertion.side = line
    else:
        raise GraftError(f"{origin}: unexpected '{line}'")


def parse(path: Path) -> list[Hook]:
    hooks: list[Hook] = []
    condition = None
    for number, line in enumerate(path.read_text().splitlines(), 1):
        try:
            if words := re.fullmatch(r"when (\S+) (.+)", line):
                condition = words[1], re.compile(words[2])
            elif line and not line.startswith("#"):
                _parse_line(hooks, line, f"{path.name}:{number}")
                hooks[-1].condition = condition
        except re.error as error:
            raise GraftError(f"{path.name}:{number}: {error}") from error
    for hook in hooks:
        if not all(insertion.side and insertion.text for insertion in hook.alternatives):
            raise GraftError(f"{hook.origin}: a hook needs a place and at least one '+' line")
    return hooks


def _marked(insertion: Insertion, continued: bool) -> list[str]:
    comment = "/* {} */" if insertion.path.endswith((*C_SUFFIXES, ".S")) else "# {}"
    if continued:
        comment += " \\"
    return [comment.format("truestack: begin"), *insertion.text, comment.format("truestack: end")]


def insert(lines: Sequence[str], placed: Iterable[tuple[int, Insertion]],
           marked: bool = True) -> list[str]:
    """Return the lines with each insertion at its index."""
    result = list(lines)
    for index, insertion in reversed(sorted(placed, key=lambda pair: pair[0])):
        continued = index > 0 and lines[index - 1].endswith("\\")
        result[index:index] = _marked(insertion, continued) if marked else insertion.text
    return result


def strip(text: str) -> str:
    """Undo insert()."""
    return MARKED.sub("", text)
