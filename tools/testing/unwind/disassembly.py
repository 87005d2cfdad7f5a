# SPDX-License-Identifier: GPL-2.0
"""The decoders against objdump: lengths, flow, targets and the registers written.

A decoder may say that more registers are written than are, but never fewer.
"""
import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable

from . import elf, paths

TARGET = re.compile(r"\b([0-9a-f]+) <")


@dataclass(frozen=True)
class Syntax:
    """How to read objdump. Each pattern is matched against a whole instruction's start."""

    data: str
    # The first pattern that matches gives the flows allowed. Otherwise the flow is "next".
    flows: dict[str, str]
    # Instructions that name no register which they write
    no_result: str
    results: Callable[[str, str], list[str]]
    numbers: dict[str, int]
    # What a branch adds to its length
    delay: int = 0
    # The bit of a target that objdump leaves out
    mode: int = 0


def _first_operand(mnemonic: str, operands: str) -> list[str]:
    return operands.split(",")[:1]


def _x86_results(mnemonic: str, operands: str) -> list[str]:
    names = operands.split(",")
    return names if mnemonic.startswith(("xchg", "xadd")) else names[-1:]


def _arm64_results(mnemonic: str, operands: str) -> list[str]:
    names = operands.split(",")
    written_back = re.findall(r"\[(\w+)(?:\],|,[^]]*\]!)", operands)
    if re.match(r"st(?!l?x[rp])", mnemonic):
        return written_back
    if re.match(r"(swp|ld(add|clr|eor|set|[su]m))", mnemonic):
        return names[1:2]
    return names[:2 if re.match(r"ld(n|a?x)?p", mnemonic) else 1] + written_back


def _arm_results(mnemonic: str, operands: str) -> list[str]:
    names = operands.split(",")
    changed = re.findall(r"\[(\w+)(?:\],|[^]]*\]!)", operands) + re.findall(r"^(\w+)!", operands)
    changed += ["sp"] * bool(re.match(r"v?(push|pop)", mnemonic))
    if re.match(r"pop|ldm", mnemonic):
        return changed + re.findall(r"\w+", operands.partition("{")[2])
    if re.match(r"v?(st(?!l?r?ex)|push|pop)|vld|f(ld|st)m|cm[pn]|tst|teq|pl[di]", mnemonic):
        return changed
    if mnemonic.startswith("mrc"):
        return names[2:3]
    two = re.match(r"ldrd|ldrexd|[su]m(ull|lal|aal)", mnemonic) or mnemonic.startswith("vmov")
    return changed + names[:2 if two and not names[0].startswith(("d", "s", "q")) else 1]


def _powerpc_results(mnemonic: str, operands: str) -> list[str]:
    updated = re.findall(r"\((r\d+)\)", operands) if mnemonic.endswith("u") else []
    return updated + ([] if mnemonic.startswith("st") else operands.split(",")[:1])


_X86_NAMES = ("rax eax ax al ah", "rcx ecx cx cl ch", "rdx edx dx dl dh", "rbx ebx bx bl bh",
              "rsp esp sp spl", "rbp ebp bp bpl", "rsi esi si sil", "rdi edi di dil",
              *(f"r{n} r{n}d r{n}w r{n}b" for n in range(8, 16)))
_X86_PREFIXES = re.compile(r"^((bnd|notrack|lock|rep\w*|data16|addr32|[cd]s|rex\S*) +)+")
# objdump shows fwait and the instruction after it as one.
_X87_WAITS = re.compile(r"f(stcw|stsw|stenv|save|clex|init)\b")
_MIPS_NAMES = ("at v0 v1 a0 a1 a2 a3 t0 t1 t2 t3 t4 t5 t6 t7 "
               "s0 s1 s2 s3 s4 s5 s6 s7 t8 t9 k0 k1 gp sp s8 ra")

_ARM_NAMES = "r0 r1 r2 r3 r4 r5 r6 - r8 r9 sl fp ip"
_ARM_IF = r"(eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"

