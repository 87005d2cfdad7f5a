#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage, in a guest with a debug kernel:
#   guest.sh soak|races SECONDS SEED CPUS FILE_SYSTEM,... [hotplug] [pmc] [parallel]
#   guest.sh boot
# Prints TAP. The host watches the console for the kernel's own complaints.
set -u
module=/opt/truestack.ko
debug=/sys/kernel/debug
parameters=/sys/module/truestack/parameters
huge_pages=/sys/kernel/mm/transparent_hugepage
kit=/tmp/kit
# As workloads/maze/judge.h describes it
switch_file=/tmp/switches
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
# In the races: how long a file system stays mounted, and the least time between reloads
round_seconds=4
reload_seconds=10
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
	local modules=(ffffffffa0000000 ffffffffff000000)
	[ "$HOSTTYPE" != aarch64 ] || modules=(ffff800000000000 ffff800080000000)
	rmmod truestack && inject_within "${modules[@]}" module $module && insmod $module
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

count_nmis() {
	awk '$1 == "NMI:" || /arm-pmu|pmc/ { for (i = 2; i <= NF && $i ~ /^[0-9]+$/; i++) sum += $i }
		END { print sum + 0 }' /proc/interrupts
}

# Print what a program left in the file $1, and return its status.
report() {
	cat "$1"
	return "$(cat "$1.status")"
}

# Set a file of /proc or /sys, if this kernel has it.
set_if_there() {
	[ ! -e "$2" ] || echo "$1" >"$2"
}

