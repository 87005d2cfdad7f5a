# SPDX-License-Identifier: GPL-2.0
"""A workload's known call graph, and whether a chain fits it."""
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Sequence

# The name of generated code that no perf map names
ANONYMOUS = "[anonymous]"
# The caller of those functions that nothing in a graph calls
START = "[start]"
# Frames that may stand for any function of the workload
INTERPRETED = re.compile(r"^Interpreter$|InterpreterEntryTrampoline|InterpreterEnterAt")
# A function's own name, amid what a compiler or a perf map adds, but not in a wrapper's name
KNOWN = re.compile(r"(?<!Cfunc_)(?<!-)known_[a-z]++(?!\.func)")


@dataclass(frozen=True)
class Graph:
    """Some of a program's functions, which are never inlined and make no tail calls.

    The text has a clause "caller > callee callee..." for each caller, with semicolons between.
    Functions that it does not name may come anywhere.
    """

    text: str = ""

    @cached_property
    def _callees(self) -> dict[str, set[str]]:
        clauses = (clause.split(">") for clause in self.text.split(";") if clause)
        callees: dict[str, set[str]] = {}
        for caller, names in clauses:
            callees.setdefault(caller.strip(), set()).update(names.split())
        called = (names - {caller} for caller, names in callees.items())
        return callees | {START: set(callees).difference(*called)}

    @cached_property
    def _functions(self) -> set[str]:
        return set(self._callees).union(*self._callees.values())

    def _leads(self, caller: str, callee: str, hidden: int) -> bool:
        """Whether calls lead from caller to callee through at most so many other functions."""
        callees = self._callees.get(caller, ())
        return callee in callees or (
            hidden > 0 and any(self._leads(other, callee, hidden - 1) for other in callees))

    def misfit(self, names: Sequence[str], whole: bool) -> int | None:
        """Return the index of the last function whose caller is wrong or missing, if any.

        The names are a chain's, innermost first. A whole chain must hold every caller.
        """
        callee, at, hidden = None, 0, 0
        for index, name in enumerate(names):
            function = known[0] if (known := KNOWN.search(name)) else name
            if function in self._functions:
                if callee and not self._leads(function, callee, hidden):
                    return at
                callee, at, hidden = function, index, 0
            elif INTERPRETED.search(name) or name == ANONYMOUS:
                hidden += 1
        return at if whole and callee and not self._leads(START, callee, hidden) else None
