# SPDX-License-Identifier: GPL-2.0
"""The truestack command on made-up systems and recordings, and what goes into its package."""
import json
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from graft.payload import PROJECT
from testing import command
from testing.vm.guests import host
from testing.vm.guests.table import GUESTS

VERSION = re.search(r'PACKAGE_VERSION="(.*)"', (PROJECT / "dkms.conf").read_text())[1]


class Command(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory())) / "a (b) [c]"
        self.work.mkdir()

    def write(self, files):
        for path, text in files.items():
            (self.work / path).parent.mkdir(parents=True, exist_ok=True)
            (self.work / path).write_text(f"{text}\n")

    def truestack(self, *arguments, status=0):
        done = subprocess.run([command.build(), *arguments], cwd=self.work, capture_output=True,
                              text=True, errors="replace", timeout=60)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stderr if status == 2 else done.stdout


class Arguments(Command):
    def test_names_each_mistake(self):
        self.write({"text": "no recording"})
        for arguments, message in {
                "": "say what to do", "stat": '"stat" is none of', "check now": 'given "now"',
                "status --jason": "no option --jason", "status -x": "no option -x",
                "status --sysroot": "needs a value", "status --sysroot gone": "gone: No such",
                "status --sysroot .": "not both mounted", "explain": "perf.data does not exist",
                "explain text": "not a recording", "explain .": "not a plain file",
                "explain /bin/sh": "give an address", "explain text 10": "not an ELF file",
                "explain gone 10": "gone: No such", "explain /bin/sh main": "hexadecimal",
                "explain /bin/sh -- -1": "hexadecimal", "explain /bin/sh fffffff": "nothing at",
                "explain -r text": "need a file and an address", "explain -n x": "whole number",
                "explain a 1 b": 'also given "b"'}.items():
            self.assertIn(message, self.truestack(*arguments.split(), status=2))

    def test_manual_and_completion_have_each_option(self):
        sources = PROJECT / "tools/truestack"
        options = {name for file in sources.rglob("*.c")
                   for name in re.findall(r'\{ "(\w+)", \w+_argument', file.read_text())}
        script = ('. "$1"; COMP_CWORD=2; for name in status check explain; do COMP_WORDS=(t $name);'
                  ' _truestack t -- $name; echo "${COMPREPLY[@]}"; done')
        completed = host.run("bash", "-c", script, "bash", sources / "completion.bash")
        self.assertEqual(set(re.findall(r"--(\w+)", completed)), options)
        manual = (sources / "truestack.1").read_text()
        self.assertLessEqual(options, set(re.findall(r"\\-\\-(\w+)", manual)))

    def test_is_built_without_the_tests(self):
        listed = "".join(file.read_text() for file in command.build().parent.rglob("*.d"))
        self.assertIn("ring.h", listed)
        self.assertNotIn("testing/", listed)

    def test_versions_agree(self):
        self.assertEqual(self.truestack("--version"), f"truestack {VERSION}\n")
        self.assertIn(f"({VERSION})", (PROJECT / "debian/changelog").read_text().split("\n")[0])
        self.assertRegex((PROJECT / "rpm/truestack.spec").read_text(), f"\nVersion: +{VERSION}\n")


