#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage, in a guest with a debug kernel: guest.sh soak SECONDS SEED CPUS [hotplug] [pmc] | guest.sh boot
# Prints TAP. The host watches the console for the kernel's own complaints.
set -u
module=/opt/truestack.ko
debug=/sys/kernel/debug
scan_percent=/sys/module/truestack/parameters/scan_percent
cpu1=/sys/devices/system/cpu/cpu1/online
# Half of the time is for the races. Each group has a round, and an equal share of the rest.
stressors=("fork switch signal mmap pthread" "longjmp context sigsegv vfork stackmmap pipe"
	"qsort bad-altstack timer dynlib futex")
# The mprotect stressor reads write-only pages. On MIPS without RIXI, that faults for ever.
# Debian 12's io-uring stressor fails its own checks, so the kselftests cover those workers.
tuning=(--mmap-mprotect --mmap-bytes 16m --pthread-max 16)
# For the stressors to end, after which they count as stalled
grace_seconds=180
tick_seconds=10
hotplugs=5
file_systems=(ext4 tmpfs overlay)
cycles=()
number=0

# The last line that the command prints ends the result's name.
check() {
	local name=$1 output verdict=ok
	shift
	output=$("$@" 2>&1) || verdict="not ok"
	[ "$verdict" = ok ] || echo "# ${output//$'\n'/$'\n# '}"
	echo "$verdict $((number += 1)) $name${output:+: ${output##*$'\n'}}"
}

# Fail each allocation that has an address from $1 to $2 on its stack.
inject_within() {
	for kind in failslab fail_page_alloc; do
		echo "0x$1" >$debug/$kind/require-start
		echo "0x$2" >$debug/$kind/require-end
		echo 32 >$debug/$kind/stacktrace-depth
		echo 0 >$debug/$kind/verbose
		echo N >$debug/$kind/ignore-gfp-wait
	done
	echo 0 >$debug/fail_page_alloc/min-order
	echo N >$debug/fail_page_alloc/ignore-gfp-highmem
	/tmp/inject "${@:3}"
}

inject_under() {
	local range
	read -ra range < <(grep -m1 -A1 " $1\$" /proc/kallsyms | awk '{ printf "%s ", $1 }')
	inject_within "${range[@]}" "${@:2}"
}

inject_into_module() {
	rmmod truestack && inject_within ffffffffa0000000 ffffffffff000000 module $module &&
		insmod $module
}

# Add a line to the tally, before the counters go with the module.
count_walks() {
	local name count counts=()
	for name in user_walks kernel_walks scans frames; do
		read -r count </sys/kernel/truestack/stats/$name || return
		counts+=("$count")
	done
	echo "${counts[@]}" >>/tmp/tally && echo 1 >/sys/kernel/truestack/reset
}

# Report the tally of the last $1 seconds, and start another.
report_walks() {
	awk -v seconds="$1" '{ for (i = 1; i <= NF; i++) sum[i] += $i }
		END { printf "%d user and %d kernel walks, %d a second, with %d frames and %d scans\n",
			sum[1], sum[2], (sum[1] + sum[2]) / seconds, sum[4], sum[3]
		      exit !(sum[1] && sum[3]) }' /tmp/tally && rm /tmp/tally
}

# Each reload waits for the walks in progress, and frees what they use.
tick() {
	read -rt "$1" <>/tmp/silence
	raise_rate && count_walks || return
	[ ! -e $module ] || { rmmod truestack && insmod $module && ((reloads += 1)); }
}

# The kernel lowers the rate until sampling takes a quarter of the time. It throttles a period
# that is too short, where it would refuse a frequency.
raise_rate() {
	echo 100000 >/proc/sys/kernel/perf_event_max_sample_rate
}

# Wait for stress-ng, process $1, until time $2. Then name the stressors that are left.
await() {
	while [ -e "/proc/$1" ] && ((SECONDS < $2)); do
		read -rt 1 <>/tmp/silence
	done
	if [ -e "/proc/$1" ]; then
		grep -hs '(stress-ng' /proc/[0-9]*/stat
		echo "these stressors did not end"
		return 1
	fi
	wait "$1"
}

# This runs under perf, where starting a process takes seconds, so it keeps to builtins.
# A CPU that has been offline has lost perf's events, so that comes last.
disturb() {
	local seconds=$1 churn=$2 hotplug=$3 options=() name end i reloads=0
	for name in $4; do
		options+=("--$name" 1)
	done
	setpriv --pdeathsig KILL stress-ng --quiet --temp-path /tmp --timeout "$seconds" \
		"${tuning[@]}" "${options[@]}" &
	end=$((SECONDS + seconds))
	kill -CONT "$churn"
	while ((SECONDS + 2 * tick_seconds < end)); do
		tick $tick_seconds || return
	done
	for ((i = 0; i < hotplug; i++)); do
		echo 0 >$cpu1 && echo 1 >$cpu1 || return
	done
	await $! $((end + grace_seconds)) && kill -STOP "$churn" && echo "$reloads" >/tmp/done
}

