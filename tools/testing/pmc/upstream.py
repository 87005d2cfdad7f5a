# SPDX-License-Identifier: GPL-2.0
"""Run "perf test" and Linux's own perf selftests under the stock PMU driver and ours.

Whatever passes with the stock driver must pass with ours.
"""
import argparse
import re
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Sequence

from testing.runner import tap
from testing.vm.guests import cli, host, kernel
from testing.vm.guests.machine import Machine
from testing.vm.guests.table import Guest

from .compare import boot

# A selftest runs each of its parts in a process group of its own, which outlives a time-out. On
# arm64 sigtrap_threads would so leave five threads that never stop, and they starve "perf test".
# On a hybrid some of its parts pass on only one type of core, so it is held to each in turn.
SCRIPT = """
switch=/proc/sys/kernel/perf_user_access
[ ! -e $switch ] || echo 1 >$switch
for test in ./*; do
    setsid timeout 60 "$test" >/tmp/said 2>&1 &
    wait $! && verdict=Ok || verdict=FAILED
    pkill -KILL --session $!
    grep -a . /tmp/said | sed "s|^|selftest ${test#./} said: |"
    echo "0: selftest ${test#./} : $verdict"
done
cd /tmp
set -- perf test "$@"
[ -d /sys/devices/cpu_atom ] || "$@" 2>&1
for type in $(ls /sys/devices | grep ^cpu_); do
    taskset -c "$(cat /sys/devices/$type/cpus)" "$@" 2>&1 | sed -E "s/^( *[0-9.]+: )/\\1$type: /"
done
true
"""
# The parts of "perf test" that open hardware events, except the three that start perf anew for
# every event and metric in its tables.
QUICK = ("mmap interface", "User space counter reading", "Test event parsing", "from sysfs",
         "PERF_RECORD_", "Number of exit events", "dummy software event",
         "Track with sched_switch", "Event times", "perf time to TSC", "perf record tests",
         "perf stat tests", "csv summary", "shadow stat", "branch stack sampling", "data symbol")
VERDICT = re.compile(r"^ *[\d.]+: (.*?) *: (Ok|Skip|FAILED)", re.M)
POWER_SUPPORT = ("harness.c", "utils.c", "pmu/event.c", "pmu/lib.c", "pmu/loop.S")
POWER_TESTS = ("count_instructions.c", "l3_bank_test.c", "per_event_excludes.c",
               "event_code_tests/*.c")


def _build_power(guest: Guest, source: Path, result: Path) -> None:
    """The event code tests take event-based branches for the sign of a driver; drop that."""
    with host.scratch() as work:
        misc = source / "pmu/sampling_tests/misc.c"
        (work / "misc.c").write_text(
            misc.read_text().replace("!have_hwcap2(PPC_FEATURE2_EBB) || ", ""))
        compiler = (guest.cc, "-O2", "-w", '-DGIT_VERSION=""', f"-I{source}/include",
                    f"-I{misc.parent}", f"-idirafter{source.parents[2]}/include")
        host.run(*compiler, "-c", "misc.c", *(source / name for name in POWER_SUPPORT), cwd=work)
        for test in (path for pattern in POWER_TESTS for path in (source / "pmu").glob(pattern)):
            host.run(*compiler, test, *work.glob("*.o"), "-o", result / test.stem)


def _reaping(test: Path) -> str:
    """Return a test's source, less a race in remove_on_exec that fails it under any driver.

    It kills 30 children, closes its event and drops its handler for SIGTRAP. A child that has
    neither called exec nor died by then holds the event open, and the next overflow kills the test.
    """
    last_check = "/* Verify event is still alive. */"
    return test.read_text().replace(last_check, f"while (wait(NULL) > 0);\n{last_check}")


def _build(guest: Guest, result: Path) -> None:
    selftests = kernel.source() / "tools/testing/selftests"
    host.install(*guest.toolchain)
    with host.scratch() as work:
        for test in (selftests / "perf_events").glob("*.c"):
            (work / test.name).write_text(_reaping(test))
            host.run(guest.cc, "-O2", "-w", "-pthread", f"-I{test.parent}", work / test.name,
                     "-o", result / test.stem)
    if guest.arch == "powerpc":
        _build_power(guest, selftests / "powerpc", result)


def _output(chosen: Machine, programs: Path, perf_tests: Sequence[str]) -> str:
    with host.scratch() as share:
        shutil.copytree(programs, share, dirs_exist_ok=True)
        return boot(chosen, ["sh", "-c", SCRIPT, "sh", *perf_tests], share)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/testing/pmc/upstream", description=__doc__)
    cli.add_machine_options(parser)
    parser.add_argument("--all", dest="perf_tests", action="store_const", const=(), default=QUICK,
                        help='run the whole of "perf test", not only its quick hardware tests')
    parser.add_argument("--only", metavar="NAME", action="append",
                        help='run only the parts of "perf test" that have this in their names')
    args = parser.parse_args()
    chosen = cli.chosen_machine(parser, args)
    if not chosen.guest.has_debian:
        parser.error("this guest has no perf tool")

    perf_tests = args.only or args.perf_tests
    with host.scratch() as programs:
        _build(chosen.guest, programs)
        outputs = [_output(replace(chosen, kernel=which), programs, perf_tests)
                   for which in ("stock", "intree")]
    stock, ours = (dict(VERDICT.findall(output)) for output in outputs)

    writer = tap.Writer()
    for name, verdict in stock.items():
        if verdict == "Ok":
            said = re.findall(rf"^{re.escape(name)} said: (.*)", outputs[1], re.M)
            writer.check(ours.get(name) == "Ok", name, "\n".join(said))
        else:
            print(f"# {name}: stock {verdict}, ours {ours.get(name)}")
    writer.check("Ok" in stock.values(), "the stock driver passes something")
    return writer.finish()


if __name__ == "__main__":
    host.exit_with(main)