class Status(Command):
    BUILT = {"lib/modules/6.0/modules.dep": "updates/dkms/truestack.ko.xz:"}
    HEADERS = {"lib/modules/6.0/build/Makefile": ""}
    LOADED = {"sys/module/truestack/initstate": "live", "sys/module/truestack/version": VERSION,
              "sys/module/truestack/parameters/enable": "Y",
              "sys/module/truestack/parameters/scan_percent": 25,
              **{f"sys/kernel/truestack/stats/{name}": count for name, count in dict(
                  end_root=99960, end_depth=10, end_no_rule=30, frames=10**12).items()}}
    STATS = "sys/kernel/truestack/stats"
    PATCH = {"sys/kernel/livepatch/fix_1/vmlinux/perf_callchain_user,1/patched": 1}

    def status(self, files, status):
        self.setUp()
        self.write({"proc/sys/kernel/osrelease": "6.0", "sys/kernel/notes": "", **files})
        words = self.truestack("status", "--sysroot", self.work, status=status)
        found = json.loads(self.truestack("status", "--json", "--sysroot", ".", status=status))
        for problem in found["problems"]:
            self.assertIn(problem["what"], words)
            self.assertIn(problem["remedy"], words)
        return found, words

    def test_says_why_it_is_not_loaded(self):
        dkms = f"var/lib/dkms/truestack/{VERSION}"
        functions = "sys/kernel/tracing/enabled_functions"
        for reason, text, files in (
                ("no_headers", "linux-headers-6.0", {}),
                ("not_built", "dkms autoinstall", self.HEADERS),
                ("unsupported_kernel", 'lacks "it"',
                 self.HEADERS | {f"{dkms}/verdict-6.0": '7\nit lacks "it"\nmore'}),
                ("build_failed", "make.log",
                 self.HEADERS | {f"{dkms}/verdict-6.0": 7, f"{dkms}/build/make.log": "for 6.0"}),
                ("ftrace_off", "ftrace_enabled=1", {"proc/sys/kernel/ftrace_enabled": 0}),
                ("live_patch", "fix_1", self.PATCH | {"sys/kernel/livepatch/fix_1/enabled": 1}),
                ("redirected", "probe", {functions: "a (1)\nperf_callchain_user (1) R I     M"}),
                ("modules_disabled", "Reboot", {"proc/sys/kernel/modules_disabled": 1}),
                ("signature", "mokutil",
                 self.BUILT | {"sys/kernel/security/lockdown": "none [integrity]"}),
                ("start_failed", "dmesg", {"sys/module/truestack/version": VERSION}),
                ("not_loaded", "modprobe", self.BUILT | self.PATCH | {
                    "sys/kernel/livepatch/fix_1/enabled": 0, functions: "perf_callchain_user (1) R",
                    "sys/kernel/security/lockdown": "[none] integrity"})):
            found, words = self.status(files, 1)
            self.assertEqual([problem["id"] for problem in found["problems"]], [reason])
            self.assertIn(text, words)
            self.assertFalse(found["loaded"])

    def test_gives_the_share_and_the_commonest_reason(self):
        found, words = self.status(self.LOADED, 0)
        self.assertEqual((found["form"], found["problems"]), ("module", []))
        self.assertEqual(found["counters"]["frames"], 10**12)
        self.assertEqual(found["chains"]["commonest_cut"]["id"], "end_no_rule")
        self.assertRegex(words, r"99\.9% whole, of 100000\n.*40, of which 30 .*\n.*explain")

    def test_a_guess_is_not_whole(self):
        found, words = self.status(self.LOADED | {f"{self.STATS}/end_guess": 100000}, 0)
        self.assertEqual(found["chains"]["commonest_cut"]["id"], "end_guess")
        self.assertIn("49.9% whole, of 200000", words)

    def test_shows_tables_where_the_kernel_has_them(self):
        found, words = self.status(self.LOADED, 0)
        self.assertIsNone(found["table_kb"])
        self.assertNotIn("Tables", words)
        files = self.LOADED | {f"{self.STATS}/{name}": count for name, count in dict(
            tables=7, table_kb=950, parts_built=30, parts_dropped=4, build_us=12345,
            files_refused=2, processes=5).items()}
        for limit, problems in ((4096, []), (1000, ["tables_full"])):
            found, words = self.status(
                files | {"sys/module/truestack/parameters/table_kb": limit}, 0)
            self.assertEqual((found["table_kb"], found["counters"]["table_kb"]), (limit, 950))
            self.assertEqual([problem["id"] for problem in found["problems"]], problems)
            self.assertRegex(words, f"7 files of 5 processes, in 950 KiB of {limit}\n"
                             ".*30 parts in 12 ms, 4 dropped, 2 files refused")

    def test_has_words_for_each_end(self):
        ends = re.findall(r"X\([A-Z_]+, (\w+)\)",
                          (PROJECT / "drivers/perf/truestack/walk/walk.h").read_text())
        self.assertIn("depth", ends)
        for end in set(ends) - {"root"} | {"novel"}:
            _, words = self.status(self.LOADED | {f"sys/kernel/truestack/stats/end_{end}": 99}, 0)
            self.assertIn(f"end_{end}", words)
            self.assertEqual("does not know" in words, end == "novel", end)

    def test_finds_problems_when_loaded(self):
        for problem, status, file, text in (("off", 1, "parameters/enable", "N"),
                                            ("no_scanning", 0, "parameters/scan_percent", 0),
                                            ("other_version", 0, "version", "0.0.1")):
            found, _ = self.status(self.LOADED | {f"sys/module/truestack/{file}": text}, status)
            self.assertEqual([problem["id"] for problem in found["problems"]], [problem])

    def test_names_the_driver(self):
        for expected, files in (
                ([None, None], {"software/type": 1, "uncore/cpumask": 0}),
                (["stock", "skylake"], {"cpu/caps/pmu_name": "skylake"}),
                (["stock", "armv8_pmuv3"], {"armv8_pmuv3/cpus": "0-3"}),
                (["truestack", "K8"], {"cpu/caps/pmc_class": "K8", "a/caps/pmc_class": "TSC"})):
            found, _ = self.status({f"sys/bus/event_source/devices/{path}": text
                                    for path, text in files.items()}, 1)
            self.assertEqual([found["pmu_driver"], found["pmu_name"]], expected)


