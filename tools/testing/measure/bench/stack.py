# SPDX-License-Identifier: GPL-2.0
"""The kernel stack that a walk can take, by the compiler's call graph."""
import re
from collections import defaultdict
from functools import cache
from typing import Iterator

from testing.vm.guests import host, strict
from testing.vm.guests.kernel import Kernel
from testing.vm.guests.table import GUESTS

from .table import Row, limit

NODE = re.compile(r'^node: \{ title: "([^"]+)" label: ".*\\n(\d+) bytes', re.M)
EDGE = re.compile(r'^edge: \{ sourcename: "([^"]+)" targetname: "([^"]+)"', re.M)
# What a function calls through a pointer. The kernel's own stack has other readers.
READERS = {"user": {"find": "find_mapping", "code": "ts_read_user_code",
                    "word": "ts_read_user_word", "return": "undo_return_probe"},
           "kernel": {"find": "find_text", "code": "read_text",
                      "word": "read_stack", "return": "ts_arch_kernel_return"}}
POINTERS = {
    "ts_region|ts_find_region": "{find}", "read_line": "{code}", "ts_read_slot": "{word}",
    "ts_frame_accept|ts_frame_caller": "{return}", "ts_code_fill": "read_line",
    "ts_scan|ts_scan_idiom": r"match_\w+", "may_scan|ask_scan|ts_ask": "ts_may_scan|wish",
    "ts_ask_table": "wish", "meets_known_rule|explore|end_block": "recall",
    "make_rule": r"is_yet_to_be_saved|pops_arguments_\w+|unwinds_exception",
}


def _deepest(graph: str, kind: str) -> list[tuple[str, int]]:
    """The functions on the deepest path, with their frames."""
    frames = {name: int(size) for name, size in NODE.findall(graph)}
    callees: defaultdict[str, set[str]] = defaultdict(set)
    for caller, callee in EDGE.findall(graph):
        callees[caller].add(callee)

    def named(pattern: str) -> set[str]:
        return {name for name in frames if re.search(rf"(^|:)({pattern})(\.|$)", name)}

    for callers, targets in POINTERS.items():
        for caller in named(callers):
            callees[caller] |= named(targets.format(**READERS[kind]))

    @cache
    def below(name: str) -> list[tuple[str, int]]:
        return [(name.rpartition(":")[2], frames.get(name, 0)),
                *max(map(below, callees[name]), key=_bytes, default=[])]

    return below(f"truestack_callchain_{kind}")


def _bytes(path: list[tuple[str, int]]) -> int:
    return sum(size for _, size in path)


def stack(arch: str) -> Iterator[Row]:
    kernel = Kernel(GUESTS[arch])
    with host.locked(kernel.directory):
        # ccache would not keep the graphs.
        objects = strict.compile_ours(kernel, "KCFLAGS=-fcallgraph-info=su", "CCACHE_DISABLE=1")
        graph = "".join(file.read_text() for file in objects.rglob("*.ci"))
    for kind in READERS:
        path = _deepest(graph, kind)
        yield limit(f"{arch}: stack for a {kind} chain", _bytes(path), "bytes", 1024)
        yield Row(f"{arch}: its path", ", ".join(f"{name} {size}" for name, size in path if size))
