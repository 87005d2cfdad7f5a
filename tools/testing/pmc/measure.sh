#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage: measure.sh MILLIONS PERIOD
# Runs in a guest, and prints what the perf tool finds: a name and a value a line.
set -eu
millions=$1 period=$2
data=/tmp/perf.data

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

cat /sys/bus/event_source/devices/*/caps/pmc_class 2>/dev/null | fact class
perf stat -x, -e instructions:u,cycles:u ./spin "$millions" 2>&1 |
	awk -F, '{ sub(/:u/, "", $3); print $3, $1 }'

record -e instructions:u -c "$period" ./spin "$millions" >/tmp/samples
wc -l </tmp/samples | fact samples
grep -c ' spin' /tmp/samples | fact in_loop
record ./spin 50 | wc -l | fact by_default

perf stat -x, -e "$(portable_events)" true 2>&1 | awk -F, '!/not supported/ { print $3 }' |
	fact supported
perf list --raw-dump hw pmu | fact listed

if [ "$(uname -m | cut -c1-3)" = ppc ]; then
	record -g -e cycles:k -c 20011 ./spin 50 | grep -c ' timer_interrupt' | fact in_interrupts
fi

# Each is a count for a millisecond of running time.
if [ -d /sys/bus/event_source/devices/uncore ]; then
	perf stat -a -x, -e uncore/clockticks/,uncore/event=1,umask=1/ ./spin 50 2>&1 |
		awk -F, '{ printf "%s %d\n", NR == 1 ? "uncore_clock" : "uncore_event", $1 * 1e6 / $(NF - 3) }'
fi
