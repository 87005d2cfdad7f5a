# SPDX-License-Identifier: GPL-2.0
"""A varied load for Python: parse, compile, print and compare its own library's sources."""
import ast
import difflib
import json
import re
from collections import Counter
from pathlib import Path

for source in sorted(Path(ast.__file__).parent.glob("*.py"))[:60]:
    text = source.read_text()
    tree = ast.parse(text)
    compile(tree, source.name, "exec")
    rewritten = ast.unparse(tree)
    list(difflib.unified_diff(text.splitlines(), rewritten.splitlines()))
    json.loads(json.dumps(Counter(re.findall(r"\w+", rewritten)).most_common(), indent=1))
