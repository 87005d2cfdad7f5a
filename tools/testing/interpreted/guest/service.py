# SPDX-License-Identifier: GPL-2.0
"""usage: service.py REQUESTS LAYERS [ask] [fork]

A service whose time goes in slow_validate(), which with "ask" makes a system call. With "fork" a
new process serves every few requests. It prints "ready" at its start, and its time at its end.
"""
import json
import os
import re
import sys
import time
from typing import Callable

Request = dict[str, str]
BATCH = 20


def slow_validate(request: Request) -> int:
    if "ask" in sys.argv:
        os.getppid()
    return sum(len(re.findall(r"\w+", value)) for value in request.values() for _ in range(20))


def view(request: Request) -> int:
    json.loads(json.dumps(request))
    return slow_validate(request)


class Middleware:
    def __init__(self, inner: Callable[[Request], int]) -> None:
        self.inner = inner

    def __call__(self, request: Request) -> int:
        return self.process(request)

    def process(self, request: Request) -> int:
        return self.inner(request)


def serve(app: Callable[[Request], int], requests: int) -> None:
    for _ in range(requests // BATCH):
        if "fork" in sys.argv and os.fork():
            os.wait()
            continue
        for _ in range(BATCH):
            app({str(key): "a b c d e f" for key in range(20)})
        if "fork" in sys.argv:
            os._exit(0)


app: Callable[[Request], int] = view
for _ in range(int(sys.argv[2])):
    app = Middleware(app)
print("ready", flush=True)
start = time.monotonic_ns()
serve(app, int(sys.argv[1]))
print(time.monotonic_ns() - start)
