# SPDX-License-Identifier: GPL-2.0
"""The graft, on a small tree and, through make, on the hooked files of Linux."""
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from testing.vm.guests import host, kernel
from testing.vm.guests.series import IDENTITY

from . import hookfile, patches, payload, tree
from .hookfile import GraftError

CORE = "int a(void)\n{\n}\n\nint b(void)\n{\n}\n#define M \\\n\tx\n"
IN_B = "file kernel/events/core.c\nwithin ^int b\\(\nafter ^\\{\n+\tours();\n"
NOTHING = payload.Payload({}, [])


def snapshot(root):
    return {path.relative_to(root): (path.stat().st_mode, path.is_file() and path.read_bytes())
            for path in root.rglob("*")}


class InTemporaryTree(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.linux = self.work / "it's a $(linux) \"tree\""
        self.core = self.linux / "kernel/events/core.c"
        self.core.parent.mkdir(parents=True)
        self.core.write_text(CORE)
        (self.linux / "Kbuild").write_bytes(b"# \xe9\r\nobj-y += kernel/")


class SmallTree(InTemporaryTree):
    def graft(self, hooks, files={"drivers/new/a.c": "a"}):
        (self.work / "test.hook").write_text(hooks)
        for text in files.values():
            (self.work / text).write_text(text)
        tree.graft(self.linux, payload.Payload(
            {path: self.work / text for path, text in files.items()},
            hookfile.parse(self.work / "test.hook")))

    def assert_refused(self, message, *arguments):
        before = snapshot(self.linux)
        with self.assertRaisesRegex((GraftError, OSError), message):
            self.graft(*arguments)
        self.assertEqual(snapshot(self.linux), before)

    def test_inserts_within_the_named_function(self):
        self.graft(IN_B)
        start, ours = "b(void)\n{\n", "/* truestack: begin */\n\tours();\n/* truestack: end */\n"
        self.assertEqual(self.core.read_text(), CORE.replace(start, start + ours))

    def test_stays_out_of_a_later_function(self):
        self.core.write_text("int a(void)\n{\n}\nint c(void) { }\nint b(void)\n{\n\tx();\n}\n")
        for name in "ac":
            self.assert_refused("no place", f"file kernel/events/core.c\nwithin ^int {name}\n"
                                "before x\n+y\n")

    def test_passes_over_a_declaration(self):
        self.core.write_text("int b(int x,\n      int y);\n" + CORE)
        self.graft(IN_B)
        self.assertIn("b(void)\n{\n/* truestack", self.core.read_text())

    def test_keeps_a_macro_whole(self):
        self.graft("file kernel/events/core.c\nafter ^#define M\n+\ty \\\n")
        self.assertTrue(self.core.read_text().endswith(
            "M \\\n/* truestack: begin */ \\\n\ty \\\n/* truestack: end */ \\\n\tx\n"))

    def test_keeps_the_order_of_hooks(self):
        self.graft("file Kbuild\nend\n+first\nfile Kbuild\nend\n+second\n")
        self.assertRegex((self.linux / "Kbuild").read_bytes(), b"(?s)kernel/\n.*first.*second")

    def test_takes_the_first_alternative_that_fits(self):
        self.graft("file gone.c\nend\n+one\nor kernel/events/core.c\nend\n+two\n"
                   "or kernel/events/core.c\nend\n+three\nfile gone.c\noptional\nend\n+four\n")
        self.assertEqual(self.core.read_text(),
                         CORE + "/* truestack: begin */\ntwo\n/* truestack: end */\n")

    def test_a_condition_decides_whether_hooks_must_fit(self):
        for unmet in ("gone.c .", "Kbuild nothing"):
            self.graft(f"when {unmet}\n{IN_B}file gone.c\nend\n+x\n")
            self.assertEqual(self.core.read_text(), CORE)
        self.assert_refused("no place", "when Kbuild kernel/\nfile gone.c\nend\n+x\n")

    def test_second_graft_touches_nothing(self):
        self.graft(IN_B)
        for path in self.linux.rglob("*"):
            os.utime(path, (0, 0))
        self.graft(IN_B)
        self.assertEqual({path.stat().st_mtime for path in self.linux.rglob("*")}, {0})

    def test_second_graft_drops_what_is_gone(self):
        self.graft(IN_B)
        self.graft("", {"b.c": "b"})
        self.assertEqual(self.core.read_text(), CORE)
        self.assertFalse((self.linux / "drivers").exists())

    def test_undo_is_exact(self):
        before = snapshot(self.linux)
        self.graft(IN_B + "file Kbuild\nend\n+obj-y += ours/\n")
        tree.ungraft(self.linux, NOTHING)
        self.assertEqual(snapshot(self.linux), before)

    def test_undo_keeps_the_users_edits(self):
        self.graft(IN_B)
        self.core.write_text("mine\n" + self.core.read_text())
        tree.ungraft(self.linux, NOTHING)
        self.assertEqual(self.core.read_text(), "mine\n" + CORE)

    def test_spares_hard_links(self):
        (self.work / "link").hardlink_to(self.core)
        self.graft(IN_B)
        self.assertEqual((self.work / "link").read_text(), CORE)

    def test_refuses_a_missing_place(self):
        self.assert_refused("test.hook:5", IN_B + "file Kbuild\nafter ^absent\n+x\n")

    def test_refuses_an_ambiguous_place(self):
        self.assert_refused("no place", "file kernel/events/core.c\nafter ^\\{\n+x\n")

    def test_refuses_to_lose_an_edited_copy(self):
        self.graft(IN_B)
        (self.linux / "drivers/new/a.c").write_text("mine")
        self.assert_refused("would be lost", IN_B)
        self.assert_refused("would be lost", "", {})

    def test_refuses_a_bad_hook_file(self):
        for text in ("+x\n", "file Kbuild\n+x\n", "file Kbuild\nafter (\n+x\n", "file a\nnear b\n"):
            self.assert_refused(r"test\.hook:\d", text)

    def test_failed_write_changes_nothing(self):
        self.assert_refused("Kbuild", IN_B, {"drivers/new/a.c": "a", "Kbuild/b.c": "b"})

    def test_owns_up_to_a_partial_change_and_can_finish_it(self):
        stock, replace = snapshot(self.linux), Path.replace

        def fail_on_core(source, target):
            if target == self.core:
                raise PermissionError(target)
            return replace(source, target)

        with mock.patch.object(Path, "replace", fail_on_core):
            self.assertRaises(tree.PartlyChanged, self.graft, IN_B)
        self.assertFalse(list(self.linux.rglob("*.truestack-new")))
        self.graft(IN_B)
        with mock.patch.object(Path, "replace", fail_on_core):
            self.assertRaises(tree.PartlyChanged, tree.ungraft, self.linux, NOTHING)
        tree.ungraft(self.linux, NOTHING)
        self.assertEqual(snapshot(self.linux), stock)


class Make(InTemporaryTree):
    series = kernel.SERIES

    def make(self, target, *variables, identity=IDENTITY):
        return subprocess.run(["make", "-sC", payload.PROJECT, target, f"KSRC={self.linux}",
                               *variables], capture_output=True, text=True,
                              env=host.environment(**identity))

    def git(self, *arguments):
        return host.run("git", *arguments, cwd=self.linux, env=IDENTITY)

    def commit(self):
        self.git("init")
        self.git("add", "--all")
        self.git("commit", "--message=A state")

    def copy_hooked_files(self):
        source, hooks = kernel.source(self.series), payload.load(patches.HERE).hooks
        for path in {*(insertion.path for hook in hooks for insertion in hook.alternatives),
                     *(hook.condition[0] for hook in hooks if hook.condition)}:
            if (source / path).exists():
                (self.linux / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source / path, self.linux / path)
        # As in Linux. Debian's ignores everything.
        (self.linux / ".gitignore").write_text(".*\n!.gitignore\n")

    def test_undoes_in_a_clone(self):
        self.copy_hooked_files()
        stock = snapshot(self.linux)
        self.make("graft")
        self.commit()
        for lost in (False, True):
            self.git("clone", ".", clone := self.work / f"clone {lost}")
            shutil.rmtree(clone / ".git")
            self.assertTrue((clone / tree.MANIFEST).exists())
            if lost:
                (clone / tree.MANIFEST).unlink()
            self.assertEqual(self.make("ungraft", f"KSRC={clone}").stderr, "")
            self.assertEqual(snapshot(clone), stock)

    def test_series_applies_and_holds_the_graft(self):
        self.copy_hooked_files()
        stock = snapshot(self.linux)
        self.assertEqual(self.make("patches", f"PATCHES={self.work}/a series").stderr, "")
        self.assertEqual(snapshot(self.linux), stock)
        shutil.copytree(self.linux, grafted := self.work / "grafted")
        tree.graft(grafted, payload.load())
        self.commit()
        self.git("am", *sorted(self.work.glob("a series/*.patch")))
        self.assertNotIn("Signed-off-by", self.git("log"))
        self.assertRegex((self.linux / "MAINTAINERS").read_text("latin-1"), r"\n\nTRUESTACK")
        for path, (_, data) in snapshot(grafted).items():
            if data and not re.match(r"[^/]*$|Documentation/|arch/mips/kernel/", str(path)):
                unmarked = re.sub(rb"(?m)^(/\*|#) truestack: (begin|end).*\n", b"", data)
                self.assertEqual((self.linux / path).read_bytes(), unmarked, path)
        probes = (self.linux / "arch/mips/kernel/kprobes.c").read_text()
        self.assertNotIn("TRUESTACK", probes)
        self.assertEqual(re.findall(r"__kretprobe_trampoline_handler\(regs, (.*)\);", probes),
                         ["(void *)regs->regs[29]"])

    def test_series_needs_an_author(self):
        self.copy_hooked_files()
        done = self.make("patches", f"PATCHES={self.work}/series", identity={
            "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull})
        self.assertIn("user.email", done.stderr)
        self.assertFalse((self.work / "series").exists())

    def test_grafts_twice_and_undoes(self):
        self.copy_hooked_files()
        stock = snapshot(self.linux)
        self.assertEqual(self.make("graft").stderr, "")
        grafted = snapshot(self.linux)
        self.assertIn(Path("drivers/perf/Kconfig.truestack"), grafted)
        self.assertEqual(self.make("graft").returncode, 0)
        self.assertEqual(snapshot(self.linux), grafted)
        self.assertEqual(self.make("ungraft").returncode, 0)
        self.assertEqual(snapshot(self.linux), stock)

    def test_refuses_another_kernel(self):
        before = snapshot(self.linux)
        done = self.make("graft")
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("no place in drivers/perf/Kconfig", done.stderr)
        self.assertEqual(snapshot(self.linux), before)

    def test_refuses_what_is_no_kernel(self):
        self.core.unlink()
        self.assertIn("not a Linux source tree", self.make("graft").stderr)
