# SPDX-License-Identifier: GPL-2.0
"""No way of going wrong may be counted as a pass."""
import unittest

from . import tap


def outcomes(output, status=0):
    return [result.outcome.value for result in tap.parse(output, status)]


class Parse(unittest.TestCase):
    def test_counts_each_outcome_apart(self):
        self.assertEqual(outcomes("1..3\nok 1 a\nnot ok 2 b\nok 3 c # SKIP no PMU\n", 1),
                         ["passed", "failed", "skipped"])

    def test_adds_up_several_streams(self):
        self.assertEqual(outcomes("1..1\nok 1\nTAP version 13\nok 1\n1..1\n"), ["passed"] * 2)

    def test_ignores_nested_results(self):
        self.assertEqual(outcomes("1..1\n# ok 1\n    ok 1\nokay\nok 1\n"), ["passed"])

    def test_skipped_program(self):
        self.assertEqual(outcomes("1..0 # SKIP not root\n", 4), ["skipped"])

    def test_silence_fails(self):
        self.assertEqual(outcomes(""), ["failed"])
        self.assertEqual(outcomes("1..0\n"), ["failed"])

    def test_broken_off_run_fails(self):
        self.assertEqual(outcomes("1..2\nok 1\n"), ["passed", "failed"])
        self.assertEqual(outcomes("ok 1\n"), ["passed", "failed"])

    def test_unexplained_exit_status_fails(self):
        self.assertEqual(outcomes("1..1\nok 1\n", 139), ["passed", "failed"])
        self.assertEqual(outcomes("1..1\nok 1\n", 4), ["passed", "failed"])

    def test_failure_keeps_its_notes(self):
        self.assertEqual(tap.parse("1..2\n# a\nok 1\n# b\nnot ok 2\n", 1)[1].notes, "# b")