# perf starts several times sooner while the random events pause.
soak() {
	local seconds=$((($1 - 1) / ${#stressors[@]} + 1)) group reloads all_reloads=0
	kill -STOP "$churn"
	for group in "${stressors[@]}"; do
		raise_rate
		rm -f /tmp/done
		perf record -q -a -g -N -B --no-bpf-event --synth=no -o - "${cycles[@]}" \
			-e cpu-clock/period=5000000/ -e sched:sched_process_exit -e 'soak:*' \
			-- "$0" disturb $seconds "$churn" "$2" "$group" >/dev/null &&
			read -r reloads </tmp/done || return
		all_reloads=$((all_reloads + reloads))
	done
	count_walks && echo "${#stressors[@]} rounds of $seconds s," \
		"$(($2 * ${#stressors[@]})) hotplugs, $all_reloads reloads"
}

# The image is copied, since a loop device over 9p would put that in the way of reclaim.
# "mount -o loop" holds the device open for writing, which a kernel may refuse to mount.
mount_file_systems() {
	mkdir -p /mnt/{ext4,tmpfs,overlay} && cp ext4.img /tmp &&
		mount -t ext4 "$(losetup -f --show /tmp/ext4.img)" /mnt/ext4 &&
		mount -t tmpfs tmpfs /mnt/tmpfs &&
		mkdir /mnt/ext4/{lower,upper,work} &&
		mount -t overlay -o lowerdir=/mnt/ext4/lower,upperdir=/mnt/ext4/upper,workdir=/mnt/ext4/work \
			overlay /mnt/overlay
}

count_nmis() {
	awk '$1 == "NMI:" { for (i = 2; i <= NF; i++) sum += $i } END { print sum + 0 }' /proc/interrupts
}

# Run race.c on each file system at once for $1 seconds, with no cap on scans.
race() {
	local end=$((SECONDS + $1)) name racers=() reloads=0 failed=0 nmis
	local usual_percent
	nmis=$(count_nmis)
	read -r usual_percent <$scan_percent || return
	for name in "${file_systems[@]}"; do
		/tmp/race "$2" /tmp/callers.so "/mnt/$name" >"/tmp/race.$name" 2>&1 &
		racers+=($!)
	done
	while ((SECONDS < end && !failed)); do
		echo 100 >$scan_percent && tick $((tick_seconds / 2)) || failed=1
	done
	kill "${racers[@]}"
	for name in "${file_systems[@]}"; do
		wait "${racers[0]}"
		echo $? >"/tmp/race.$name.status"
		racers=("${racers[@]:1}")
	done
	echo "$usual_percent" >$scan_percent
	nmis=$(($(count_nmis) - nmis))
	if [ "$HOSTTYPE" = x86_64 ]; then
		echo -n "$nmis NMIs, "
		((nmis)) || failed=1
	fi
	echo "$reloads reloads"
	count_walks && ((!failed))
}

# Print what a program left in the file $1, and return its status.
report() {
	cat "$1"
	return "$(cat "$1.status")"
}

run_races() {
	local name start
	check "file systems are mounted" mount_file_systems
	echo 1 >/sys/kernel/truestack/reset
	start=$SECONDS
	check "walks race with the loss of their code" race "$@"
	check "chains of the races were ours" report_walks $((SECONDS - start))
	for name in "${file_systems[@]}"; do
		check "on $name" report "/tmp/race.$name"
	done
	check "file systems are free again" umount /mnt/{overlay,tmpfs,ext4}
}

# POWER's optimised kprobes restore r13, the per-CPU pointer, after the task may have moved.
add_probes() {
	[ "$HOSTTYPE" != powerpc64le ] || echo 0 >/proc/sys/debug/kprobes-optimization || return
	perf probe -q -x /tmp/churn -a 'soak:descend=descend%return' &&
		echo 'r:soak/clone kernel_clone' >/sys/kernel/tracing/kprobe_events
}

stop_churn() {
	kill "$churn" && kill -CONT "$churn"
	wait "$churn"
	echo $? >/tmp/churn.out.status
}

# kmemleak reports an object once it is 5 s old and two scans have found it unchanged.
no_leak() {
	sleep 5
	echo scan >$debug/kmemleak && echo scan >$debug/kmemleak && ! grep . $debug/kmemleak
}

# Each CPU has one unwinder, and an unloaded module has none.
unwinders() {
	[ "$(grep -c ' prepare_cpu+' /proc/vmallocinfo)" -eq "$1" ]
}

checkers_are_on() {
	grep -q 'debug_locks: *1' /proc/lockdep_stats && [ "$(nproc)" -eq "$1" ]
}

run_soak() {
	local seconds=$((($1 + 1) / 2)) seed=$2 cpus=$3 hotplug=0 start

	[[ $* != *hotplug* ]] || hotplug=$hotplugs
	cp churn inject race callers.so /tmp
	mkfifo /tmp/silence
	echo 1 >/proc/sys/kernel/soft_watchdog
	if [[ $* == *pmc* ]]; then
		cycles=(-e cycles/period=10000/)
		check "opening events" inject_under pmc_event_init event
	fi
	if [ -e $module ]; then
		echo 1 >$cpu1
		check "loading the module" inject_into_module
	elif ((hotplug)); then
		check "starting a CPU" inject_under prepare_cpu cpu
	fi

	echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
	run_races "$seconds" "$seed"

	check "return probes are set" add_probes
	start=$SECONDS
	/tmp/churn "$seed" >/tmp/churn.out 2>&1 &
	churn=$!
	check "sampling under stress" soak "$seconds" "$hotplug"
	stop_churn
	check "seed $seed" report /tmp/churn.out
	check "chains were ours" report_walks $((SECONDS - start))

	check "one unwinder for each CPU" unwinders "$cpus"
	if [ -e $module ]; then
		rmmod truestack
		check "none without the module" unwinders 0
	fi
	check "kmemleak finds nothing" no_leak
	check "lockdep and all CPUs lasted" checkers_are_on "$cpus"
}

# After an allocation has failed during the boot, perf must work with whichever driver is left.
run_boot() {
	check "events can be counted" perf stat -o /dev/null -a -e cycles,cpu-clock true
	check "kmemleak finds nothing" no_leak
}

case $1 in
disturb) disturb "${@:2}" >&2; exit ;;
soak) run_soak "${@:2}" ;;
boot) run_boot ;;
esac
echo "1..$number"
