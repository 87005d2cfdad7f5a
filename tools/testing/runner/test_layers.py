# SPDX-License-Identifier: GPL-2.0
"""The layer rules, on a made-up tree."""
import itertools
import unittest

from testing.vm.guests import host

from . import layers

CORE = "drivers/perf/truestack"
TREE = (*(f"{CORE}/{layer}/{layer}.h" for layer in layers.LAYERS), f"{CORE}/compat.h",
        "arch/mips/truestack/arch.h", "arch/mips/truestack/cpu.h", "include/linux/truestack.h",
        "drivers/perf/pmc/pmc.h", "drivers/perf/pmc/compat.h")


def complaints(name, text):
    with host.scratch() as root:
        for path, content in (dict.fromkeys(TREE, "") | {name: text}).items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(content)
        return layers.complaints(root)


class Layers(unittest.TestCase):
    def allowed(self, name, *texts):
        for text in texts:
            self.assertEqual(complaints(name, text), [], text)

    def refused(self, name, *texts):
        for text in texts:
            self.assertEqual(len(complaints(name, text)), 1, f"{name}: {text}")

    def test_includes_point_down(self):
        for low, high in itertools.combinations(layers.LAYERS, 2):
            self.allowed(f"{CORE}/{high}/a.c", f'#include "{low}/{low}.h"', f'#include "{high}.h"')
            self.refused(f"{CORE}/{low}/a.c", f'#include "{high}/{high}.h"',
                         f'# include "../{high}/{high}.h"', f"#include <{high}/{high}.h>")

    def test_architectures_have_two_layers(self):
        self.allowed("arch/mips/truestack/decode.c", '#include "isa/isa.h"', '#include "arch.h"')
        self.refused("arch/mips/truestack/decode.c", '#include "scan/scan.h"', '#include "cpu.h"')
        self.allowed("arch/mips/truestack/user.c", '#include "kernel/kernel.h"', '#include "cpu.h"')
        self.allowed(f"{CORE}/isa/a.h", '#include "arch.h"')
        self.refused(f"{CORE}/walk/a.c", '#include "cpu.h"', "#include <linux/truestack.h>")

    def test_compat_is_for_the_environment_and_the_kernel(self):
        self.allowed(f"{CORE}/isa/env.h", '#include "../compat.h"')
        self.allowed(f"{CORE}/kernel/a.c", '#include "compat.h"')
        self.refused(f"{CORE}/scan/a.c", '#include "compat.h"')

    def test_the_halves_are_apart(self):
        self.allowed("drivers/perf/pmc/a.c", '#include "compat.h"', "#ifdef CONFIG_X86")
        self.refused("drivers/perf/pmc/a.c", '#include "../truestack/compat.h"',
                     "#include <linux/truestack.h>")
        self.refused("drivers/perf/pmc/Makefile", "include $(src)/../truestack/compat.mk")
        self.refused(f"{CORE}/kernel/a.c", '#include "../../pmc/pmc.h"')

    def test_shared_code_asks_for_no_architecture(self):
        tests = ("#ifdef CONFIG_X86_64", "if (IS_ENABLED(CONFIG_PPC64))", "#if defined(__mips__)",
                 "#ifdef __x86_64__", "#ifdef __powerpc64__", "#ifndef CONFIG_ARM64")
        self.refused(f"{CORE}/kernel/a.c", *tests)
        self.refused(f"{CORE}/a.c", *tests)
        self.refused(f"{CORE}/compat.h", *tests)
        self.allowed("arch/mips/truestack/frames.c", *tests)
        self.allowed(f"{CORE}/kernel/a.c", "#ifdef CONFIG_ARCH_HAS_PKEYS", "#ifdef CONFIG_64BIT")

    def test_shared_code_names_no_runtime(self):
        self.refused(f"{CORE}/scan/a.c", "bool is_v8_epilogue;", "TS_GO_SWITCH,", 'f("HotSpot");',
                     'f("/*"); gcc(); /* */')
        self.allowed(f"{CORE}/scan/a.c", "/*\n * V8 and Go\n */", "// gcc", "goto out; go_back();",
                     "trust = cpu_to_node(cpu);", "#pragma GCC unroll 2")
        self.allowed("arch/mips/truestack/idioms.c", "bool is_v8_epilogue;")

    def test_complaint_has_the_place(self):
        self.assertRegex(complaints(f"{CORE}/isa/a.c", '/*\n */\n#include "walk/walk.h"')[0],
                         f"^{CORE}/isa/a.c:3: the isa layer includes {CORE}/walk/walk.h")
