# SPDX-License-Identifier: GPL-2.0
"""The graft and the series on Debian's other sources, and the series under checkpatch."""
from testing.vm.guests import host, kernel

from . import test_graft


class Oldest(test_graft.Make):
    series = "6.1"


class Newest(test_graft.Make):
    series = "newest"