class Address(Command):
    def test_agrees_with_the_compiler_on_each_architecture(self):
        self.write({"a.c": "void g(char *); int f(void) { char a[200]; g(a); return *a; }"})
        for name, option in (("amd64", "-O2"), ("arm64", "-O2"), ("mipsel", "-EL"),
                             ("mipsel", "-EB"), ("ppc64el", "-mlittle"), ("ppc64el", "-mbig"),
                             ("i386", "-fvisibility=hidden")):
            guest = GUESTS[name]
            host.install(*guest.toolchain)
            host.run(guest.cc, "-O2", option, "-shared", "-nostdlib", "-fpic", "-funwind-tables",
                     "a.c", "-o", "a.so", cwd=self.work)
            listing = host.run(f"{guest.triple}-objdump", "-d", "-j.text", self.work / "a.so")
            call, mnemonic = re.findall(r"(\w+):\t.*\t(call|bl|jalr)\s", listing)[-1]
            output = self.truestack("explain", "a.so", call)
            self.assertRegex(output, rf"\n=> +{call}  {mnemonic} ")
            rules = dict(re.findall(r"^(\S+): +(cfa=.*)", output, re.M))
            self.assertRegex(rules[".eh_frame"], r"cfa=sp\+\d{3}.* ra=\[cfa")
            self.assertEqual(rules["table"], rules[".eh_frame"], (name, option))
            self.assertEqual(rules["truestack"], rules["table"])
            self.assertEqual(rules["scan"].split()[1], rules["table"].split()[1], (name, option))


USER, KERNEL, DEFERRED = (2**64 - n for n in (512, 128, 640))
UNPROVED = "does not show|only a doubtful"
BASE = 0x7f0000000000
PROGRAM = """
    .macro function name
    .p2align 9, 0xcc
    .globl \\name; .type \\name, @function; .size \\name, 16
\\name:
    .endm
    function _start; xor %ebp, %ebp; and $-16, %rsp; call plain
started: hlt
    function plain; push %rbx; call lost
returned: pop %rbx; ret
    function lost; and $-64, %rsp
stuck: jmp stuck
"""


def record(kind, body, misc=2):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def sideband(kind, body, pid, time, misc=2):
    return record(kind, body + bytes(-len(body) % 8) + struct.pack("<IIQ", pid, pid, time), misc)


def mapping(pid, time, path, build_id=b""):
    return sideband(10, struct.pack("<IIQQQI20s8x", pid, pid, BASE, 1 << 20, 0, 20, build_id)
                    + bytes(path) + b"\0", pid, time, 2 | bool(build_id) << 14)


def sample(pid, time, *chain):
    return record(9, struct.pack(f"<QIIQQ{len(chain)}Q", 0, pid, pid, time, len(chain), *chain))


def recording(*records, sample_type=0x27, flags=0):
    """The layout is that of perf.data-file-format.txt in Linux. Its depth limit is 9."""
    attr = struct.pack("<IIQQQQQ60xH18x", 1, 128, 0, 0, sample_type, 0, 1 << 18 | flags, 9)
    data = b"".join(records)
    return (struct.pack("<8s8Q32x", b"PERFILE2", 104, 144, 104, 144, 248, len(data), 0, 0)
            + attr + bytes(16) + data)


