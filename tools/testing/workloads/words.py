# SPDX-License-Identifier: GPL-2.0
"""Work for the interpreter: formatting, regular expressions, sorting and JSON."""
import json
import re
from collections import Counter

text = " ".join(f"w{n * 7919 % 1009:x}" for n in range(20000))
counts = Counter(re.sub(r"\d+", lambda digits: digits[0][::-1], text).split())
for _ in range(5):
    ranking = json.loads(json.dumps(sorted(counts.items(), key=lambda item: (-item[1], item[0]))))
print(ranking[:5])