SYNTAXES = {
    "amd64": Syntax(
        r".*\(bad\)|\.byte",
        {r"ret": "return", r"call": "call", r"jmp +\*": "indirect return", r"jmp": "jump",
         r"j|loop": "branch", r"xbegin": "next branch", r"hlt|ud2|int3": "stop",
         r"syscall": "next stop"},
        r"(cmp|test|bt|push|nop|i?div|mul|incssp|umonitor|tpause)[bwlq]? |imul +[^,]*$|"
        r"xchg +%ax,%ax|(lods|scas) ",
        _x86_results,
        {f"%{name}": number for number, names in enumerate(_X86_NAMES) for name in names.split()}),
    "armhf": Syntax(
        r"\.word|\.short|\.byte|.*UNDEFINED",
        {rf"bx{_ARM_IF}? +lr|mov\S* +pc, lr": "return",
         r"(pop\S* |ldm\S* +(sp|fp)).*pc}|ldr\S* +pc, \[sp": "return",
         rf"blx?{_ARM_IF}? ": "call", r"bx +pc": "jump", r"udf|bkpt": "stop", r"svc": "next stop",
         r"bx|tb[bh]|ldm.*pc}|\S+ +pc,": "indirect", r"b(\.[nw])? ": "jump",
         r"it": "next branch",
         rf"b{_ARM_IF}(\.[nw])? ": "branch jump", r"cbn?z": "branch"},
        r"mcr|msr|vmsr|[ls][dt][cf]",
        _arm_results,
        {"r7": 29, "lr": 30, "sp": 31} | {name: n for n, name in enumerate(_ARM_NAMES.split())},
        mode=1),
    "arm64": Syntax(
        r"\.inst|\.word|udf",
        {r"ret": "return", r"bl": "call", r"brk|hlt": "stop", r"br(a[ab]z?)? ": "indirect return",
         r"b ": "jump", r"b\.|[ct]bn?z": "branch", r"svc": "next stop"},
        r"cmp|cmn|tst|ccm|pac|aut|xpac|ctermeq",
        _arm64_results,
        {"sp": 31, "wsp": 31} | {f"{size}{n}": n for size in "wx" for n in range(31)}),
    "mipsel": Syntax(
        r"\.word|0x",
        {r"jr +ra": "return", r"jr": "indirect return", r"jal|b\w*al": "call next jump",
         r"(b|j) ": "jump", r"break": "stop", r"b": "branch", r"syscall|teq": "next stop"},
        r"s[bhwd][lr]? |t(eq|ne|ge|lt)|d?(mult|div|madd|msub)u? |d?mt|ctc",
        _first_operand,
        {name: number for number, name in enumerate(_MIPS_NAMES.split(), 1)}, delay=4),
    "ppc64el": Syntax(
        # The last three are entries of jump tables.
        r"\.long|attn|\S+ +[fv]31,[fv]31|dtstdcq|xststdcqp",
        {r"bcl ": "next call jump", r"b(l|ctrl|lrl)\b": "call next", r"b\w*lr\b": "return",
         r"b\w*ctr\b": "indirect return", r"b ": "jump return", r"b(?!perm|cd|r[dhw])": "branch",
         r"trap": "stop", r"scv? ?|t[dw]": "next stop"},
        r"cmp|mt|dcb|icb|tabort|treclaim|mr +(r\d+),\1$|ori +(r\d+),\2,0$|or +(r\d+),\3,\3$",
        _powerpc_results,
        {f"r{n}": n for n in range(32)}),
}
# A call for the pc, and the lazy resolver's return, are decoded as what they amount to.
SYNTAXES["i386"] = replace(SYNTAXES["amd64"], flows=SYNTAXES["amd64"].flows | {
    r"call": "call next", r"ret": "return indirect", r"int ": "next stop"})


def _complaint(syntax: Syntax, text: str, length: int, decoded: str) -> str | None:
    size, flow, target, written = decoded.split()
    text = _X86_PREFIXES.sub("", re.split(r" +(?:#|//|@) ", text)[0])
    mnemonic, _, operands = text.partition(" ")
    flows = next((flows for pattern, flows in syntax.flows.items() if re.match(pattern, text)), "")
    if flow not in (flows or "next").split():
        return f"flow {flow}"
    if _X87_WAITS.match(text) or (length == 3 and re.match(r"f\w+ +%st", text)):
        return None if size == "1" else f"length {size}"
    if int(size) != length and not (flows and int(size) == length + syntax.delay):
        return f"length {size}"
    if flows:
        direct = TARGET.search(text) if flow in ("branch", "jump", "call") else None
        right = not direct or int(direct[1], 16) == int(target, 16) & ~syntax.mode
        return None if right else f"target {target}"
    if not re.match(syntax.no_result, text):
        for name in syntax.results(mnemonic, operands.replace(" ", "")):
            if name in syntax.numbers and not int(written, 16) >> syntax.numbers[name] & 1:
                return f"{name} is not written"
    return None


def compare(file: Path) -> tuple[int, list[str]]:
    """Return how many of a file's instructions were compared, and the differences."""
    syntax = SYNTAXES[elf.guest_of(file)]
    listing = elf.disassemble(file, "-j", ".text")
    addresses = list(listing)
    decoded = subprocess.run([paths.tool(elf.target_of(file), "decode"), file], check=True,
                             input="".join(f"{pc:x}\n" for pc in elf.with_modes(file, addresses)),
                             text=True, stdout=subprocess.PIPE).stdout.splitlines()
    code = [(address, end - address, ours)
            for address, end, ours in zip(addresses, addresses[1:], decoded)
            if not re.match(syntax.data, listing[address])]
    return len(code), [f"{address:x}: {listing[address]}: {complaint}"
                       for address, length, ours in code
                       if (complaint := _complaint(syntax, listing[address], length, ours))]
