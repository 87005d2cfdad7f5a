# SPDX-License-Identifier: GPL-2.0
"""The measurements on the host build."""
from pathlib import Path
from typing import Iterator

from testing import workloads
from testing.unwind import paths
from testing.vm.guests import host
from testing.vm.guests.table import GUESTS

from .table import Row, limit, named_values, ratio

HERE = Path(__file__).parent
TRIES = 4000


def _tool(target: str, name: str) -> Path:
    directory = paths.BUILD / "bench"
    host.install("make", "libunwind-dev")
    with host.locked(directory):
        host.run("make", "-sC", paths.HERE, "-f", HERE / "Makefile", f"-j{host.JOBS}",
                 f"O={directory}", directory / target / name)
    return directory / target / name


def _replay(program: str) -> dict[str, float]:
    host.install("g++", "python3")
    with host.scratch() as work:
        command: list[str | Path] = ["/usr/bin/python3", workloads.PROGRAMS / "rewrite.py"]
        if program == "cc1plus":
            host.run("g++", "-E", workloads.PROGRAMS / "match.cc", "-o", work / "match.ii")
            command = [host.run("g++", "-print-prog-name=cc1plus").strip(), "-quiet",
                       "-fpreprocessed", "-O2", work / "match.ii", "-o", work / "match.s"]
        host.run(*command, env={"LD_PRELOAD": str(_tool("amd64", "replay.so")),
                                "BENCH_RESULTS": str(work / "results")})
        return named_values((work / "results").read_text())


def replay(program: str) -> Iterator[Row]:
    found = _replay(program)
    yield Row(f"{program}: samples", f"{found['samples']:,.0f} of {found['depth']:.0f} frames, "
              f"{found['exact']:.2f}% equal to libdw's")
    for peer, most in (("libdw", 1 / 10), ("unw_step", 1 / 10), ("unw_backtrace", 1)):
        yield ratio(f"{program}: a warm frame, against {peer}", found["truestack_ns"],
                    found[f"{peer}_ns"], "ns", most)
    yield limit(f"{program}: decoded from cold, 99th percentile", found["decoded_p99"],
                "instructions", 2000)
    yield Row(f"{program}: a sample from cold, mean, 99th, most",
              ", ".join(f"{found[f'cold_ns_{which}'] / 1000:.2f}"
                        for which in ("mean", "p99", "max")) + " µs")
    yield Row(f"{program}: the mean with the building of tables",
              f"{(found['cold_ns_mean'] + found['build_ns'] / found['samples']) / 1000:.2f} µs, "
              f"with {found['build_ns'] / 1e6:.1f} ms of building")
    yield Row(f"{program}: whole chains from cold", f"{found['whole']:.2f}%", "at least 99.9",
              found["whole"] >= 99.9)
    yield Row(f"{program}: tables, against their text", f"{found['table_share']:.1f}%",
              "at most 12", found["table_share"] <= 12)


def worst(target: str) -> Iterator[Row]:
    guest = GUESTS[target]
    host.install(*guest.toolchain)
    library = host.run(guest.cc, "-print-file-name=libc.so.6").strip()
    found = named_values(host.run(_tool(target, "worst"), library, str(TRIES)))
    yield limit(f"{target}: the worst sample found", found["worst_ns"] / 1000, "µs", 50)
