/* SPDX-License-Identifier: GPL-2.0 */
/* The kselftest harness, of any kernel that the graft fits. */
#ifndef SELFTESTS_TRUESTACK_HARNESS_H
#define SELFTESTS_TRUESTACK_HARNESS_H

#include "../../kselftest_harness.h"

/* An older one tears down in the test's own process, and has another status for a skip. */
#ifdef FIXTURE_TEARDOWN_PARENT
#define SKIP_STATUS		KSFT_SKIP
#else
#define SKIP_STATUS		255
#define FIXTURE_TEARDOWN_PARENT	FIXTURE_TEARDOWN
#endif

/* Each test has a process of its own. After a mere return from its setup, it might still run. */
#define SKIP_NOW(...) SKIP(_exit(SKIP_STATUS), __VA_ARGS__)

#endif
