# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion of the truestack command.

_truestack() {
	local word=$2 previous=$3 words='' files=''

	case $COMP_CWORD:${COMP_WORDS[1]} in
	1:*) words='record python status check explain --help --version' ;;
	*:record) words='--all-cpus --pid --freq --event --output --help' files=-f ;;
	*:python) words='--all --pid --help' ;;
	*:status) words='--json --watch --sysroot --help' ;;
	*:check) words='--json --help' ;;
	*:explain) words='--json --places --return --lines --steps --help' files=-f ;;
	esac
	case $previous in
	--sysroot) files=-d ;;
	-p | --pid) words=$(compgen -G '/proc/[0-9]*' | cut -d/ -f3) files='' ;;
	-F | --freq | -e | --event | -l | --lines | -n | --places) words='' files='' ;;
	-w | --watch) words='' ;;
	esac

	if [[ $files && $word != -* ]]; then
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen "$files" -- "$word")
	else
		mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
	fi
}

complete -F _truestack truestack
