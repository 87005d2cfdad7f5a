/* SPDX-License-Identifier: GPL-2.0 */
/* What the stock PMU drivers ask of the ones in drivers/perf/pmc. */
#ifndef _LINUX_PMC_H
#define _LINUX_PMC_H

#include <linux/types.h>

#ifdef CONFIG_PMC
bool pmc_takes_hardware(void);
#else
static inline bool pmc_takes_hardware(void) { return false; }
#endif

#ifdef CONFIG_PMC_POWER
bool pmc_power_in_use(void);
#else
static inline bool pmc_power_in_use(void) { return false; }
#endif

#ifdef CONFIG_PMC_X86
bool pmc_uncore_in_use(void);
#else
static inline bool pmc_uncore_in_use(void) { return false; }
#endif

#endif
