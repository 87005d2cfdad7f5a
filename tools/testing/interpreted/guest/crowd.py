# SPDX-License-Identifier: GPL-2.0
"""usage: crowd.py PROCESSES. Each wakes every few seconds, and works for a moment."""
import json
import os
import sys
import time

PERIOD = 5

count = int(sys.argv[1])
for number in range(1, count):
    if not os.fork():
        break
else:
    number = 0
    print("ready", flush=True)
time.sleep(PERIOD * number / count)
while True:
    json.loads(json.dumps({str(key): [key] for key in range(10)}, indent=1))
    time.sleep(PERIOD)
