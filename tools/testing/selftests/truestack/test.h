/* SPDX-License-Identifier: GPL-2.0 */
/* What every test program includes. */
#ifndef SELFTESTS_TRUESTACK_TEST_H
#define SELFTESTS_TRUESTACK_TEST_H

#include "lib/child.h"
#include "lib/frame.h"
#include "lib/harness.h"
#include "lib/knobs.h"
#include "lib/mappings.h"
#include "lib/profile.h"
#include "lib/routines.h"
#include "lib/symbols.h"

/* The arguments initialise a struct profile. */
#define EXPECT_CHAINS(...) do {					\
	bool chains_as_expected = chains_match(__VA_ARGS__);	\
								\
	EXPECT_TRUE(chains_as_expected);			\
} while (0)

#define REQUIRE(condition, what) do {				\
	if (!(condition))					\
		SKIP_NOW("needs %s", what);			\
} while (0)

#define REQUIRE_ROOT() REQUIRE(!geteuid(), "root")

#endif
