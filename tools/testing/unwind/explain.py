# SPDX-License-Identifier: GPL-2.0
"""Show how truestack finds the caller at one address of a program or library.

The scan goes by the code alone. In a walk it also checks its results against the stack.
"""
import argparse
from bisect import bisect_left
from pathlib import Path

from testing.vm.guests import host

from . import elf, paths

HEADINGS = {"forward": "Forward from {:x} to a return",
            "backward": "Backward from {:x} to a prologue",
            "prove": "From a possible start at {:x}",
            "search": "Searching the stack for the caller of {:x}"}
LINES = 60
CONTEXT_LINES = 8
CONTEXT_BYTES = 96
# Steps closer together than this are disassembled in one go.
NEAR = 4096


def _disassemble(file: Path, addresses: set[int], pc: int) -> dict[int, str]:
    # The addresses of MIPS16e are odd, but not to objdump.
    if pc % 2 and elf.target_of(file).startswith("mips"):
        even = _disassemble(file, {address & ~1 for address in addresses}, pc - 1)
        return {address + 1: line for address, line in even.items()}
    spans: list[list[int]] = []
    for address in sorted(addresses):
        if spans and address - spans[-1][1] < NEAR:
            spans[-1][1] = address
        else:
            spans.append([address, address])
    text: dict[int, str] = {}
    for first, last in [[max(pc - CONTEXT_BYTES, 0), pc - 1], [pc, pc], *spans]:
        text |= elf.disassemble(file, f"--start-address={first}",
                                f"--stop-address={last + CONTEXT_BYTES}")
    return text


def _path(steps: list[tuple[str, int]], text: dict[int, str], limit: int) -> list[str]:
    lines: list[str] = []
    shown = 0
    for what, address in steps:
        if what == "insn":
            shown += 1
            if shown <= limit:
                lines.append(f"  {address:8x}  {text.get(address, '?')}")
            elif shown == limit + 1:
                lines.append("  ...")
        elif what == "skip":
            if shown < limit:
                lines.append(f"  {address:8x}  (instructions that leave the frame alone)")
        elif what != "block":
            shown = 0
            lines += ["", HEADINGS.get(what, what + " {:x}").format(address)]
        elif 0 < shown < limit:
            lines.append("  --")
    return lines


def render(file: Path, pc: int, returned: bool, report: list[str], limit: int = LINES) -> str:
    """Add the disassembly to the report of a scan."""
    steps = [(" ".join(words[1:-1]), int(words[-1], 16)) for words in map(str.split, report)
             if words[0] == "step"]
    text = _disassemble(file, {address for what, address in steps if what == "insn"}, pc)
    addresses = sorted(text)
    here = bisect_left(addresses, pc)
    context = [f"{'=>' if address == pc else '  '}{address:8x}  {text[address]}"
               for address in addresses[max(here - CONTEXT_LINES, 0):here + CONTEXT_LINES]]
    return "\n".join([f"{file}, {'return address' if returned else 'interrupted at'} {pc:#x}",
                      *context, *_path(steps, text, limit), "",
                      *(line for line in report if not line.startswith("step "))])


def hexadecimal(text: str) -> int:
    if (address := int(text, 16)) < 0:
        raise ValueError(text)
    return address


def main() -> int:
    parser = argparse.ArgumentParser(prog="explain", description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("address", type=hexadecimal, metavar="ADDRESS",
                        help="in hexadecimal, as objdump shows it")
    parser.add_argument("-r", "--return", dest="returned", action="store_true",
                        help="ADDRESS is a return address: a caller's entry in a chain, plus one")
    parser.add_argument("-l", "--lines", type=int, default=LINES, metavar="N",
                        help="instructions to show for each method (default: %(default)s)")
    args = parser.parse_args()
    report = host.run(paths.tool(elf.target_of(args.file), "rule"), args.file,
                      f"{args.address:x}", "return" if args.returned else "interrupted")
    print(render(args.file, args.address, args.returned, report.splitlines(), args.lines))
    return 0


if __name__ == "__main__":
    host.exit_with(main)
