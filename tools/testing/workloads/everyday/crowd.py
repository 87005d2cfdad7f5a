# SPDX-License-Identifier: GPL-2.0
"""usage: crowd.py CHILDREN

Leaves so many children behind, which work until they are killed.
"""
import os
import sys

for child in range(int(sys.argv[1])):
    if not os.fork():
        while True:
            sorted(repr({n: n ** 3 / (child + 1) for n in range(20)}).split(), key=str.upper)
