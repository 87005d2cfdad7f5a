# SPDX-License-Identifier: GPL-2.0
"""The rules that keep the unwinder in layers, and apart from the PMU drivers."""
import os
import re
from pathlib import Path
from typing import Iterator

# Each may include itself and those before it.
LAYERS = ("isa", "scan", "table", "build", "walk", "interp", "kernel")
CORE = Path("drivers/perf/truestack")
PMC = Path("drivers/perf/pmc")
PUBLIC = Path("include/linux/truestack.h")
# The rest of arch/*/truestack is the isa layer.
ARCH_KERNEL_FILES = ("user.c", "kernel.c", "orc.c", "cpu.h", "regs.h", "toc.S")
COMPAT = CORE / "compat.h"
# The lower layers get at the kernel, and so at its versions, only through this file.
ENVIRONMENT = CORE / "isa/env.h"
SOURCES = (".c", ".h", ".S", ".inc", ".def")

COMMENT_OR_LITERAL = re.compile(r"""(/\*.*?\*/|//[^\n]*)|"(?:\\.|[^"\n])*"|'(?:\\.|[^'\n])*'""",
                                re.S)
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^">]+)')
ARCHITECTURE = re.compile(
    r"\b(CONFIG_(CPU_)?(X86|IA32|ARM64|MIPS|MICROMIPS|PPC|POWER\d)\w*|CONFIG_ARM\b|_MIPS_\w+"
    r"|__(x86_64|amd64|i386|aarch64|arm|mips|powerpc|ppc|PPC)(64)?(__|\b|_isa\w*))")
# Also as part of an identifier. "Go" is a verb too.
RUNTIME = re.compile(
    r"(?<![a-z0-9])(v8|nodejs|c?go(?![_ ](back|on|to|up|down|through)(?![a-z]))|golang|hotspot"
    r"|java|jvm|openssl|gcc|libgcc|clang|llvm|rustc?|glibc|musl|luajit|lua|c?python|php|ruby"
    r"|erlang|ocaml|pcre2?|dotnet)(?![a-z0-9])", re.I)
# It speaks to the compiler that builds us.
PRAGMA = re.compile(r"\s*#\s*pragma\b")


def _code_lines(file: Path) -> Iterator[tuple[int, str]]:
    """Number a file's lines, with the comments taken out."""
    code = COMMENT_OR_LITERAL.sub(
        lambda found: " " + "\n" * found[0].count("\n") if found[1] else found[0],
        file.read_text(errors="replace"))
    return enumerate(code.split("\n"), 1)


def _layer(file: Path) -> str | None:
    """Return None for a file that is not the unwinder's."""
    if file.is_relative_to(CORE):
        folder = file.relative_to(CORE).parts[0]
        return folder if folder in LAYERS else "kernel"
    if file.parts[0] == "arch" and file.parts[2:3] == ("truestack",):
        return "kernel" if file.name in ARCH_KERNEL_FILES else "isa"
    return "kernel" if file == PUBLIC else None


def _included(root: Path, file: Path, line: str) -> list[Path]:
    """Return the project's files that a line can include: one for each architecture, at most."""
    if not (include := INCLUDE.match(line)):
        return []
    ports = [port.relative_to(root) for port in sorted(root.glob("arch/*/truestack"))]
    searched = [[file.parent] if include[1] == '"' else [], [CORE], [Path("include")],
                [file.parent] if file.parent in ports else ports]
    for directories in searched:
        paths = [Path(os.path.normpath(directory / include[2])) for directory in directories]
        if found := [path for path in paths if (root / path).is_file()]:
            return found
    return []


def _sources(root: Path, pattern: str) -> list[Path]:
    return [file.relative_to(root) for file in sorted(root.glob(pattern))
            if file.suffix in SOURCES]


def _unwinder(root: Path, file: Path) -> Iterator[str]:
    own = _layer(file) or LAYERS[-1]
    for number, line in _code_lines(root / file):
        for header in _included(root, file, line):
            if header.is_relative_to(PMC):
                yield f"{file}:{number}: the unwinder includes {header}"
            elif (layer := _layer(header)) and LAYERS.index(layer) > LAYERS.index(own) \
                    and (file, header) != (ENVIRONMENT, COMPAT):
                yield f"{file}:{number}: the {own} layer includes {header}, of the {layer} layer"
        if file.is_relative_to(CORE):
            if found := ARCHITECTURE.search(line):
                yield f"{file}:{number}: shared code tests for an architecture: {found[0]}"
            if (found := RUNTIME.search(line)) and not PRAGMA.match(line):
                yield f"{file}:{number}: shared code names a runtime or compiler: {found[0]}"


def _counters(root: Path) -> Iterator[str]:
    for file in _sources(root, f"{PMC}/**/*"):
        for number, line in _code_lines(root / file):
            for header in filter(_layer, _included(root, file, line)):
                yield f"{file}:{number}: the PMU drivers include {header}"
    for makefile in (*root.glob(f"{PMC}/Makefile"), *root.glob(f"{PMC}/*.mk")):
        for number, line in enumerate(makefile.read_text().splitlines(), 1):
            if "/truestack" in line.partition("#")[0]:
                yield f"{makefile.relative_to(root)}:{number}: the PMU drivers use the unwinder"


def complaints(root: Path) -> list[str]:
    """Return a line for each breach of the rules in a source tree."""
    found = list(_counters(root))
    if any((root / CORE / layer).is_dir() for layer in LAYERS):
        for file in _sources(root, f"{CORE}/**/*") + _sources(root, "arch/*/truestack/**/*"):
            found += _unwinder(root, file)
    return found
