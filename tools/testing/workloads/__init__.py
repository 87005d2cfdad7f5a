# SPDX-License-Identifier: GPL-2.0
"""The programs that the tests and measurements profile, and how to build them."""
import re
import shlex
from pathlib import Path

from testing.vm.guests import host
from testing.vm.guests.table import GUESTS

PROGRAMS = Path(__file__).parent
TEXT = "/usr/share/common-licenses/GPL-3"

# Debian's own binaries. Each runs for some tens of millions of instructions.
DEBIAN = {name: shlex.split(command) for name, command in {
    "python": """python3 -S -c '
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
print(fib(17), sorted(repr({n: n ** 9 / 7 for n in range(1000)}).split(), key=str.upper))'""",
    "perl": r"""perl -e 'sub f { $_[0] < 2 ? $_[0] : f($_[0] - 1) + f($_[0] - 2) } print f(15);
while (<>) { $n{lc $1}++ while /(\w+)/g }
printf "%s %d\n", $_, $n{$_} for sort { $n{$b} <=> $n{$a} or $a cmp $b } keys %n' """ + TEXT,
    "sqlite": """sqlite3 :memory: 'create table t(a, b); create index i on t(b);
with recursive n(x) as (select 1 union all select x + 1 from n limit 2000)
insert into t select x, printf("%x", x * 2654435761 % 65521) from n;
select substr(t.b, 1, 2), avg(u.a) from t join t u on t.b = u.b group by 1 order by 2'""",
    "xz": f"xz -1 -T1 -c {TEXT} {TEXT}",
    "bash": """bash -c 'f() { (($1 < 2)) || { f $(($1 - 1)); f $(($1 - 2)); }; }; f 11
for i in {1..300}; do a[i]=${i//1/one}; printf "%s\\n" "${a[i]^^}"; done'""",
    "awk": """mawk '{ for (i = 1; i <= NF; i++) { gsub(/[^a-z]/, "", $i); n[$i] += sqrt(NR) } }
END { for (w in n) printf "%s %g\\n", w, n[w] }' """ + TEXT,
    "openssl": f"openssl enc -aes-256-cbc -pbkdf2 -iter 1000 -nosalt -k key -a -in {TEXT}",
}.items()}

# From the host's g++
CC1PLUS = ["/usr/lib/gcc/x86_64-linux-gnu/12/cc1plus", "-quiet", "-O2", "-o", "-",
           "-imultiarch", "x86_64-linux-gnu", str(PROGRAMS / "templates.cc")]
NODE = ["node", "--single-threaded", str(PROGRAMS / "jit.js")]
# With AVX2, assembly whose frame grows in a loop
SHA512 = ["openssl", "dgst", "-sha512", *[TEXT] * 40]

# Ways to build mixed.c
BUILDS = (*(f"{compiler} {level}" for compiler in ("gcc", "clang")
            for level in ("-O0", "-O2", "-O3", "-Os")),
          "gcc -O2 -flto", "gcc -O2 -static", "gcc -O2 -fno-pie -no-pie",
          "gcc -O2 -fno-omit-frame-pointer",
          "gcc -O2 -fstack-protector-all -fstack-clash-protection",
          "gcc -O2 -s -fno-asynchronous-unwind-tables -fno-unwind-tables")
MORE_BUILDS = {"amd64": ("gcc -O2 -fcf-protection -fno-plt",),
               "i386": ("gcc -O2 -fcf-protection -fno-plt", "gcc -O2 -mtune=atom"),
               "armhf": (*(f"{compiler} {level} -marm" for compiler in ("gcc", "clang")
                           for level in ("-O0", "-O2")), "gcc -O2 -marm -mapcs-frame",
                         "clang -O2 -mthumb"),
               "arm64": ("gcc -O2 -mbranch-protection=standard",)}


def _compiler(arch: str, name: str) -> list[str]:
    guest = GUESTS[arch]
    host.install(*guest.toolchain)
    if name == "clang":
        host.install("clang")
        # ARM alone has no tables by default, and then a function that never returns drops its
        # return address, so that the true chain is nowhere to be found.
        return ["clang", f"--target={guest.triple}", *["-funwind-tables"] * (arch == "armhf")]
    if name == "g++":
        host.install("g++" if arch == "amd64" else f"g++-{guest.triple}")
    if name == "rustc":
        host.install("rustc")
        return ["/usr/bin/rustc", "--edition=2021"]
    return [f"{guest.triple}-{name}"]


def _with_headers(source: Path) -> list[Path]:
    """Return a file, and those that it includes by a path from its own directory."""
    files = [source.resolve()]
    for file in files:
        for name in re.findall(r'^#include "(.+)"', file.read_text(), re.M):
            if (header := (file.parent / name).resolve()).exists() and header not in files:
                files.append(header)
    return files


def build(arch: str, source: Path, how: str) -> Path:
    """Compile one file. how is a compiler's plain name and its options."""
    name, *options = how.split()
    command = [*_compiler(arch, name), *options]
    key = host.digest(command, *_with_headers(source))
    return host.cached(host.CACHE / "programs" / arch / key,
                       lambda program: host.run(*command, source, "-o", program))


def whole_library(arch: str, archive: str) -> Path:
    """Link all of one of the compiler's static libraries into a program, which need not run."""
    return build(arch, PROGRAMS / "nest.c",
                 f"gcc -static -Wl,--whole-archive,-l:{archive},--no-whole-archive,-z,muldefs,"
                 "--unresolved-symbols=ignore-all")


def build_go(arch: str, source: Path) -> Path:
    host.install("golang-go")
    settings = {"GOARCH": arch.replace("el", "le"), "GOCACHE": str(host.CACHE / "go")}
    return host.cached(
        host.CACHE / "programs" / arch / host.digest(source),
        lambda program: host.run("/usr/bin/go", "build", "-o", program, source, env=settings))
