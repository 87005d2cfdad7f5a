#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: measure.sh MILLIONS PERIOD
# Runs in a guest, and prints what the perf tool finds: a name and a value a line.
set -eu
millions=$1 period=$2
data=/tmp/perf.data
pmus=/sys/bus/event_source/devices

portable_events() {
	printf 'cycles,instructions,cache-references,cache-misses,branches,branch-misses,'
	printf 'bus-cycles,stalled-cycles-frontend,stalled-cycles-backend,ref-cycles'
	for cache in L1-dcache LLC dTLB node; do
		printf ",$cache-%s" loads load-misses stores store-misses prefetches prefetch-misses
	done
	printf ',%s-loads,%s-load-misses' L1-icache L1-icache iTLB iTLB branch branch
}

# Prints each sample's symbol, or with -g its chain's symbols.
record() {
	perf record -q -B -N --no-bpf-event -o $data "$@"
	perf script -i $data -F ip,sym
}

fact() {
	echo "$1 $(tr '\n' ' ' | sed 's/ $//')"
}

# Prints an event's count, summed over the core types.
count() {
	event=$1
	shift
	perf stat -x, --no-scale -e "$event" "$@" 2>&1 | awk -F, '{ sum += $1 } END { printf "%.0f", sum }'
}

# On a hybrid, the loop goes back and forth between a big core and a small one.
legs=
if [ -d $pmus/cpu_atom ]; then
	small=$(sed 's/[-,].*//' $pmus/cpu_atom/cpus)
	legs="0 $small 0 $small 0 $small 0 $small"
fi
# shellcheck disable=SC2086 # a word for each leg
set -- ./spin "$millions" $legs

cat $pmus/*/caps/pmc_class 2>/dev/null | fact class
count instructions:u "$@" | fact instructions
count cycles:u "$@" | fact cycles

record -e instructions:u -c "$period" "$@" >/tmp/samples
wc -l </tmp/samples | fact samples
grep -c ' spin' /tmp/samples | fact in_loop
record taskset 1 ./spin 50 | wc -l | fact by_default

perf stat -x, -e "$(portable_events)" true 2>&1 | awk -F, '!/not supported/ { print $3 }' |
	fact supported
perf list --raw-dump hw pmu | fact listed

# What a user types first, with no options
plain_commands() {
	taskset 1 perf stat ./spin 50 2>&1 | sed -n 's/^ *\([0-9.]\+\|<.*>\) \+\(msec \)\?//p' |
		sed 's/ *[-0-9.]\+%\?\( \|$\)/ /g; s/ [KMG]\?\/sec//; s/(.*)//' | tr -s ' ' _ | fact stat_lines
	# The kernel's default, which the guests turn off. An emulated call chain can take longer
	# than the time between samples, and perf then shortens the period until nothing else runs.
	# Some 600 samples go by before the kernel has lowered the rate, so the loop must be long.
	echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
	rate=$(cat /proc/sys/kernel/perf_event_max_sample_rate)
	(cd /tmp && perf record -g /share/spin 300 >/dev/null 2>&1 && perf script -F ip,sym) |
		awk -v RS= '/ spin\n/ { n++ } END { print "chains", NR; print "chains_in_loop", n + 0 }'
	# The lower rate would last. At one sample a tick, all samples are of the tick itself.
	echo "$rate" >/proc/sys/kernel/perf_event_max_sample_rate
	# On a hybrid the full-screen view starts with a menu of the core types.
	./spin 1000000 0 &
	python3 terminal.py spin perf top ${legs:+--stdio} | tr -cd '[:print:]' | fact top
	kill $!
}

# The loop ends in its only branch, which is what plain perf record -b must show.
branches() {
	perf record -q -B -N --no-bpf-event -b -o $data taskset 1 ./spin 10 2>/dev/null || return 0
	perf script -i $data -F brstacksym | tr -s ' ' '\n' | grep '^spin.*/spin' | cut -d/ -f1,2 |
		sort | uniq -c | sort -rn | awk 'NR == 1 { print "commonest_branch", $2 }'
}

# What plain perf record settles on. The flag for an exact address is bit 14 of a sample's misc.
precision() {
	perf record -q -B -N --no-bpf-event -o $data taskset 1 ./spin 50
	perf evlist -v -i $data | grep -o 'precise_ip: .' | tr -d ' ' | fact precision
	perf report -D -i $data 2>/dev/null | grep -c 'PERF_RECORD_SAMPLE(IP, 0x400.)' | fact exact
	if [ -d $pmus/ibs_op ]; then
		perf record -q -B -N --no-bpf-event -a -e cycles:pp -c 1000000 -o $data ./spin 50
		perf report -D -i $data 2>/dev/null | grep -c 'PERF_RECORD_SAMPLE(IP, 0x4002)' |
			fact exact_by_ibs
	fi
}

x86_events() {
	cat $pmus/cpu*/rdpmc | fact user_access
	(cd $pmus && grep . cpu*/events/* cpu*/format/* cpu*/caps/pmu_name) | fact files
	if [ -e $pmus/cpu/events/slots ] || [ -e $pmus/cpu_core/events/slots ]; then
		# A share is rounded to a byte. In a short run, the process's start can tip that.
		taskset 1 perf stat -x, ./spin "$millions" 2>&1 |
			awk -F, '$1 + 0 && $3 ~ /slots|topdown/ { print "share_" $3, $1 }'
	fi
	# Zen's retired FLOPs, which take two counters
	if [ "$(awk '/^vendor_id/ { amd = /AMD/ } /^cpu family/ { print amd * $4; exit }' /proc/cpuinfo)" -ge 23 ]; then
		count rff03:u ./spin 50 | fact merged
	fi
}

case $(uname -m) in
x86_64)
	x86_events
	precision
	branches
	plain_commands ;;
aarch64)
	plain_commands
	fact user_access </proc/sys/kernel/perf_user_access
	grep -H . $pmus/*/cpus | fact core_types ;;
ppc*)
	branches
	record -g -e cycles:k -c 20011 ./spin 50 | grep -c ' timer_interrupt' | fact in_interrupts ;;
esac

# Each is a count for a millisecond of running time.
if [ -d $pmus/uncore ]; then
	perf stat -a -x, -e uncore/clockticks/,uncore/event=1,umask=1/ ./spin 50 2>&1 |
		awk -F, '{ printf "%s %d\n", NR == 1 ? "uncore_clock" : "uncore_event", $1 * 1e6 / $(NF - 3) }'
fi
