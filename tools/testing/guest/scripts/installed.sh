# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# What the tests of the packages share.
# shellcheck source=tools/testing/guest/scripts/tap.sh
. ./tap.sh

# usage: says STATUS PATTERN COMMAND...
says() {
	status=$1 pattern=$2
	shift 2
	"$@" >/tmp/said 2>&1
	actual=$?
	sed 's/^/# /' /tmp/said
	[ $actual = "$status" ] && grep -qE "$pattern" /tmp/said
}

# Has DKMS take that module, and compile none.
precompile() {
	echo "MAKE[0]='cp $1 truestack.ko'" >/etc/dkms/truestack.conf
}
