# SPDX-License-Identifier: GPL-2.0
"""What a graft brings to a Linux tree."""
from dataclasses import dataclass
from pathlib import Path

from . import hookfile

PROJECT = Path(__file__).resolve().parents[2]
HOOKS = PROJECT / "tools/graft/hooks"
DIRECTORIES = ("arch", "drivers", "include", "tools/testing/selftests")
SOURCE_SUFFIXES = ("", ".c", ".h", ".S", ".mk", ".py", ".sh", ".cc", ".inc", ".def", ".rst")


@dataclass
class Payload:
    files: dict[str, Path]  # by path in the Linux tree
    hooks: list[hookfile.Hook]

    def kernel_only(self, arch: str) -> "Payload":
        """Return the part that goes into one architecture's kernel image."""
        def wanted(path: str) -> bool:
            return path.startswith(f"arch/{arch}/") or not path.startswith(("arch/", "tools/"))

        return Payload({path: file for path, file in self.files.items() if wanted(path)},
                       [hook for hook in self.hooks if wanted(hook.alternatives[0].path)])


def _is_source(file: Path) -> bool:
    return file.is_file() and file.suffix in SOURCE_SUFFIXES and not file.name.endswith(".mod.c")


def files_in(*directories: str) -> dict[str, Path]:
    return {str(file.relative_to(PROJECT)): file for directory in directories
            for file in sorted((PROJECT / directory).rglob("*")) if _is_source(file)}


def load(*more_hooks: Path) -> Payload:
    """Return the project's files and hooks, with the hooks of some more directories."""
    files = files_in(*DIRECTORIES)
    files["drivers/perf/Kconfig.truestack"] = PROJECT / "Kconfig"
    return Payload(files, [hook for directory in (HOOKS, *more_hooks)
                           for file in sorted(directory.glob("*.hook"))
                           for hook in hookfile.parse(file)])
