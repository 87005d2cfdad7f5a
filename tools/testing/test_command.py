# SPDX-License-Identifier: GPL-2.0
"""The truestack command on made-up systems, with this machine's perf, and in its package."""
import json
import os
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

from graft.payload import PROJECT
from testing import command
from testing.vm.guests import host
from testing.vm.guests.table import GUESTS

VERSION = re.search(r'PACKAGE_VERSION="(.*)"', (PROJECT / "dkms.conf").read_text())[1]


class Command(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory())) / "a (b) [c]"
        self.work.mkdir()
        host.install("linux-perf")
        # perf keeps its build-id cache at home.
        self.env = os.environ | {"HOME": str(self.work)}

    def write(self, files):
        for path, text in files.items():
            (self.work / path).parent.mkdir(parents=True, exist_ok=True)
            (self.work / path).write_text(f"{text}\n")

    def attempt(self, *arguments, status=0, before=(), **more):
        done = subprocess.run([*before, command.build(), *arguments], cwd=self.work, env=self.env,
                              capture_output=True, text=True, errors="replace", timeout=120, **more)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def truestack(self, *arguments, status=0, **more):
        done = self.attempt(*arguments, status=status, **more)
        return done.stderr if status == 2 else done.stdout


class Arguments(Command):
    def test_names_each_mistake(self):
        self.write({"text": "no recording"})
        for arguments, message in {
                "": "say what to do", "stat": '"stat" is none of', "check now": 'given "now"',
                "status --jason": "no option --jason", "status -x": "no option -x",
                "status --sysroot": "needs a value", "status --sysroot gone": "gone: No such",
                "status -w 0": "at least 1", "status --watch soon": "whole number",
                "status --sysroot .": "not both mounted", "explain": "perf.data does not exist",
                "explain text": "not a recording", "explain .": "not a recording",
                "explain /bin/sh": "give an address", "explain text 10": "not an ELF file",
                "explain gone 10": "gone: No such", "explain /bin/sh main": "hexadecimal",
                "explain /bin/sh -- -1": "hexadecimal", "explain /bin/sh fffffff": "nothing at",
                "explain -r text": "need a file and an address", "explain -n x": "whole number",
                "explain a 1 b": 'also given "b"', "explain /dev/null": "device",
                "record": "say what to record", "record -o - true": "needs a file",
                "record -F 9 -gp1,99999999": "no process 99999999"}.items():
            self.assertIn(message, self.truestack(*arguments.split(), status=2))

    def test_manual_and_completion_have_each_option(self):
        sources = PROJECT / "tools/truestack"
        options = {name for file in sources.rglob("*.c")
                   for name in re.findall(r'\{ "(\w+)", \w+_argument', file.read_text())}
        script = ('. "$1"; COMP_CWORD=2; for name in python status check explain; do'
                  ' COMP_WORDS=(t $name); _truestack t -- $name; echo "${COMPREPLY[@]}"; done')
        completed = host.run("bash", "-c", script, "bash", sources / "completion.bash")
        self.assertEqual(set(re.findall(r"--(\w+)", completed)), options)
        script = script.replace("python status check explain", "record")
        self.assertIn("--pid", host.run("bash", "-c", script, "bash", sources / "completion.bash"))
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
        self.assertRegex(words, r"99\.9% whole, of 99990\n.*30, of which 30 .*\n.*explain")

    def test_a_depth_that_the_consumer_chose_is_no_fault(self):
        files = self.LOADED | {f"{self.STATS}/end_no_rule": 0, f"{self.STATS}/end_depth": 10**6}
        found, words = self.status(files, 0)
        self.assertEqual(found["chains"], dict(walks=1099960, whole=99960, at_depth=10**6,
                                               whole_percent=100, commonest_cut=None))
        self.assertRegex(words, "100.0% whole, of 99960\nAt depth: +1000000 more")
        found, words = self.status(files | {f"{self.STATS}/end_root": 0}, 0)
        self.assertIsNone(found["chains"]["whole_percent"])
        self.assertNotIn("whole", words)

    def test_a_guess_is_not_whole(self):
        found, words = self.status(self.LOADED | {f"{self.STATS}/end_guess": 100000}, 0)
        self.assertEqual(found["chains"]["commonest_cut"]["id"], "end_guess")
        self.assertIn("49.9% whole, of 199990", words)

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
        for end in set(ends) - {"root", "depth"} | {"novel"}:
            _, words = self.status(self.LOADED | {f"sys/kernel/truestack/stats/end_{end}": 99}, 0)
            self.assertIn(f"end_{end}", words)
            self.assertEqual("does not know" in words, end == "novel", end)

    def test_finds_problems_when_loaded(self):
        for problem, status, file, text in (("off", 1, "parameters/enable", "N"),
                                            ("no_scanning", 0, "parameters/scan_percent", 0),
                                            ("other_version", 0, "version", "0.0.1")):
            found, _ = self.status(self.LOADED | {f"sys/module/truestack/{file}": text}, status)
            self.assertEqual([problem["id"] for problem in found["problems"]], [problem])

    def test_shows_the_cgroups_and_says_which_are_missing(self):
        only, exempt = (f"sys/module/truestack/parameters/{name}_cgroup"
                        for name in ("only", "except"))
        files = self.LOADED | {only: "/a/b", exempt: ""}
        for top in ("sys/fs/cgroup", "sys/fs/cgroup/unified"):
            mounted = files | {f"{top}/cgroup.controllers": "", f"{top}/a/b/cgroup.procs": ""}
            found, words = self.status(mounted, 0)
            self.assertEqual((found["only_cgroup"], found["except_cgroup"], found["problems"]),
                             ("/a/b", None, []))
            self.assertRegex(words, "Only for: +the cgroup /a/b\nCounters")
        for files, text in ((files, "only_cgroup is /a/b, but cgroup v2 is not mounted"),
                            (mounted | {exempt: "/a/c"}, "except_cgroup is /a/c, and there is no")):
            found, words = self.status(files, 0)
            self.assertEqual([problem["id"] for problem in found["problems"]], ["no_such_cgroup"])
            self.assertIn(text, words)

    @unittest.skipIf(os.geteuid(), "it takes root to watch")
    def test_says_why_it_cannot_watch(self):
        self.status(self.LOADED, 0)
        for message in ("mount -t tracefs", "has no tracepoint"):
            self.assertIn(message, self.truestack("status", "-w1", "--sysroot", ".", status=2))
            (self.work / "sys/kernel/tracing/instances").mkdir(parents=True, exist_ok=True)

    def test_names_the_driver(self):
        for expected, files in (
                ([None, None], {"software/type": 1, "uncore/cpumask": 0}),
                (["stock", "skylake"], {"cpu/caps/pmu_name": "skylake"}),
                (["stock", "armv8_pmuv3"], {"armv8_pmuv3/cpus": "0-3"}),
                (["truestack", "K8"], {"cpu/caps/pmc_class": "K8", "a/caps/pmc_class": "TSC"})):
            found, _ = self.status({f"sys/bus/event_source/devices/{path}": text
                                    for path, text in files.items()}, 1)
            self.assertEqual([found["pmu_driver"], found["pmu_name"]], expected)


