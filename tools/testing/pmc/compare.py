# SPDX-License-Identifier: GPL-2.0
"""Take the same measurements under the stock PMU driver and ours, and compare them."""
import argparse
import io
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from testing.runner import tap
from testing.vm.guests import cli, host, machine, selftest
from testing.vm.guests.machine import Machine

HERE = Path(__file__).parent
MILLIONS = 500  # enough to make the start of the process count for under 0.05%
PERIOD = 1000003

# The stock driver has no table for these, and runs them as if they were a 24K.
WITHOUT_STOCK_TABLE = ("5KEf",)

WITH_IBS = ("EPYC-Genoa",)

# Events that only the stock driver opens, by class. docs/pmu.md names them.
ONLY_STOCK = {
    "K8": {"node-loads", "node-load-misses"},  # counted by the northbridge
    # Gaps in the stock table, which it takes for event 0 with an empty mask
    "P4": {"ref-cycles", "stalled-cycles-backend", "stalled-cycles-frontend"},
}

TERMINAL = HERE.parent / "guest/scripts/terminal.py"

Facts = dict[str, str]


def boot(chosen: Machine, command: Sequence[str], share: Path) -> str:
    """Return a command's standard output."""
    output, errors = io.BytesIO(), io.BytesIO()
    if machine.run(chosen, command, share, output, errors):
        raise host.Failure(f"{command[0]} failed with --kernel {chosen.kernel}:\n"
                           + errors.getvalue().decode(errors="replace"))
    return output.getvalue().decode(errors="replace")


def _measure(chosen: Machine, share: Path) -> Facts:
    """Without Debian there is no perf tool, and a static program measures itself."""
    program = "./measure.sh" if chosen.guest.has_debian else "./measure"
    lines = boot(chosen, [program, str(MILLIONS), str(PERIOD)], share).splitlines()
    return {name: value for name, _, value in (line.partition(" ") for line in lines)}


def _close(writer: tap.Writer, name: str, percent: float, **figures: int) -> None:
    low, high = min(figures.values()), max(figures.values())
    writer.check(0 < high <= low * (1 + percent / 100), f"{name} within {percent}%",
                 ", ".join(f"{source} {figure}" for source, figure in figures.items()))


