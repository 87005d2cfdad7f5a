# SPDX-License-Identifier: GPL-2.0
"""Boot amd64 as a PC with Secure Boot does: by OVMF, and Debian's signed shim and GRUB."""
import io
import os
import re
import shutil
from pathlib import Path
from typing import Any, Sequence

from . import debian, host

PACKAGES = ("grub-efi-amd64-signed", "ovmf", "shim-helpers-amd64-signed", "shim-signed")
CODE = "usr/share/OVMF/OVMF_CODE_4M.secboot.fd"
VARIABLES = "usr/share/OVMF/OVMF_VARS_4M.ms.fd"  # Secure Boot is on, with Microsoft's keys
LOADERS = {"BOOTX64.EFI": "usr/lib/shim/shimx64.efi.signed",
           "mmx64.efi": "usr/lib/shim/mmx64.efi.signed",
           "grubx64.efi": "usr/lib/grub/x86_64-efi-signed/grubx64.efi.signed"}
ESCAPE = re.compile(r"\x1b\[[\d;=?]*[A-Za-z]")


def _files() -> Path:
    def unpack(root: Path) -> None:
        host.progress("fetching OVMF, shim and GRUB")
        debian.make_root(root)
        debian.Archive("amd64").unpack(root, *PACKAGES)

    return host.cached(host.CACHE / "firmware" / host.digest(PACKAGES), unpack)


def boot_options(state: Path, image: Path, initramfs: Path, parameters: str) -> list[str]:
    """Return QEMU's options. The firmware's variables stay in a directory for the next boot."""
    files, partition, variables = _files(), state / "partition", state / "variables"
    if not variables.exists():
        shutil.copy(files / VARIABLES, variables)
        os.mkfifo(state / "keys.in")
        (state / "keys.out").touch()
        for name in ("BOOT", "debian"):
            (partition / "EFI" / name).mkdir(parents=True)
        for name, file in LOADERS.items():
            shutil.copy(files / file, partition / "EFI/BOOT" / name)
    shutil.copy(image, partition / "vmlinuz")
    shutil.copy(initramfs, partition / "initrd")
    (partition / "EFI/debian/grub.cfg").write_text(
        f"linux /vmlinuz {parameters}\ninitrd /initrd\nboot\n")
    return ["-M", "q35,smm=on", "-global", "driver=cfi.pflash01,property=secure,value=on",
            "-drive", f"if=pflash,format=raw,readonly=on,file={host.quoted(files / CODE)}",
            "-drive", f"if=pflash,format=raw,file={host.quoted(variables)}",
            "-drive", f"if=none,id=efi,format=raw,snapshot=on,file=fat:{host.quoted(partition)}",
            "-device", "ide-hd,drive=efi,bootindex=0",
            # The firmware takes keys from the second serial port too.
            "-chardev", f"pipe,id=keys,path={host.quoted(state / 'keys')}",
            "-device", "isa-serial,chardev=keys,index=1"]


class Typist(io.BytesIO):
    """A console that answers the firmware. Each step is a text to await, and the keys for it."""

    def __init__(self, state: Path, steps: Sequence[tuple[str, str]]) -> None:
        super().__init__()
        self.steps_left = list(steps)
        self._keys = state / "keys.in"
        self._answered = 0

    def screen(self, start: int = 0) -> str:
        return ESCAPE.sub("", self.getvalue()[start:].decode(errors="replace"))

    def write(self, data: Any) -> int:
        size = super().write(data)
        if self.steps_left and self.steps_left[0][0] in self.screen(self._answered):
            self._answered = self.tell()
            with open(self._keys, "r+b", buffering=0) as keys:
                keys.write(self.steps_left.pop(0)[1].encode())
        return size