class Check(Command):
    def test_json_has_the_trials_and_the_verdict(self):
        loaded = Path("/sys/kernel/truestack").exists()
        found = json.loads(self.truestack("check", "--json", status=int(not loaded)))
        self.assertEqual((found["loaded"], found["passed"]), (loaded, loaded))
        self.assertLessEqual({"timer", "page faults"}, {row["event"] for row in found["trials"]})
        for row in found["trials"]:
            self.assertEqual(row["fault"] is None, loaded, row)
            self.assertGreater(row["exact"] + row["short"] + row["wrong"], 0, row)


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
            self.assertEqual(json.loads(self.truestack("explain", "--json", "a.so", call)),
                             {"file": "a.so", "address": call, "return": False,
                              "eh_frame": rules.pop(".eh_frame"), **rules})
            self.assertEqual(rules["scan"].split()[1], rules["table"].split()[1], (name, option))


USER, KERNEL = (2**64 - n for n in (512, 128))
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
    function __libc_start_main; push %rbx; call plain
entered: hlt
    function _ZN4shop4Cart5totalEv
mangled: ret
    function lost; and $-64, %rsp
stuck: jmp stuck
"""


def record(kind, body, misc=2):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def sideband(kind, body, pid, time, misc=2):
    return record(kind, body + bytes(-len(body) % 8) + struct.pack("<IIQ", pid, pid, time), misc)


def mapping(pid, time, path, build_id=b"", base=BASE):
    return sideband(10, struct.pack("<IIQQQI20sII", pid, pid, base, 1 << 20, 0, len(build_id),
                                    build_id, 5, 2)
                    + bytes(path) + b"\0", pid, time, 2 | bool(build_id) << 14)


def sample(pid, time, *chain):
    return record(9, struct.pack(f"<QIIQQ{len(chain)}Q", chain[1], pid, pid, time, len(chain),
                                 *chain), 1 if chain[0] == KERNEL else 2)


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
        host.run("strip", "--discard-all", "a.out", cwd=self.work)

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

    def test_gives_no_verdict_without_the_code(self):
        (self.work / "cut").write_bytes(self.program.read_bytes()[:4200])
        for reason, *mapped in (("is gone", self.work / "gone"), ("damaged", self.work / "cut"),
                                ("not the one that ran", self.program, b"other" * 4),
                                ("not the one that ran", b"/usr/bin/perf")):
            chain = USER, self.at["stuck"], self.at["started"] - 1
            records = mapping(1, 1, *mapped), sample(1, 2, *chain)
            self.assertRegex(self.explain(recording(*records)),
                             f"1 user chains, and it is unknown whether(?s:.*){reason}")
        self.assert_places(self.places(mapping(1, 1, b"//anon"), sample(1, 2, *chain)),
                           (1, "[unknown]", "in no file"))

    def test_needs_no_program_beyond_the_start_routine(self):
        other = BASE + (1 << 30)
        records = (mapping(1, 1, self.program), mapping(1, 1, b"/a (deleted)", base=other),
                   sample(1, 2, USER, self.at["stuck"], self.at["entered"] - 1, other + 99),
                   sample(1, 2, USER, self.at["stuck"], self.at["returned"] - 1, other + 99))
        self.assertIn("50.0% are whole and 50.0% unknown", self.explain(recording(*records)))

    def test_json_has_demangled_names_and_any_path(self):
        odd = self.work / 'é "q" (x)'
        shutil.copy(self.program, odd)
        self.explain(recording(mapping(1, 1, odd), sample(1, 2, USER, self.at["mangled"]),
                               sample(1, 2, USER, self.at["stuck"], self.at["started"] - 1)))
        found = json.loads(self.truestack("explain", "--json"))
        self.assertIn("gives a rule", found["places"][0].pop("what"))
        self.assertRegex(found["places"][0].pop("function"), r"^shop::Cart::total(\(\))?$")
        self.assertEqual(found, dict(recording="perf.data", chains=2, whole=1, unknown=0, places=[
            {"count": 1, "file": str(odd), "return": False,
             "address": f"{self.at['mangled'] - BASE:x}", "reason": "has_rule"}]))

    def test_takes_little_longer_than_perf_on_many_mappings(self):
        bases = range(BASE, BASE + (60000 << 20), 1 << 20)
        chain = self.at["stuck"] - BASE, self.at["returned"] - 1 - BASE
        (self.work / "perf.data").write_bytes(recording(
            *(mapping(1, 1, self.program, base=base) for base in bases),
            *(sample(1, 2, USER, *(base + at for at in chain)) for base in bases[:40000])))
        command.build()
        start = os.times()
        host.run("perf", "script", cwd=self.work)
        middle = os.times()
        self.assertRegex(self.truestack("explain"), "40000 100.0%  plain")
        # The children's CPU time, which a busy machine does not move
        perf, ours = (sum(b[2:4]) - sum(a[2:4]) for a, b in ((start, middle), (middle, os.times())))
        self.assertLess(ours, perf + 2)

    def test_names_what_is_wrong_with_a_recording(self):
        one = sample(1, 2, USER, BASE)
        for message, data in {
                "no call chains": recording(one, sample_type=7), "terminated": recording(),
                "not dwarf": recording(one, flags=1 << 22), "not a recording": b"text" * 99,
                "no sample with a user chain": recording(sample(1, 2, KERNEL, 2**63))}.items():
            self.assertIn(message, self.explain(data, status=2))

    def test_names_a_missing_perf(self):
        (self.work / "perf.data").write_bytes(recording())
        self.env["PATH"] = str(self.work)
        for arguments in (["explain"], ["record", "/bin/true"]):
            self.assertIn("perf is not installed", self.truestack(*arguments, status=2))


# It keeps frame records, so that its chains are whole with the stock walk too. It runs for ever,
# or for a moment if it has an argument.
SPINNER = """
    .globl _start; _start: xor %ebp, %ebp; mov (%rsp), %rdi; call "outer<a&b>;c"
    mov $60, %eax; xor %edi, %edi; syscall
    .p2align 9, 0xcc
    .type "outer<a&b>;c", @function; .size "outer<a&b>;c", 16
    "outer<a&b>;c": push %rbp; mov %rsp, %rbp; call "spin 12"; pop %rbp; ret
    .p2align 5
    .type "spin 12", @function; .size "spin 12", 32
    "spin 12": push %rbp; mov %rsp, %rbp; dec %edi; mov $900000000, %ecx
    1: sub %edi, %ecx; jnz 1b; pop %rbp; ret
