# SPDX-License-Identifier: GPL-2.0
"""Workloads that are too long to keep as source."""
import random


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


def deep_calls(depth: int) -> str:
    """A program that prints how many nanoseconds one getppid() takes, so many calls down.

    Each function has about 40 instructions between its call and its return.
    """
    choose = random.Random(depth)
    functions = []
    for level in reversed(range(depth)):
        rest = " ".join(f"v[{choose.randrange(64)}] += x * {choose.randrange(3, 999)};"
                        for _ in range(10))
        functions.append(f"CALLED void f{level}(long x) {{ f{level + 1}(x + 1); {rest} }}")
    return f"""#include <stdio.h>
#include <time.h>
#include "deadline.h"
volatile long v[64];
static long now(void)
{{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}}
CALLED void f{depth}(long x)
{{
    long start = (now(), getpid(), now());

    getppid();
    printf("%ld\\n", now() - start);
}}
{" ".join(functions)}
int main(int argc, char **argv) {{ f0(argc); return 0; }}
"""


def transactions(count: int) -> str:
    """SQL for MariaDB: a table, and so many short transactions on it."""
    lines = ["create database bank;", "use bank;",
             "create table account(id int primary key, owner char(20), sum int, key(owner));",
             "insert into account select seq, hex(seq * 7919 % 1009), 0 from seq_0_to_999;"]
    for number in range(count):
        key = number * 7919 % 1000
        lines += ["begin;", f"update account set sum = sum + {number} where id = {key};",
                  f"select max(sum) into @most from account where owner like '{key:x}%';",
                  "commit;"]
    return "\n".join(lines) + "\n"
