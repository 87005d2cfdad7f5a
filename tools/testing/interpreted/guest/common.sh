# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
export HOME=/tmp PYTHONDONTWRITEBYTECODE=1
# shellcheck disable=SC2034
{
	record="perf record -q -g -N -B --no-bpf-event -o /tmp/perf.data"
	contained="unshare --mount --pid --fork --kill-child --mount-proc ./contained"
	forever=1000000000
}

# usage: await PID COMMAND...
await() {
	awaited=$1
	shift
	until "$@"; do
		kill -0 "$awaited" || return
		sleep 0.1
	done
}

# usage: start COMMAND...
# Runs it until it has printed something. Sets pid to it, or in a container to the process there.
start() {
	rm -f /tmp/started
	"$@" >/tmp/started &
	pid=$!
	await $pid test -s /tmp/started
	[ "$1" != unshare ] || pid=$(pgrep -P $pid)
}

chains() {
	perf script -i /tmp/perf.data --no-inline --ns -F tid,ip,sym
}
