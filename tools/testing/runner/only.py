# SPDX-License-Identifier: GPL-2.0
"""The ONLY= of the make targets."""
import re
from typing import Iterable

from testing.vm.guests import host


def choose(pattern: str, names: Iterable[str]) -> list[str]:
    """Return the names in which a regular expression is found. Fail if there is none."""
    try:
        wanted = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise host.Failure(f"ONLY={pattern} is not a regular expression: {error}") from None
    known = list(names)
    if not (chosen := [name for name in known if wanted.search(name)]):
        raise host.Failure("\n  ".join([f"ONLY={pattern} matches none of these:", *known]))
    return chosen