# "mount -o loop" holds the device open for writing, which a kernel may refuse to mount.
prepare_races() {
	local image name size
	mkdir $kit && tar -xf kit.tar -C $kit || return
	for image in "$kit"/*.{img,erofs,squashfs}; do
		ln -s "$(losetup -f --show "$image")" "$image.device" || return
	done
	for name in "${file_systems[@]}"; do
		mkdir -p "/mnt/$name" || return
	done
	for size in "$huge_pages"/enabled "$huge_pages"/hugepages-64kB/enabled; do
		set_if_there always "$size" || return
	done
	set_if_there 1 /proc/sys/kernel/numa_balancing &&
		dd if=/dev/zero of=/var/tmp/swap bs=1M count=16 status=none && chmod 600 /var/tmp/swap &&
		mkswap -q /var/tmp/swap && swapon /var/tmp/swap
}

# usage: mount_anew FILE_SYSTEM ROUND
# A read-only one shows the twins in turn.
mount_anew() {
	local twin=$(($2 % 2 + 1)) layers=/var/tmp/overlay-$2 option=defaults
	case $1 in
	erofs | squashfs) mount -t "$1" -o ro "$kit/$twin.$1.device" "/mnt/$1" ;;
	fuse) $kit/server $kit/$twin /mnt/fuse >/dev/null ;;
	tmpfs)
		[ ! -e $huge_pages ] || ((twin == 1)) || option=huge=always
		mount -t tmpfs -o $option tmpfs /mnt/tmpfs ;;
	overlay)
		mkdir -p "$layers"/{upper,work} && mount -t overlay overlay /mnt/overlay \
			-o "lowerdir=$kit/1,upperdir=$layers/upper,workdir=$layers/work" ;;
	*) mount -t "$1" "$kit/$1.img.device" "/mnt/$1" ;;
	esac
}

# In the working directory, which is on the file system $1
run_racers() {
	local build=${builds[RANDOM % ${#builds[@]}]} twins=() racer status
	[[ $build != bare* ]] || local -x MAY_BE_GAPPED=1
	if [[ $1 != @(erofs|squashfs|fuse) ]]; then
		twins=("$kit"/{1,2}/"$build")
		[ "$1" = overlay ] || cp "${twins[0]}" . || return
		/tmp/race "$RANDOM" $round_seconds /tmp/callers.so >>"/tmp/race.$1" 2>&1 &
		racer=$!
	fi
	/tmp/twins "$RANDOM" $round_seconds "./$build" "${twins[@]}" >>"/tmp/twins.$1" 2>&1
	status=$?
	((!status)) || echo "# that was $build" >>"/tmp/twins.$1"
	[ -z "${racer:-}" ] || wait "$racer" || status=1
	return $status
}

# Either the file system is unmounted just after its processes have ended, and must not be busy, or
# it is detached before they start, and goes with whatever uses it last.
run_round() {
	local detached=$((RANDOM % 2)) status
	mount_anew "$@" && cd "/mnt/$1" || return
	((!detached)) || umount -l "/mnt/$1" || return
	run_racers "$1"
	status=$?
	cd / && { ((detached)) || umount "/mnt/$1"; } && return $status
}

# usage: run_lane END SEED FILE_SYSTEM...
# Take the file systems in turn until the time END, and each at least once.
run_lane() {
	local end=$1 round name
	RANDOM=$2
	# The racers would starve the reloads, and the kernel's own workers.
	renice -n 15 -p $BASHPID >/dev/null
	for ((round = 0; !round || SECONDS < end; round++)); do
		for name in "${@:3}"; do
			((!round || SECONDS < end)) || break
			run_round "$name" $round 2>>"/tmp/twins.$name" || touch "/tmp/failed.$name"
		done
	done
}

# Run a command during which the chains are not ours, and tell the judges so.
with_chains_off() {
	printf %08d $((switches += 1)) 1<>$switch_file && "$@" &&
		printf %08d $((switches += 1)) 1<>$switch_file
}

# However slow the guest is, the module is there for three quarters of the time.
reload() {
	local start=$SECONDS
	count_walks && rmmod truestack && insmod $module scan_percent=100 && ((reloads += 1)) &&
		reload_at=$((SECONDS + reload_seconds + 3 * (SECONDS - start)))
}

toggle() {
	echo N >$parameters/enable && echo Y >$parameters/enable
}

# Take memory from the kernel, and what truestack has worked out about files with it.
squeeze() {
	local limits=(0 16 128 1024 "$usual_kb" "$usual_kb")
	case $((RANDOM % 6)) in
	0) echo 2 >/proc/sys/vm/drop_caches ;;
	1) echo 3 >/proc/sys/vm/drop_caches ;;
	2) set_if_there 1 /proc/sys/vm/compact_memory ;;
	3) with_chains_off toggle ;;
	*) set_if_there "${limits[RANDOM % ${#limits[@]}]}" $parameters/table_kb ;;
	esac
}

# Race on two file systems at a time for $1 seconds, with no cap on scans.
race() {
	local end=$((SECONDS + $1)) half=$((${#file_systems[@]} / 2)) lanes=() builds=()
	local reloads=0 switches=0 turns=0 failed=0 nmis usual_percent usual_kb=0 holder
	local reload_at=$((SECONDS + reload_seconds))
	RANDOM=$2
	nmis=$(count_nmis)
	mapfile -t builds < <(ls $kit/1)
	printf %08d 0 >$switch_file
	read -r usual_percent <$parameters/scan_percent && echo 100 >$parameters/scan_percent || return
	[ ! -e $parameters/table_kb ] || read -r usual_kb <$parameters/table_kb

	/tmp/hold >&2 &
	holder=$!
	run_lane $end "$RANDOM" "${file_systems[@]::half}" >&2 &
	lanes+=($!)
	run_lane $end "$RANDOM" "${file_systems[@]:half}" >&2 &
	lanes+=($!)
	while [ -e "/proc/${lanes[0]}" ] || [ -e "/proc/${lanes[1]}" ]; do
		read -rt 1 <>/tmp/silence
		raise_rate && squeeze && ((turns += 1)) || failed=1
		((SECONDS < reload_at)) || [ ! -e $module ] || with_chains_off reload || failed=1
	done
	kill $holder || failed=1

	echo "$usual_percent" >$parameters/scan_percent
	set_if_there "$usual_kb" $parameters/table_kb
	if ((${#cycles[@]})) && [[ $HOSTTYPE = x86_64 || $HOSTTYPE = aarch64 ]]; then
		nmis=$(($(count_nmis) - nmis))
		echo -n "$nmis NMIs, "
		((nmis)) || failed=1
	fi
	echo "$turns squeezes, $reloads reloads"
	count_walks && ((!failed))
}

# Add up the lines of "NUMBER NAME, ..." in a file, and pass on any other.
add_up() {
	awk -F ', ' '!/^[0-9]+ exact/ { print; next }
		{ for (i = 1; i <= NF; i++) { sum[i] += $i; name[i] = $i; sub(/^[0-9]+/, "", name[i]) }
		  fields = NF }
		END { for (i = 1; i <= fields; i++) printf "%s%d%s", (i > 1 ? ", " : ""), sum[i], name[i]
		      print ""; exit !fields }' "$1"
}

# The last line has the chains of both programs, each as exact, cut, gapped and wrong.
report_races() {
	local program totals all=() failed=0
	for program in twins race; do
		[ -e "/tmp/$program.$1" ] || continue
		totals=$(add_up "/tmp/$program.$1") || failed=1
		[[ $totals != *$'\n'* ]] || echo "${totals%$'\n'*}"
		all+=("$program: ${totals##*$'\n'};")
	done
	echo "${all[*]}"
	((${#all[@]} && !failed)) && [ ! -e "/tmp/failed.$1" ]
}

# A chain that is cut is right, so without this an unwinder that found nothing would pass.
many_are_exact() {
	grep -h '^[0-9]* exact' /tmp/twins.* >/tmp/all && add_up /tmp/all &&
		awk '{ exact += $1; all += $1 + $3 + $5 + $7 } END { exit 4 * exact < all }' /tmp/all
}

# The guests' kernels keep no count of pages swapped, but a swap file that was used is not blank.
swap_was_used() {
	swapoff /var/tmp/swap && echo 1 >/proc/sys/vm/drop_caches &&
		! cmp -s -i 65536:0 -n $((15 << 20)) /var/tmp/swap /dev/zero
}

run_races() {
	local name start
	check "file systems, huge pages and swap are ready" prepare_races
	echo 1 >/sys/kernel/truestack/reset
	start=$SECONDS
	check "walks race with the loss of their code" race "$@"
	check "chains of the races were ours" report_walks $((SECONDS - start))
	for name in "${file_systems[@]}"; do
		check "no wrong chain on $name" report_races "$name"
	done
	check "a quarter or more of the twins' chains are exact" many_are_exact
	check "pages were swapped out" swap_was_used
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

set_up() {
	IFS=, read -ra file_systems <<<"$4"
	[[ $* != *parallel* ]] || export PARALLEL=1
	[[ $* != *pmc* ]] || cycles=(-e cycles/period=10000/)
	cp churn hold inject race twins callers.so /tmp
	mkfifo /tmp/silence
	set_if_there 1 /proc/sys/kernel/soft_watchdog
}

run_races_alone() {
	echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
	run_races "$1" "$2"
	[ ! -e $module ] || check "the module unloads" rmmod truestack
	[ ! -e $debug/kmemleak ] || check "kmemleak finds nothing" no_leak
	[ ! -e /proc/lockdep_stats ] || check "lockdep and all CPUs lasted" checkers_are_on "$3"
}

run_soak() {
	local seconds=$((($1 + 1) / 2)) seed=$2 cpus=$3 hotplug=0 start

	[[ $* != *hotplug* ]] || hotplug=$hotplugs
	((!${#cycles[@]})) || check "opening events" inject_under pmc_event_init event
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
soak) set_up "${@:2}"; run_soak "${@:2}" ;;
races) set_up "${@:2}"; run_races_alone "${@:2}" ;;
boot) run_boot ;;
esac
echo "1..$number"