"""
EVENT = "-e", "cpu-clock:u"


@unittest.skipIf(os.geteuid(), "it takes root to record, and to mount")
class Live(Command):
    def setUp(self):
        super().setUp()
        self.write({"a.s": SPINNER, "depth": 127})
        host.run("gcc", "-nostdlib", "-static-pie", "-Wl,--build-id", "a.s", "-o", "spinner",
                 cwd=self.work)
        host.run("strip", "--strip-symbol=_start", "spinner", cwd=self.work)

    def start(self, *words, **more):
        process = self.enterContext(subprocess.Popen(words, cwd=self.work, env=self.env, **more))
        self.addCleanup(process.kill)
        return process

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)

    def spinner(self, *words):
        pid = self.start(*words or ["./spinner"]).pid
        self.wait_until(lambda: Path(f"/proc/{pid}/comm").read_text() in ("spinner\n", "sleep\n"))
        return str(pid)


class Explain(Live):
    def record(self, *arguments):
        subprocess.run(["perf", "record", "-qg", "-o", "perf.data", *EVENT, *arguments],
                       cwd=self.work, env=self.env, check=True)

    def assert_whole(self, *arguments, **more):
        found = json.loads(self.truestack("explain", "--json", *arguments, **more))
        self.assertGreater(found["whole"], 20, found)
        self.assertGreaterEqual(found["whole"], found["chains"] - 2, found)

    def test_reads_each_form_of_recording(self):
        for option in ("-z", "--threads", "--buildid-mmap"):
            self.record(option, "-o", "it", "./spinner", "briefly")
            self.assert_whole("it")
            (self.work / "it").rename(self.work / f"it{option}")
        with open(self.work / "it-z") as file:
            self.assert_whole("-", stdin=file)
        piped = self.start("perf", "record", "-qg", *EVENT, "-o-", "./spinner", "briefly",
                           stdout=subprocess.PIPE)
        self.assert_whole("-", stdin=piped.stdout)

    def test_finds_a_program_that_has_been_upgraded_since(self):
        self.record("./spinner", "briefly")
        (self.work / "spinner").unlink()
        shutil.copy("/usr/bin/perf", self.work / "spinner")
        self.assert_whole()

    def test_finds_a_program_that_had_been_upgraded_under_its_process(self):
        pid = self.spinner()
        (self.work / "spinner").unlink()
        self.record("-p", pid, "sleep", "0.5")
        self.assert_whole()

    def test_finds_the_program_of_a_container(self):
        pid = self.spinner("unshare", "--mount", "sh", "-c",
                           "mount --bind spinner /usr/bin/sleep && exec /usr/bin/sleep")
        self.record("--no-buildid", "-o", "bare", "-p", pid, "sleep", "0.5")
        self.assert_whole("bare")
        self.record("-p", pid, "sleep", "0.5")
        os.kill(int(pid), signal.SIGKILL)
        self.assert_whole()


class Record(Live):
    def setUp(self):
        super().setUp()
        host.install("libdevel-nytprof-perl")

    def apart(self, script=":"):
        """Run a command with mounts of its own, and a plain file in place of the depth limit."""
        return ("unshare", "--mount", "sh", "-ec", "mount --bind depth "
                f'/proc/sys/kernel/perf_event_max_stack; {script}; exec "$@"', "sh")

    def record(self, *arguments, script=":", status=0):
        return self.attempt("record", *EVENT, *arguments, before=self.apart(script), status=status)

    def depth(self):
        return (self.work / "depth").read_text()

    def test_draws_a_picture_in_which_names_are_text(self):
        done = self.record("-F", "999", "-o", "a b.data", "--", "./spinner", "-o", "other")
        self.assertRegex(done.stdout, r"Picture: +a b.svg\nChains: .* (100|9\d)\.\d% are whole")
        self.assertRegex(done.stdout, r"No names: +33\.\d% .*/spinner\n.*debug symbols")
        self.assertRegex((self.work / "a b.folded").read_text(),
                         r"(?m)^spinner;\[spinner\];outer<a&b>:c;spin_12 \d\d+$")
        titles = [title.text.rpartition(" (")[0] for title
                  in ElementTree.parse(self.work / "a b.svg").findall(".//{*}title")]
        # FlameGraph's script writes angle brackets as round ones.
        self.assertLessEqual({"outer(a&b):c", "spin_12"},
                             {title.replace("<", "(").replace(">", ")") for title in titles})

    def test_raises_the_depth_only_while_it_records(self):
        done = self.record("sh", "-c", "cat depth; ./spinner briefly")
        self.assertEqual((done.stdout.split()[0], self.depth()), ("1024", "127\n"))

    def test_puts_the_depth_back_and_keeps_the_recording_on_any_signal(self):
        pid = self.spinner()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
            data = self.work / f"{number.name}.data"
            process = self.start(
                *self.apart(), "env", "--default-signal", command.build(), "record", "-qm1",
                *EVENT, "-p", pid, "-o", data, stdout=subprocess.PIPE)
            self.wait_until(lambda: data.exists() and data.stat().st_size > 20000)
            self.assertEqual(self.depth(), "1024\n")
            process.send_signal(number)
            process.communicate(timeout=60)
            self.assertEqual(self.depth(), "127\n")
            self.assertEqual(data.with_suffix(".svg").exists(), number != signal.SIGKILL)
            self.assertIn("are whole", self.truestack("explain", data))

    def test_says_that_the_process_has_exited(self):
        pid = self.spinner()
        done = self.record("-p", pid, "--", "sh", "-c", f"sleep 0.5; kill {pid}; sleep 0.2")
        self.assertIn(f"process {pid} has exited during", done.stderr)
        self.assertIn("Picture:", done.stdout)

    def test_keeps_the_last_recording_when_there_is_no_new_one(self):
        self.record("./spinner", "briefly")
        data = (self.work / "perf.data").read_bytes()
        for message, *arguments in (("No such file", "./nothing"), ("nonesuch", "--nonesuch"),
                                    ("no sample", "-c", "1000000000", "true")):
            self.assertRegex(self.record(*arguments, status=2).stderr, message)
            self.assertEqual((self.work / "perf.data").read_bytes(), data)

    def test_stops_before_the_disk_is_full(self):
        pid = self.spinner()
        (self.work / "small").mkdir()
        disk = "mount -t tmpfs -o size=256k none small; cd small"
        done = self.record("-m1", "-p", pid, script=disk)
        self.assertIn("nearly full", done.stderr)
        self.assertIn("Picture:", done.stdout)
        done = self.record("-p", pid, script=f"{disk}; fallocate -l 250k other", status=2)
        self.assertIn("is full", done.stderr)

    def test_says_what_is_denied_without_privileges(self):
        self.work.parent.chmod(0o755)
        self.work.chmod(0o777)
        shutil.copy(command.build(), self.work)
        done = subprocess.run(["./truestack", "record", "-p", self.spinner(), "sleep", "1"],
                              cwd=self.work, env=self.env, user="nobody", capture_output=True,
                              text=True, timeout=60)
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stderr, "nothing is recorded.*run sudo truestack record")

    def test_keeps_the_stacks_without_a_renderer(self):
        (self.work / "bin").mkdir()
        (self.work / "bin/perf").symlink_to(shutil.which("perf"))
        done = self.record("./spinner", "briefly", script="PATH=$PWD/bin", status=2)
        self.assertIn("no renderer is installed", done.stderr)
        self.assertRegex(done.stdout, "Stacks: +perf.folded\nChains:")

    def test_has_a_running_jvm_name_its_methods(self):
        host.install("openjdk-17-jdk-headless")
        self.write({"Slow.java": """class Slow {
            static long hot(long n) { long s = 0; while (n-- > 0) s += n * n % 7; return s; }
            public static void main(String[] a) { System.out.println(); for (;;) hot(9999); } }"""})
        jvm = self.start("java", "-XX:-Inline", "Slow.java", stdout=subprocess.PIPE)
        self.addCleanup(Path(f"/tmp/perf-{jvm.pid}.map").unlink, missing_ok=True)
        jvm.stdout.readline()
        self.record("-p", str(jvm.pid), "--", "sleep", "1")
        self.assertIn("Slow.hot", (self.work / "perf.svg").read_text())

    def test_names_the_functions_of_node(self):
        host.install("nodejs")
        self.write({"a.js": """function hot(n) { let s = 0; while (n--) s += n % 7; return s; }
            console.log(); for (;;) hot(1e8);"""})
        for options, file, text in (((), "stdout", "--perf-basic-prof"),
                                    (("--perf-basic-prof",), "perf.svg", "hot ")):
            node = self.start("node", *options, "a.js", stdout=subprocess.PIPE)
            self.addCleanup(Path(f"/tmp/perf-{node.pid}.map").unlink, missing_ok=True)
            node.stdout.readline()
            self.write({"stdout": self.record("-p", str(node.pid), "--", "sleep", "1").stdout})
            node.kill()
            self.assertIn(text, (self.work / file).read_text())

    def test_takes_names_from_a_debug_package(self):
        notes = host.run("readelf", "-n", self.work / "spinner")
        first, rest = re.findall(r"Build ID: (..)(\w+)", notes)[0]
        symbols = self.work / f"debug/.build-id/{first}/{rest}.debug"
        symbols.parent.mkdir(parents=True)
        host.install("libc6-dbg")  # for the directory on which to mount
        host.run("objcopy", "--only-keep-debug", "spinner", symbols, cwd=self.work)
        host.run("strip", "spinner", cwd=self.work)
        for script, named in ((":", False), ("mount --bind debug /usr/lib/debug", True)):
            self.record("./spinner", "briefly", script=script)
            self.assertEqual("spin_12" in (self.work / "perf.folded").read_text(), named)


class Obstacle(Command):
    GOOD = "X86_64 PERF_EVENTS FSNOTIFY KPROBES DYNAMIC_FTRACE_WITH_ARGS"

    def obstacle(self, options, *arguments):
        self.write({"include/config/auto.conf": "\n".join(f"CONFIG_{option}=y"
                                                          for option in options.split())})
        return host.run(PROJECT / "tools/obstacle", *arguments, self.work)

    def test_goes_by_options(self):
        self.assertEqual(self.obstacle(self.GOOD), "")
        power = "PPC64 PERF_EVENTS FSNOTIFY KPROBES DYNAMIC_FTRACE_WITH_REGS PPC_KERNEL_PCREL"
        self.assertEqual(self.obstacle(power + " LIVEPATCH"), "")
        for options, reason in ((power, "LIVEPATCH"),
                                ("X86_64 PERF_EVENTS FSNOTIFY KPROBES", "FTRACE"),
                                (self.GOOD.replace("FSNOTIFY", ""), "FSNOTIFY"),
                                ("X86_64", "PERF_EVENTS"), ("MIPS", "not for x86-64"),
                                (self.GOOD + " TRUESTACK", "built in")):
            self.assertIn(reason, self.obstacle(options))

    def test_goes_by_exports(self):
        self.write({"Module.symvers": "0x1\tprobe_kernel_read\tvmlinux"})
        self.assertIn("does not export copy_from_kernel_nofault", self.obstacle(self.GOOD))

    def test_tries_the_compiler(self):
        self.write({"Makefile": "modules:\n\t@echo 'a.c: error: no such member'; false"})
        self.assertRegex(self.obstacle(self.GOOD, "--compile"), "not compile.*\n.*no such member")
