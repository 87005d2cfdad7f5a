# SPDX-License-Identifier: GPL-2.0
"""The graft and the series on Debian's other sources, and the series under checkpatch."""
from testing.runner import lint
from testing.vm.guests import host, kernel, series

from . import payload, test_graft


class Series(test_graft.InTemporaryTree):
    def test_passes_checkpatch(self):
        source = kernel.source()
        for patch in series.write_patches(self.work):
            ignored = ",".join(lint.KERNEL_ONLY_RULES * ("selftests" in patch.name))
            host.run(source / "scripts/checkpatch.pl", f"--root={source}", "--no-signoff",
                     f"--ignore=NONE,{ignored}", patch, cwd=payload.PROJECT,
                     env={"GIT_DIR": "none"})


class Oldest(test_graft.Make):
    series = "6.1"


class Newest(test_graft.Make):
    series = "newest"
