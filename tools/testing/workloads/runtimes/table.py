# SPDX-License-Identifier: GPL-2.0
"""Language runtimes and awkward native code: how to build and run each, and what calls what.

As a program, build them for the host and print a name and a command on each line.
"""
import argparse
import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Mapping

from testing.vm.guests import host
from testing.vm.guests.table import GUESTS

from . import generated
from .graph import Graph

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Build:
    """A shell script that fills the working directory. It has $CC, $GOARCH and $SRC, this one."""

    script: str
    tools: tuple[str, ...] = ()  # Debian's packages for the host
    needs: str = "sh"  # a program that Debian does not have
    files: Mapping[str, str] = field(default_factory=dict)  # further sources, by name

    @property
    def possible(self) -> bool:
        return bool(shutil.which(self.needs))

    def directory(self, arch: str) -> Path:
        def build(directory: Path) -> None:
            host.install(*GUESTS[arch].toolchain, *self.tools)
            directory.mkdir()
            for name, text in self.files.items():
                (directory / name).write_text(text)
            host.run("sh", "-ec", self.script, cwd=directory, env={
                "CC": GUESTS[arch].cc, "SRC": str(HERE), "GOARCH": arch.replace("el", "le"),
                "GOCACHE": str(host.CACHE / "go")})

        sources = [file for file in sorted(HERE.iterdir())
                   if file.suffix == ".h" or f"/{file.name}" in self.script]
        key = host.digest(self.script, self.files, *sources)
        return host.cached(host.CACHE / "programs" / arch / key, build)


@dataclass(frozen=True)
class Runtime:
    build: Build
    template: str  # of a shell command, with {dir} and {seconds}
    graph: Graph = Graph()
    packages: tuple[str, ...] = ()  # that it runs on

    def command(self, arch: str, directory: Path, seconds: int) -> str:
        return self.template.format(arch=arch, dir=directory, seconds=seconds)


# The program that is written in each language whose functions have native frames
ROUNDS = ("known_main > known_round known_allocate known_foreign;"
          "known_round > known_numbers known_words; known_numbers > known_mix;"
          "known_words > known_insert known_sort; known_sort > known_compare;"
          "known_foreign > known_outer; known_outer > known_inner")

JAVA = "/usr/lib/jvm/java-17-openjdk-{arch}/bin/java"
JRE = "openjdk-17-jre-headless"
JAVAC = Build('/usr/lib/jvm/java-17-openjdk-amd64/bin/javac -d . "$SRC"/Known.java',
              ("openjdk-17-jdk-headless",))
GO = Build('CGO_ENABLED=0 /usr/bin/go build -o known "$SRC"/known.go', ("golang-go",))
CGO = Build('CGO_ENABLED=1 /usr/bin/go build -o known "$SRC"/known.go "$SRC"/foreign.go',
            ("golang-go",))
LONG = Build('$CC -O2 -I"$SRC" long.c -o program', files={"long.c": generated.long_function(1000)})
MCS = 'mcs -optimize -out:Known.exe "$SRC"/Known.cs'
DOTNET = {"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"},
                             "configProperties": {"System.Globalization.Invariant": True}}}
RUBY = Graph("ruby_options > rb_vm_exec; ruby_run_node > rb_vm_exec;"
             "rb_vm_exec > rb_vm_exec rb_yield rb_yield_1;"
             "rb_yield > rb_vm_exec; rb_yield_1 > rb_vm_exec")


def _script(name: str) -> Build:
    return Build(f'cp "$SRC"/{name} .')


def _forged(package: str, script: str, *tools: str, **files: str) -> Build:
    """Build with a package that is newer than Debian 12's. The script keeps what it needs."""
    return Build(f'micromamba create -qy -p "$PWD/all" -c conda-forge {package}\n{script}\n'
                 "rm -rf all", tools, "micromamba", files)


CPYTHON = _forged("python=3.12", """mkdir -p bin lib/python3.12/lib-dynload
cp all/bin/python3.12 bin
cp -r all/lib/python3.12/encodings all/lib/python3.12/os.py lib/python3.12
cp "$SRC"/known.py .""")
NEW_JAVA = _forged("openjdk=25", """all/lib/jvm/bin/javac -d . "$SRC"/Known.java
mkdir jre; cp -rL all/lib/jvm/bin all/lib/jvm/conf all/lib/jvm/lib jre; rm -f jre/lib/src.zip""")
NEW_GO = _forged("go-nocgo=1.26", 'CGO_ENABLED=1 all/bin/go build -o known "$SRC"/known.go '
                 '"$SRC"/foreign.go')
NEW_DOTNET = _forged("dotnet-runtime=10", f"""{MCS}; cp -rL all/lib/dotnet .
mv config Known.runtimeconfig.json""", "mono-mcs", config=json.dumps(DOTNET))
NEW_RUBY = _forged("ruby=4", """mkdir bin lib; cp all/bin/ruby bin; cp "$SRC"/blocks.rb .
ldd all/bin/ruby | grep -o "$PWD/all/[^ ]*" | xargs cp -t lib""")


def _java(option: str = "", java: str = JAVA, build: Build = JAVAC) -> Runtime:
    """The map is written at exit, so no method's place may have gone to another."""
    return Runtime(build, f"{java} {option} -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
                   "-XX:-MethodFlushing -XX:CompileCommand=quiet "
                   "'-XX:CompileCommand=dontinline,Known::known_*' -cp {dir} Known {seconds}",
                   Graph(ROUNDS), (JRE,))


def _native(build: Build, graph: str, *packages: str) -> Runtime:
    return Runtime(build, "{dir}/program {seconds}", Graph(graph), packages)


