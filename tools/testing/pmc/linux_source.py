# SPDX-License-Identifier: GPL-2.0
"""Print the path of the guests' Linux source, fetching it if need be."""
from testing.vm.guests import host, kernel


def main() -> int:
    print(kernel.source())
    return 0


if __name__ == "__main__":
    host.exit_with(main)
