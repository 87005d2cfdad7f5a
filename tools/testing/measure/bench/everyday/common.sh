# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the scripts that run in the guest.

if [ ! -d /files ]; then
	cp -r /share/files /files
	echo 1024 >/proc/sys/kernel/perf_event_max_stack
	# perf would spend a thousand million instructions on this file at each start.
	grep -m3 -E ' _[se]?text$' /proc/kallsyms >/tmp/kallsyms
	mount --bind /tmp/kallsyms /proc/kallsyms
fi

use_stock() {
	echo N >/sys/module/truestack/parameters/enable
}

use_ours_from_empty() {
	rmmod truestack
	insmod /opt/truestack.ko
}

# usage: record FILE ARGUMENT...
record() {
	local file=$1

	shift
	perf record -q -N -B --no-bpf-event -o /tmp/perf.data "$@"
	mv /tmp/perf.data "$file"
}
