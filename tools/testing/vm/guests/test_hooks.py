# SPDX-License-Identifier: GPL-2.0
"""The hooks of every architecture, whether or not this run builds its kernel."""
import unittest

from graft import payload, tree

from . import host, kernel


class Hooks(unittest.TestCase):
    def test_fit_the_source_of_the_guests(self):
        places = tree.places_of(kernel.source(), payload.load(host.VM / "hooks").hooks)
        self.assertEqual({path.split("/")[1] for path in places if path.startswith("arch/")},
                         {"arm64", "mips", "powerpc", "x86"})
