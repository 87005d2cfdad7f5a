# SPDX-License-Identifier: GPL-2.0
"""tools/testing/vm/run, as its callers see it."""
import subprocess
import tempfile
import unittest
from pathlib import Path

from . import host


def run(*arguments):
    return subprocess.run([host.VM / "run", "arm64", "--debian-qemu", *arguments],
                          capture_output=True)


class Run(unittest.TestCase):
    def test_passes_on_arguments_output_and_status(self):
        words = ["a b", "", "'\"$x`", "--", "new\nline", "é"]
        done = run("--", "sh", "-c", 'printf "%s\\0" "$@"; echo noise >/dev/kmsg; '
                   "echo problem >/dev/stderr; exit 42", "sh", *words)
        self.assertEqual(done.stdout, "".join(f"{word}\0" for word in words).encode())
        self.assertTrue(done.stderr.endswith(b"problem\n"), done.stderr)
        self.assertEqual(done.returncode, 42)

    def test_shares_a_directory(self):
        share = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a b,c")))
        data = bytes(range(256)) * 8192
        (share / "in").write_bytes(data)
        done = run("--share", share, "--", "sh", "-c", "tee /share/out <in && rm in")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertTrue(done.stdout == data)
        self.assertTrue({file.name: file.read_bytes() for file in share.iterdir()} == {"out": data})

    def test_reports_a_signal_and_waits_for_no_stragglers(self):
        self.assertEqual(run("--", "sh", "-c", "sleep 9999 & kill -SEGV $$").returncode, 139)

    def test_reports_a_missing_command(self):
        done = run("--", "no-such-command")
        self.assertEqual(done.returncode, 127)
        self.assertIn(b"no-such-command", done.stderr)

    def test_fails_on_a_crash(self):
        done = run("--", "sh", "-c", "echo c >/proc/sysrq-trigger")
        self.assertEqual(done.returncode, 125)
        self.assertIn(b"Kernel panic", done.stderr)

    def test_fails_on_a_warning_though_the_command_succeeds(self):
        done = run("--", "sh", "-c", "echo '<4>WARNING: CPU: 0 PID: 1 at here' >/dev/kmsg")
        self.assertEqual(done.returncode, 125)
        self.assertIn(b"at here", done.stderr)

    def test_times_out(self):
        self.assertEqual(run("--timeout", "2", "--", "sleep", "9999").returncode, 124)

    def test_passes_on_the_emulators_complaint(self):
        done = run("--cpu", "no-such-cpu", "--", "true")
        self.assertEqual(done.returncode, 125)
        self.assertIn(b"no-such-cpu", done.stderr)

    def test_refuses_bad_usage(self):
        for arguments in (["true"], ["--"], ["--share", "/no/such/directory", "--", "true"]):
            self.assertEqual(run(*arguments).returncode, 2, arguments)
