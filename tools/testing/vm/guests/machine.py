# SPDX-License-Identifier: GPL-2.0
"""Boot a guest in QEMU and run one command in it."""
import re
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Sequence

from . import backport, firmware, host, models, root
from .distribution import DebianKernel
from .host import quoted
from .kernel import MODULAR, SERIES, Kernel
from .table import Guest

KINDS = ("intree", "stock", "module", "debian")
PORTS = ("stdout", "stderr", "status")  # numbered from 1, as in init.c
PARAMETERS = ("loglevel=5", "panic=-1", "oops=panic", "nmi_watchdog=0", "nosoftlockup")
QEMU_PACKAGES = {"arm64": "qemu-system-arm", "x86": "qemu-system-x86",
                 "mips": "qemu-system-mips", "powerpc": "qemu-system-ppc"}
# QEMU gives pseries a blank NVRAM, which the kernel warns of at every boot.
KERNEL_FAULT = re.compile(
    r"^(\[[ \d.]+\] )?(-+\[ cut here \]|WARNING: (?!nvram)|(kernel |watchdog: )?BUG[: ]|Oops"
    r"|Kernel panic|Unable to handle|Internal error|UBSAN: |(rcu: )?INFO: |Uhhuh\. NMI"
    r"|irq \d+: nobody cared)",
    re.M)
POLL_SECONDS = 0.1
UEFI_PACKAGE, UEFI = "qemu-efi-aarch64", "/usr/share/qemu-efi-aarch64/QEMU_EFI.fd"


class TimedOut(host.Failure):
    status = 124


class Stopped(host.Failure):
    """The guest has stopped or restarted before its command ended."""


@dataclass(frozen=True)
class Machine:
    guest: Guest
    kernel: str = "intree"  # one of KINDS
    cpu: str | None = None
    smp: str = "1"
    icount: int | None = 3  # an instruction takes 2**icount ns
    timeout: float = 1800
    parameters: tuple[str, ...] = ()
    variant: str | None = None
    options: tuple[str, ...] = ()
    series: str = SERIES
    packages: tuple[str, ...] = ()
    disk: Path | None = None
    qemu_arguments: tuple[str, ...] = ()
    debian_qemu: bool = False  # the command needs none of our counter models
    counter_models: bool = False  # it needs them even on Debian's kernel
    acpi: bool = False  # boot an arm64 guest by UEFI, which hands over ACPI tables
    parallel: bool = False  # a host thread for each CPU: so no icount, and no counter models
    modules: tuple[str, ...] = ()  # of Debian's kernel, to load. Our kernels have no modules.
    keeps_writes: bool = False  # they reach its own `disk`, for the next boot
    secure_boot: Path | None = None  # boot amd64 so, and keep the firmware's state there

    @property
    def on_debian_kernel(self) -> bool:
        return self.kernel == "debian" or (self.kernel == "module" and not self.variant)


@dataclass(frozen=True)
class Parts:
    """What a machine boots from."""

    emulator: Sequence[str | Path]
    image: Path
    disk: Path | None
    modules: Sequence[Path] = ()
    files: Sequence[Path] = ()


def emulator(machine: Machine) -> list[str | Path]:
    """Debian's kernel has none of our PMU drivers, so Debian's QEMU will do for it."""
    program = f"qemu-system-{machine.guest.qemu}"
    if machine.parallel:
        return backport.emulator(QEMU_PACKAGES[machine.guest.arch], program)
    plain = machine.debian_qemu or (machine.on_debian_kernel and not machine.counter_models)
    if plain or machine.guest.qemu not in models.TARGETS:
        return [program]
    return [models.emulator(machine.guest.qemu)]


def prepare(machine: Machine) -> Parts:
    """Install and build whatever the machine still lacks."""
    guest = machine.guest
    host.install("cpio", QEMU_PACKAGES[guest.arch], *guest.toolchain, *guest.kernel.toolchain,
                 *[UEFI_PACKAGE] * machine.acpi)
    disk = machine.disk or (root.disk(guest, machine.packages) if guest.has_debian else None)
    if machine.on_debian_kernel:
        debian = DebianKernel(guest.kernel, machine.series)
        ours = [debian.module()] if machine.kernel == "module" else []
        modules = debian.boot_modules + debian.more_modules(machine.modules) + ours
        return Parts(emulator(machine), debian.image, disk, modules, ours)
    modular = machine.kernel == "module"
    options = machine.options + (MODULAR,) * modular
    image = Kernel(guest.kernel, machine.variant, options, machine.series).image()
    ours = [image.with_name("truestack.ko")] if modular else []
    return Parts(emulator(machine), image, disk, ours, ours)


