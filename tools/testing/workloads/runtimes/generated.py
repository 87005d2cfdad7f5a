# SPDX-License-Identifier: GPL-2.0
"""Workloads in C that are too long to keep as source."""


def long_function(lines: int) -> str:
    """A program that spends its time in one function. Its arguments are SECONDS [ROUNDS]."""
    body = "\n".join(f"if (v[{i % 64}] & 1) s += known_small(s + {i}); else v[{i * 7 % 64}] += s;"
                     for i in range(lines))
    return f"""#include "deadline.h"
volatile long v[64];
CALLED long known_small(long x) {{ return x * 3 + 1; }}
CALLED long known_large(long s) {{ {body} return s; }}
int main(int argc, char **argv)
{{
    set_deadline(argv[1]);
    for (long i = 0, rounds = argc > 2 ? atol(argv[2]) : -1; i != rounds && !expired; i++)
        v[0] = known_large(i);
    return 0;
}}
"""
