/* SPDX-License-Identifier: GPL-2.0 */
/* The fixture "build", whose tests run once for each build of shapes.c. */
#ifndef SELFTESTS_TRUESTACK_BUILDS_H
#define SELFTESTS_TRUESTACK_BUILDS_H

#include <sys/auxv.h>

#include "shapes.h"
#include "test.h"

FIXTURE(build) {};

FIXTURE_VARIANT(build) {
	const struct shapes *shapes;
};

FIXTURE_VARIANT_ADD(build, O0) { &shapes_O0 };
FIXTURE_VARIANT_ADD(build, O2) { &shapes_O2 };
FIXTURE_VARIANT_ADD(build, Os) { &shapes_Os };
FIXTURE_VARIANT_ADD(build, hardened) { &shapes_hardened };

#ifdef HAVE_MIPS16
FIXTURE_VARIANT_ADD(build, mips16) { &shapes_mips16 };

#define cpu_runs(shapes) ((shapes) != &shapes_mips16 || file_mentions("/proc/cpuinfo", " mips16"))
#else
#define cpu_runs(...) true
#endif

FIXTURE_SETUP(build)
{
	REQUIRE(cpu_runs(variant->shapes), "a CPU with this instruction set");
}

FIXTURE_TEARDOWN(build) {}

#endif
