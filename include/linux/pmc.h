/* SPDX-License-Identifier: GPL-2.0 */
/* What the stock PMU drivers ask of the ones in drivers/perf/pmc. */
#ifndef _LINUX_PMC_H
#define _LINUX_PMC_H

#include <linux/types.h>

struct perf_event;
struct perf_event_mmap_page;
struct perf_guest_switch_msr;
struct pmu;

#ifdef CONFIG_PMC
bool pmc_takes_hardware(void);
#else
static inline bool pmc_takes_hardware(void) { return false; }
#endif

#ifdef CONFIG_PMC_ARMV8
bool pmc_armv8_in_use(void);
bool pmc_armv8_has_nmi(void);
#else
static inline bool pmc_armv8_in_use(void) { return false; }
static inline bool pmc_armv8_has_nmi(void) { return false; }
#endif

#ifdef CONFIG_PMC_POWER
bool pmc_power_in_use(void);
#else
static inline bool pmc_power_in_use(void) { return false; }
#endif

#ifdef CONFIG_PMC_X86
bool pmc_x86_takes_hardware(const struct pmu *stock, int *rdpmc);
void pmc_x86_update_userpage(struct perf_event *event, struct perf_event_mmap_page *page);
void pmc_x86_admits_reader(void);
bool pmc_x86_has_pebs(void);
struct perf_guest_switch_msr *pmc_x86_guest_msrs(int *nr);
bool pmc_uncore_in_use(void);
#else
static inline bool pmc_x86_takes_hardware(const struct pmu *stock, int *rdpmc) { return false; }
static inline void pmc_x86_update_userpage(struct perf_event *event,
					   struct perf_event_mmap_page *page) {}
static inline void pmc_x86_admits_reader(void) {}
static inline bool pmc_x86_has_pebs(void) { return false; }
static inline struct perf_guest_switch_msr *pmc_x86_guest_msrs(int *nr) { return NULL; }
static inline bool pmc_uncore_in_use(void) { return false; }
#endif

#endif