def _devices(machine: Machine, parts: Parts, share: Path, work: Path) -> list[str]:
    options = ["-chardev", f"file,id=console,path={quoted(work / 'console')}",
               "-serial", "chardev:console",
               "-fsdev",
               f"local,id=share,path={quoted(share)},security_model=none,multidevs=remap",
               "-device", "virtio-9p-pci,fsdev=share,mount_tag=share",
               "-device", f"virtio-serial-pci,max_ports={len(PORTS) + 1}"]
    for number, name in enumerate(PORTS, 1):
        options += ["-chardev", f"file,id={name},path={quoted(work / name)}",
                    "-device", f"virtserialport,chardev={name},nr={number}"]
    if parts.disk:
        snapshot = "off" if machine.keeps_writes and machine.disk else "on"
        options += ["-drive",
                    f"if=none,id=root,format=raw,snapshot={snapshot},file={quoted(parts.disk)}",
                    "-device", "virtio-blk-pci,drive=root"]
    return options


def _qemu_command(machine: Machine, parts: Parts, initramfs: Path) -> list[str | Path]:
    guest = machine.guest
    parameters = [f"console={guest.console}", *PARAMETERS]
    if machine.kernel == "stock":
        parameters += ["truestack.enable=0", "pmc.enable=0"]
    # Idle time passes at the host's pace (icount's sleep=on). Were it skipped, a guest that
    # waits a millisecond for the host's disk would see seconds go by.
    counted = machine.icount is not None and not machine.parallel
    clock = ["-icount", f"shift={machine.icount}"] * counted
    line = " ".join((*parameters, *machine.parameters))
    if machine.secure_boot:
        boot = firmware.boot_options(machine.secure_boot, parts.image, initramfs, line)
    else:
        boot = [*["-bios", UEFI] * machine.acpi, "-M", guest.board, "-kernel", str(parts.image),
                "-initrd", str(initramfs), "-append", line]
    accelerator = f"tcg,thread={'multi' if machine.parallel else 'single'}"
    return ["setpriv", "--pdeathsig", "KILL", *parts.emulator, "-accel", accelerator, *clock,
            "-nodefaults", "-display", "none", "-no-reboot", "-rtc", "clock=vm",
            "-L", "/usr/share/qemu", "-L", "/usr/share/seabios", *boot,
            "-cpu", models.cpu_option(machine.cpu or guest.cpu), "-smp", machine.smp,
            "-m", guest.memory, *machine.qemu_arguments]


def _follow(qemu: subprocess.Popen[bytes], timeout: float, streams: dict[Path, BinaryIO]) -> bool:
    """Copy files to streams as they grow, until QEMU ends. Return False if the time ran out."""
    deadline = time.monotonic() + timeout
    copied = dict.fromkeys(streams, 0)
    while True:
        with suppress(subprocess.TimeoutExpired):
            qemu.wait(POLL_SECONDS)
        ended = qemu.returncode is not None
        for path, stream in streams.items():
            with open(path, "rb") as file:
                file.seek(copied[path])
                copied[path] += stream.write(file.read())
            stream.flush()
        if ended or time.monotonic() > deadline:
            return ended


def _verdict(work: Path, ended: bool, timeout: float) -> int:
    console = (work / "console").read_text(errors="replace").rstrip()
    status = (work / "status").read_text()
    if KERNEL_FAULT.search(console):
        raise host.Failure(f"the guest's kernel reported a fault:\n{console}")
    if not ended:
        raise TimedOut(f"the guest was still running after {timeout:g} s\n{console}".rstrip())
    if not status:
        raise Stopped("the guest stopped before its command ended:\n"
                      + (work / "qemu").read_text(errors="replace") + console)
    return int(status)


def run(machine: Machine, command: Sequence[str], share: Path | None, stdout: BinaryIO,
        stderr: BinaryIO, console: BinaryIO | None = None) -> int:
    """Return the command's exit status. Raise Failure on a kernel fault or a time-out."""
    parts = prepare(machine)
    with host.scratch() as work, open(work / "qemu", "wb") as log:
        (work / "share").mkdir()
        for name in ("console", *PORTS):
            (work / name).touch()
        streams = {work / "stdout": stdout, work / "stderr": stderr}
        if console:
            streams[work / "console"] = console
        initramfs = root.initramfs(machine.guest, work, command, parts.modules, parts.files)
        with subprocess.Popen([*_qemu_command(machine, parts, initramfs),
                               *_devices(machine, parts, share or work / "share", work)],
                              stdin=subprocess.DEVNULL, stdout=log, stderr=log) as qemu:
            try:
                ended = _follow(qemu, machine.timeout, streams)
            finally:
                qemu.kill()
        return _verdict(work, ended, machine.timeout)
