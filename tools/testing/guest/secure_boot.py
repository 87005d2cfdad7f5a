# SPDX-License-Identifier: GPL-2.0
"""Install the package under Secure Boot, enrol DKMS's key as a user does, and get whole chains."""
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from testing.runner import tap
from testing.vm.guests import firmware, host, machine

from . import installed, recording

PASSWORD = "once"
DOWN, ENTER = "\x1b[B", "\r"
# What shim's MokManager shows, and the answers that docs/install.md gives
ENROLMENT = (("Press any key", " "), ("Enroll MOK", DOWN + ENTER), ("View key 0", DOWN + ENTER),
             ("Enroll the key(s)?", DOWN + ENTER), ("Password", PASSWORD + ENTER),
             ("Reboot", ENTER))
ENROLMENT_SECONDS = 600


def check(writer: tap.Writer, packages: dict[str, Path]) -> None:
    with host.scratch() as state, recording.share() as share:
        installed.fill(share, packages)
        host.run("cp", "--sparse=always", installed.disk(), state / "disk")
        chosen = replace(installed.guest(), disk=state / "disk", keeps_writes=True,
                         secure_boot=state, modules=("efivarfs",))
        installed.run_script(writer, chosen, ["./secure-boot", "before", PASSWORD], share)

        typist = firmware.Typist(state, ENROLMENT)
        with suppress(machine.Stopped):
            machine.run(replace(chosen, timeout=ENROLMENT_SECONDS), ["true"], None, typist, typist,
                        typist)
        writer.check(not typist.steps_left, "the firmware asks what the install page says",
                     typist.screen() if typist.steps_left else "")
        installed.run_script(writer, chosen, ["./secure-boot", "after"], share)