def _check_figures(writer: tap.Writer, stock: Facts, ours: Facts) -> None:
    def both(name: str) -> dict[str, int]:
        return {"stock": int(stock[name]), "ours": int(ours[name])}

    writer.check(bool(ours["class"]) and not stock["class"], "each boot has its own driver",
                 f"class {ours['class']}")
    _close(writer, "instructions", 0.1, true=MILLIONS * 10**6, **both("instructions"))
    _close(writer, "cycles", 0.1, **both("cycles"))
    _close(writer, "samples", 3, due=MILLIONS * 10**6 // PERIOD, **both("samples"))
    for name in sorted(name for name in stock if name.startswith(("uncore_", "merged"))):
        _close(writer, name, 0.1, **both(name))
    # A metric is a byte, and the drivers round it at different times.
    for name in sorted(name for name in stock if name.startswith("share_")):
        _close(writer, name.removeprefix("share_"), 5, **both(name))


def _meaning(text: str) -> object:
    """Return what a file in sysfs says, however it spells an event's terms."""
    if not text.startswith("event="):
        return text
    terms = (term.partition("=") for term in text.split(","))
    return {(name, int(value or "1", 0)) for name, _, value in terms if int(value or "1", 0)}


def _check_files(writer: tap.Writer, stock: str, ours: str) -> None:
    theirs, mine = (dict(word.split(":", 1) for word in text.split()) for text in (stock, ours))
    shared = sorted(theirs.keys() & mine.keys())
    different = [f"{name}: {theirs[name]}, not {mine[name]}" for name in shared
                 if _meaning(theirs[name]) != _meaning(mine[name])]
    writer.check(bool(shared) and not different, "events and terms mean the same in sysfs",
                 "\n".join(different) or f"{len(shared)} files")


def _check_plain_commands(writer: tap.Writer, stock: Facts, ours: Facts) -> None:
    for name, title in (("stat_lines", "plain perf stat prints the same lines"),
                        ("user_access", "the same default for reading from user space"),
                        ("core_types", "the same PMUs, with the same CPUs")):
        if name in stock:
            writer.check(bool(stock[name]) and stock[name] == ours[name], title,
                         "\n".join(dict.fromkeys((stock[name], ours[name]))))
    writer.check(2 * int(ours["chains_in_loop"]) > int(ours["chains"]),
                 "most chains of plain perf record -g are in the loop",
                 f"{ours['chains_in_loop']} of {ours['chains']}")
    shown = "spin" in ours["top"]
    writer.check(shown, "plain perf top shows the loop", "" if shown else ours["top"][-2000:])


def _check_records(writer: tap.Writer, chosen: Machine, stock: Facts, ours: Facts) -> None:
    """The models have only the precise samples and branch records that our drivers have too."""
    if "precision" in stock:
        # Stock's Pentium 4 driver never looks at precise_ip, and none of its samples is exact.
        ignored = ours["class"].startswith("P4") and not int(stock["exact"])
        writer.check(ours["precision"] == ("" if ignored else stock["precision"]),
                     "plain perf record is as precise",
                     f"stock '{stock['precision']}', ours '{ours['precision']}'")
    if int(stock.get("exact", 0)):
        _close(writer, "exact samples of plain perf record", 10, stock=int(stock["exact"]),
               ours=int(ours["exact"]))
    if (chosen.cpu or "").partition(",")[0] in WITH_IBS:
        _close(writer, "exact samples of cycles:pp by IBS", 10,
               stock=int(stock.get("exact_by_ibs", 0)), ours=int(ours.get("exact_by_ibs", 0)))
    if "commonest_branch" in stock.keys() | ours.keys():
        found = [facts.get("commonest_branch") for facts in (stock, ours)]
        writer.check(found[0] == found[1], "perf record -b finds the same branch in the loop",
                     f"stock {found[0]}, ours {found[1]}")


def _check_tool(writer: tap.Writer, chosen: Machine, stock: Facts, ours: Facts) -> None:
    _close(writer, "samples in the loop", 3, all=int(ours["samples"]), loop=int(ours["in_loop"]))
    _close(writer, "samples of plain perf record", 10, stock=int(stock["by_default"]),
           ours=int(ours["by_default"]))
    for name in ("listed", "supported"):
        if (chosen.cpu or chosen.guest.cpu) not in WITHOUT_STOCK_TABLE:
            missing = set(stock[name].split()) - set(ours[name].split())
            missing -= ONLY_STOCK.get(ours["class"].split()[0], set())
            writer.check(bool(stock[name]) and not missing, f"every event stock has {name}",
                         " ".join(sorted(missing)))
    if "stat_lines" in stock:
        _check_plain_commands(writer, stock, ours)
    _check_records(writer, chosen, stock, ours)
    if "files" in stock:
        _check_files(writer, stock["files"], ours["files"])
    if chosen.guest.arch == "powerpc":
        writer.check(int(ours["in_interrupts"]) > 0, "samples inside interrupt handlers",
                     f"stock {stock['in_interrupts']}, ours {ours['in_interrupts']}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/testing/pmc/compare", description=__doc__)
    cli.add_machine_options(parser)
    chosen = cli.chosen_machine(parser, parser.parse_args())

    with host.scratch() as share:
        shutil.copytree(selftest.build("pmc", chosen.guest, ""), share, dirs_exist_ok=True)
        shutil.copy(HERE / "measure.sh", share)
        shutil.copy(TERMINAL, share)
        stock = _measure(replace(chosen, kernel="stock"), share)
        ours = _measure(replace(chosen, kernel="intree"), share)

    writer = tap.Writer()
    _check_figures(writer, stock, ours)
    if chosen.guest.has_debian:
        _check_tool(writer, chosen, stock, ours)
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
