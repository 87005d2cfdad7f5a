# SPDX-License-Identifier: GPL-2.0
"""host.install() for shell scripts and makefiles."""
import sys

from testing.vm.guests import host


def main() -> int:
    host.install(*sys.argv[1:])
    return 0


if __name__ == "__main__":
    host.exit_with(main)
