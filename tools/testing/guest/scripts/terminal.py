# SPDX-License-Identifier: GPL-2.0
"""usage: terminal.py WORD COMMAND...

Run a full-screen program in a terminal until it shows WORD, then press q. Prints what it drew.
"""
import os
import pty
import select
import sys
import time
from contextlib import suppress

PATIENCE = 60  # seconds


def main() -> int:
    word, *command = sys.argv[1:]
    pid, terminal = pty.fork()
    if not pid:
        os.execvpe(command[0], command,
                   os.environ | {"TERM": "vt100", "LINES": "50", "COLUMNS": "100"})
    drawn = b""
    deadline = time.monotonic() + PATIENCE
    with suppress(OSError):  # the program has closed the terminal
        while word.encode() not in drawn and time.monotonic() < deadline:
            if select.select([terminal], [], [], 1)[0]:
                drawn += os.read(terminal, 4096)
        os.write(terminal, b"q")
        while more := os.read(terminal, 4096):
            drawn += more
    sys.stdout.buffer.write(drawn)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


if __name__ == "__main__":
    sys.exit(main())
