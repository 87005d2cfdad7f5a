#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# usage, in a guest with the module and two CPUs: reload.sh TIMES
# Loads and unloads the module while every CPU is being sampled. Prints TAP.
times=$1
module=/opt/truestack.ko
# shellcheck source=tools/testing/guest/scripts/tap.sh
. ./tap.sh

# Each load must have walked something before it is unloaded, or there was no race to lose.
reload() {
	for _ in $(seq "$times"); do
		insmod $module || return
		until read -r frames </sys/kernel/truestack/stats/frames && [ "$frames" -gt 0 ]; do
			[ -e /sys/kernel/truestack/stats/frames ] && kill -0 "$perf" || return
		done
		rmmod truestack || return
	done
}

sampled_every_cpu() {
	[ "$(perf script -i /tmp/perf.data -G -F cpu | sort -u | wc -l)" -eq "$(nproc)" ]
}

# The program's only sample comes just after the module is loaded.
serves_an_older_event() {
	mkfifo /tmp/started /tmp/loaded
	perf record -q -g -e syscalls:sys_enter_getppid -N -B --no-bpf-event -o /tmp/older.data \
		perl -e 'open STARTED, ">/tmp/started"; open LOADED, "</tmp/loaded"; getppid' &
	: </tmp/started
	insmod $module
	: >/tmp/loaded
	wait $! && rmmod truestack &&
		perf script -i /tmp/older.data -F ip,sym | tail -2 | grep -qw _start
}

refuses_without_ftrace() {
	echo 0 >/proc/sys/kernel/ftrace_enabled
	! insmod $module 2>/dev/null && dmesg | grep -q 'truestack: .*ftrace_enabled' &&
		[ ! -e /sys/kernel/truestack ]
}

echo 1..5
rmmod truestack
for cpu in $(seq 0 $(($(nproc) - 1))); do
	taskset -c "$cpu" nice perl -e '1 while 1' &
done
perf record -q -a -g -e cpu-clock -F 500 -N -B --no-bpf-event -o /tmp/perf.data &
perf=$!
check "$times loads and unloads under perf record -a -g" reload
kill -INT $perf
wait $perf
pkill -P $$ perl
check "every CPU was sampled" sampled_every_cpu
check "the first chain of an event that is older than the module is whole" serves_an_older_event
check "nothing is left in sysfs" [ ! -e /sys/kernel/truestack ]
check "loading fails, and says why, when ftrace is off" refuses_without_ftrace
