# SPDX-License-Identifier: GPL-2.0
"""The kernel stack that a walk can take, by the compiler's call graph."""
import re
from collections import defaultdict
from typing import Iterator

from testing.vm.guests import host, strict
from testing.vm.guests.kernel import Kernel
from testing.vm.guests.table import GUESTS

from .table import Row, limit

NODE = re.compile(r'^node: \{ title: "([^"]+)" label: ".*\\n(\d+) bytes', re.M)
EDGE = re.compile(r'^edge: \{ sourcename: "([^"]+)" targetname: "([^"]+)"', re.M)
INDIRECT = "__indirect_call"
# For each kind of chain: what reads code, and what else is called through a pointer
CALLBACKS = {"user": ("read_user", "undo_return_probe|is_outermost|raises_sp"),
             "kernel": ("read_text", "read_stack|ts_arch_kernel_return|is_outermost|raises_sp")}


def _deepest(graph: str, kind: str) -> int:
    frames = {name: int(size) for name, size in NODE.findall(graph)}
    callees: defaultdict[str, set[str]] = defaultdict(set)
    for caller, callee in EDGE.findall(graph):
        callees[caller].add(callee)
    readers, others = ({name for name in frames if re.search(rf"\b({pattern})$", name)}
                       for pattern in CALLBACKS[kind])
    callees[INDIRECT] = readers | others
    callees["ts_code_fill"] = callees["ts_code_fill"] - {INDIRECT} | readers

    def below(path: tuple[str, ...]) -> int:
        return frames.get(path[-1], 0) + max(
            (below((*path, callee)) for callee in callees[path[-1]] if callee not in path),
            default=0)

    return below((f"truestack_callchain_{kind}",))


def stack(arch: str) -> Iterator[Row]:
    kernel = Kernel(GUESTS[arch])
    with host.locked(kernel.directory):
        # ccache would not keep the graphs.
        objects = strict.compile_ours(kernel, "KCFLAGS=-fcallgraph-info=su", "CCACHE_DISABLE=1")
        graph = "".join(file.read_text() for file in objects.rglob("*.ci"))
    for kind in CALLBACKS:
        yield limit(f"{arch}: stack for a {kind} chain", _deepest(graph, kind), "bytes", 1024)
