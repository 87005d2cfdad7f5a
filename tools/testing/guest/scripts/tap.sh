# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
number=0

# usage: check NAME COMMAND...
check() {
	name=$1
	shift
	"$@" || printf 'not '
	echo "ok $((number += 1)) $name"
}