class Recording(Command):
    def setUp(self):
        super().setUp()
        self.write({"a.s": PROGRAM})
        self.program = self.work / "a.out"
        host.run("gcc", "-nostdlib", "-static-pie", "a.s", cwd=self.work)
        self.at = {name: BASE + int(address, 16) for address, _, name
                   in map(str.split, host.run("nm", self.program).splitlines())}

    def explain(self, data, status=0):
        (self.work / "perf.data").write_bytes(data)
        return self.truestack("explain", status=status)

    def places(self, *records):
        return re.findall(r"(\d+) +[\d.]+%  (\S+) in .*\n +(.*)", self.explain(recording(*records)))

    def assert_places(self, found, *expected):
        self.assertEqual([(int(count), symbol) for count, symbol, _ in found],
                         [place[:2] for place in expected])
        for (_, _, reason), place in zip(found, expected):
            self.assertRegex(reason, place[2])

    def test_ranks_places_with_their_reasons(self):
        lost, ra, root = self.at["stuck"], self.at["returned"], self.at["started"] - 1
        chains = ([(USER, lost, ra - 1, root)] * 25 + [(KERNEL, 2**63, USER, lost)] * 5
                  + [(USER, lost, *[ra - 1] * 8)] * 4 + [(USER, lost, ra)] * 3
                  + [(USER, lost, 5)] * 2 + [(USER, lost, USER, USER, ra - 1), (KERNEL, 2**63)])
        records = mapping(1, 1, self.program), *(sample(1, 2, *chain) for chain in chains)
        self.assert_places(self.places(*records), (5, "lost", UNPROVED),
                           (4, "plain", "depth"), (3, "plain", "stock chain"),
                           (2, "[unknown]", "No code was mapped"), (1, "plain", "gives a rule"))
        output = self.explain(recording(*records))
        self.assertIn("40 user chains, of which 62.5% are whole", output)
        self.assertIn(f"plain in {self.program}, at -r {ra - BASE:x}\n", output)

    def test_follows_fork_and_exec_by_time(self):
        fork = sideband(7, struct.pack("<4IQ", 2, 1, 2, 1, 2), 2, 2, misc=0)
        execve = sideband(3, struct.pack("<II", 2, 2) + b"sh\0", 2, 4, misc=1 << 13)
        lost = USER, self.at["stuck"]
        self.assert_places(
            self.places(sample(2, 5, *lost), sample(2, 3, *lost), sample(1, 6, *lost), execve, fork,
                        mapping(1, 1, self.program)),
            (2, "lost", UNPROVED), (1, "[unknown]", "No code was mapped"))

    def test_counts_a_deferred_chain_for_each_of_its_samples(self):
        early = sample(1, 2, KERNEL, 2**63, DEFERRED, 77)
        late = sideband(22, struct.pack("<3Q", 77, 1, self.at["stuck"]), 1, 3)
        self.assert_places(self.places(mapping(1, 1, self.program), early, early, late),
                           (2, "lost", UNPROVED))

    def test_gives_no_reason_without_the_code(self):
        (self.work / "cut").write_bytes(self.program.read_bytes()[:4200])
        for reason, *mapped in (("is gone", self.work / "gone"), ("damaged", self.work / "cut"),
                                ("in no file", b"//anon"), ("has changed", self.program, b"other")):
            self.assert_places(
                self.places(mapping(1, 1, *mapped), sample(1, 2, USER, self.at["stuck"])),
                (1, "[unknown]", reason))

    def test_names_what_is_wrong_with_a_recording(self):
        one = sample(1, 2, USER, BASE)
        for message, data in {
                "no call chains": recording(one, sample_type=7), "unfinished": recording(),
                "not dwarf": recording(one, flags=1 << 22), "big-endian": b"2ELIFREP" * 20,
                "compressed": recording(record(81, b"z")), "cut short": recording(one)[:-8],
                "no sample with a user chain": recording(sample(1, 2, KERNEL, 2**63))}.items():
            self.assertIn(message, self.explain(data, status=2))

    def test_survives_any_damaged_word(self):
        data = recording(mapping(1, 1, b"//anon"), sample(1, 2, USER, BASE))
        for at in range(0, len(data), 4):
            for word in (b"\0" * 4, b"\xff" * 4):
                (self.work / "perf.data").write_bytes(data[:at] + word + data[at + 4:])
                done = subprocess.run([command.build(), "explain"], cwd=self.work,
                                      capture_output=True, timeout=60)
                self.assertIn(done.returncode, (0, 2), (at, word))


class Obstacle(Command):
    GOOD = "X86_64 PERF_EVENTS DYNAMIC_FTRACE_WITH_ARGS"

    def obstacle(self, options, *arguments):
        self.write({"include/config/auto.conf": "\n".join(f"CONFIG_{option}=y"
                                                          for option in options.split())})
        return host.run(PROJECT / "tools/obstacle", *arguments, self.work)

    def test_goes_by_options(self):
        self.assertEqual(self.obstacle(self.GOOD), "")
        power = "PPC64 PERF_EVENTS DYNAMIC_FTRACE_WITH_REGS PPC_KERNEL_PCREL"
        self.assertEqual(self.obstacle(power + " LIVEPATCH"), "")
        for options, reason in ((power, "LIVEPATCH"), ("X86_64 PERF_EVENTS", "FTRACE"),
                                ("X86_64", "PERF_EVENTS"), ("MIPS", "not for x86-64"),
                                (self.GOOD + " TRUESTACK", "built in")):
            self.assertIn(reason, self.obstacle(options))

    def test_goes_by_exports(self):
        self.write({"Module.symvers": "0x1\tprobe_kernel_read\tvmlinux"})
        self.assertIn("does not export copy_from_kernel_nofault", self.obstacle(self.GOOD))

    def test_tries_the_compiler(self):
        self.write({"Makefile": "modules:\n\t@echo 'a.c: error: no such member'; false"})
        self.assertRegex(self.obstacle(self.GOOD, "--compile"), "not compile.*\n.*no such member")