def _switch(options: str = "") -> Runtime:
    return _native(Build(f'$CC -O2 {options} "$SRC"/switch.c -o program'),
                   "main > known_pick; known_pick > known_one known_many")


def _endless(script: str) -> Runtime:
    return _native(Build(script), "main > known_option known_poll known_handle;"
                   "known_poll > known_handle")


RUNTIMES = {
    "java": _java(),
    "java-xint": _java("-Xint"),
    "java-c1": _java("-XX:TieredStopAtLevel=1"),
    "java-fp": _java("-XX:+PreserveFramePointer"),
    "java-25": _java(java="{dir}/jre/bin/java", build=NEW_JAVA),
    "mono": Runtime(Build(MCS, ("mono-mcs",)), "mono-sgen --jitmap {dir}/Known.exe {seconds}",
                    Graph(ROUNDS), ("mono-runtime",)),
    # After on-stack replacement, .NET keeps the frame of a method's first code under the new one.
    "dotnet": Runtime(NEW_DOTNET, "env DOTNET_PerfMapEnabled=1 DOTNET_EnableDiagnostics_IPC=0 "
                      "{dir}/dotnet/dotnet {dir}/Known.exe {seconds}",
                      Graph(ROUNDS + "".join(f"; known_{name} > known_{name}"
                                             for name in ("main", "numbers", "words")))),
    "go": Runtime(GO, "{dir}/known {seconds} plain", Graph(ROUNDS)),
    "go-cgo": Runtime(CGO, "{dir}/known {seconds} cgo", Graph(ROUNDS)),
    "go-alloc": Runtime(GO, "{dir}/known {seconds} alloc", Graph(ROUNDS)),
    "go-1.26": Runtime(NEW_GO, "{dir}/known {seconds} plain", Graph(ROUNDS)),
    "go-1.26-cgo": Runtime(NEW_GO, "{dir}/known {seconds} cgo", Graph(ROUNDS)),
    "node": Runtime(_script("known.js"),
                    "node --perf-basic-prof --no-turbo-inlining {dir}/known.js {seconds}",
                    Graph(ROUNDS), ("nodejs",)),
    "luajit": Runtime(_script("traces.lua"), "luajit {dir}/traces.lua {seconds}",
                      Graph("lua_cpcall > lua_pcall; lua_pcall > [anonymous]"), ("luajit",)),
    "php": Runtime(_script("compiled.php"),
                   "php8.2 -n -d zend_extension=opcache -d opcache.enable_cli=1 "
                   "-d opcache.jit_buffer_size=16M {dir}/compiled.php {seconds}",
                   Graph("php_execute_script > zend_execute_scripts;"
                         "zend_execute_scripts > zend_execute; zend_execute > zend_call_function"),
                   ("php8.2-cli", "php8.2-opcache")),
    "pcre2": _native(Build('$CC -O2 "$SRC"/regex.c -o program -lpcre2-8', ("libpcre2-dev",)),
                     "main > known_match; known_match > pcre2_jit_match_8;"
                     "pcre2_jit_match_8 > known_callout", "libpcre2-8-0"),
    # In OTP 25 the perf map, which alone shows where a process starts, brings frame pointers.
    "erlang": Runtime(Build('erlc "$SRC"/known.erl', ("erlang-base",)),
                      "erl +JPperf map -noshell -pa {dir} -run known main {seconds}",
                      Graph(ROUNDS), ("erlang-base",)),
    "ruby": Runtime(_script("blocks.rb"), "ruby3.1 --disable-gems {dir}/blocks.rb {seconds}",
                    RUBY, ("ruby3.1",)),
    "yjit": Runtime(NEW_RUBY, "{dir}/bin/ruby --disable-gems --yjit {dir}/blocks.rb {seconds}",
                    RUBY),
    "pypy": Runtime(_script("known.py"), "pypy3 -BIS {dir}/known.py {seconds}",
                    Graph("__libc_start_main > pypy_main_startup"), ("pypy3",)),
    # Under icount, analysing its code spends the cap for half a minute. A first run pays for that.
    "ghc": Runtime(Build('ghc -v0 -O -outputdir . "$SRC"/lazy.hs -o program', ("ghc",)),
                   "sh -ec '{dir}/program 0; sleep 60; {dir}/program {seconds}'",
                   Graph("hs_main > scheduleWaitThread; scheduleWaitThread > StgRun"),
                   ("libffi8",)),
    "ocaml": _native(Build('cp "$SRC"/known.ml .; ocamlopt unix.cmxa known.ml -o program',
                           ("ocaml",)), ROUNDS),
    "cpython": Runtime(CPYTHON, "{dir}/bin/python3.12 -BIS -X perf {dir}/known.py {seconds}",
                       Graph(ROUNDS)),
    "switch": _switch(),
    "switch-stack-check": _switch("-fstack-check"),
    "long": _native(LONG, "main > known_large; known_large > known_small"),
    "endless-realigned": _endless('$CC -O2 -DREALIGNED "$SRC"/endless.c -o program'),
    "endless-pgo": _endless('$CC -O2 -fprofile-generate "$SRC"/endless.c -o program; ./program 1\n'
                            '$CC -O2 -fprofile-use "$SRC"/endless.c -o program'),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int, help="for which each command runs")
    seconds = parser.parse_args().seconds
    for name, runtime in RUNTIMES.items():
        if runtime.build.possible:
            host.install(*runtime.packages)
            print(name, runtime.command("amd64", runtime.build.directory("amd64"), seconds),
                  sep="\t")
    return 0


if __name__ == "__main__":
    host.exit_with(main)
