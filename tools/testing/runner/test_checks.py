# SPDX-License-Identifier: GPL-2.0
"""What must fail does: a figure behind its baseline, an unlisted skip, a bad ONLY=."""
import os
import subprocess
import unittest
from unittest import mock

from graft.payload import PROJECT
from testing.measure.bench import table
from testing.vm.guests import host

from . import skips, tap
from .baseline import Baseline, Better, Figure

ON_RECORD = "# note\n99.98 higher 0.02 step a: exact\n1000 lower 2% a walk\n"


class Baselines(unittest.TestCase):
    def setUp(self):
        self.enterContext(mock.patch.dict(os.environ, BASELINE=""))
        self.file = self.enterContext(host.scratch()) / "made-up.baseline"
        self.file.write_text(ON_RECORD)

    def check(self, name, value):
        return Baseline(self.file).check(Figure(name, value, Better.LOWER, "50%"))

    def test_within_the_noise_or_better_passes(self):
        for name, value in (("step a: exact", 99.96), ("step a: exact", 100),
                            ("a walk", 1020), ("a walk", 1)):
            self.assertEqual(self.check(name, value), [])
        self.assertEqual(self.file.read_text(), ON_RECORD)

    def test_behind_fails(self):
        self.assertIn("allows 99.96", *self.check("step a: exact", 99.959))
        self.assertIn("allows 1020", *self.check("a walk", 1021))
        self.assertTrue(self.check("a walk", float("nan")))

    def test_figure_not_on_record_fails(self):
        self.assertIn("not in made-up.baseline", *self.check("new", 1))

    def test_update_keeps_noise_comments_and_other_figures(self):
        os.environ["BASELINE"] = "update"
        self.assertEqual(self.check("a walk", 2000) + self.check("new", 0), [])
        self.assertEqual([" ".join(line.split()) for line in self.file.read_text().splitlines()],
                         ["# note", "2000 lower 2% a walk", "0 lower 50% new",
                          "99.98 higher 0.02 step a: exact"])

    def test_bad_line_is_named(self):
        for line in ("1 sideways 0 b", "1 lower b", "1 lower 0 a walk"):
            self.file.write_text(ON_RECORD + line)
            self.assertRaisesRegex(host.Failure, ":4:", Baseline, self.file)

    def test_unknown_setting_is_refused(self):
        os.environ["BASELINE"] = "yes"
        self.assertRaises(host.Failure, Baseline, self.file)

    def test_benchmarks_hold_counts_and_not_times(self):
        self.assertEqual(table.ratio("a", 7, 9, "instructions", 1).held[0].value, 7)
        self.assertEqual(table.limit("a", 7, "bytes", 1).held[0].value, 7)
        self.assertFalse(table.ratio("a", 7, 9, "ns", 1).held + table.limit("a", 7, "µs", 1).held)


class Skips(unittest.TestCase):
    def outcome(self, command, line):
        result, = tap.parse(f"1..1\n{line}\n", 0)
        expected = skips.Expected("# note\nmips\n\tneeds an NMI\narm64\n\tneeds BPF\n")
        return expected.judge(command, result).outcome.value

    def test_listed_skip_stays_one(self):
        self.assertEqual(self.outcome("run mips", "ok 1 a # SKIP needs an NMI"), "skipped")

    def test_other_reason_or_command_fails(self):
        self.assertEqual(self.outcome("run mips", "ok 1 a # SKIP needs BPF"), "failed")
        self.assertEqual(self.outcome("run amd64", "ok 1 a # SKIP needs an NMI"), "failed")

    def test_list_excuses_no_failure(self):
        self.assertEqual(self.outcome("run mips", "not ok 1 a # SKIP needs an NMI"), "failed")

    def test_bad_line_is_named(self):
        self.assertRaisesRegex(host.Failure, ":1:", skips.Expected, "\tno command\n")
        self.assertRaisesRegex(host.Failure, ":2:", skips.Expected, "mips\n\t(\n")


class Only(unittest.TestCase):
    def test_every_make_target_explains_a_bad_pattern(self):
        for target in ("lint", "check", "test", "test-all", "accuracy", "bench", "fuzz", "soak"):
            for pattern, message in (("(", "not a regular expression"), ("^$", "matches none")):
                done = subprocess.run(["make", "-C", PROJECT, target, f"ONLY={pattern}"],
                                      env=host.environment(), capture_output=True, text=True)
                self.assertNotEqual(done.returncode, 0, target)
                self.assertIn(message, done.stderr, target)
                self.assertNotIn("Traceback", done.stderr, target)
