/* SPDX-License-Identifier: GPL-2.0 */
/* What the x86 classes share. */
#ifndef PMC_X86_H
#define PMC_X86_H

#include <asm/apic.h>
#include <asm/msr.h>
#include <asm/perf_event.h>

#include "compat_x86.h"
#include "pmc.h"

/* A raw code of the event select registers that AMD and Intel have in common. */
#define X86_CODE(event, umask)	((event) | (umask) << 8)
#define X86_CMASK(threshold)	((u64)(threshold) << 24)

/* The cycles in which an event does not happen at all. */
#define X86_STALLS(code)	((code) | X86_CMASK(1) | ARCH_PERFMON_EVENTSEL_INV)

/* The terms of such a code, other than the event. */
#define X86_QUALIFIER_FORMATS				\
	{ "umask", ARCH_PERFMON_EVENTSEL_UMASK },	\
	{ "edge", ARCH_PERFMON_EVENTSEL_EDGE },		\
	{ "inv", ARCH_PERFMON_EVENTSEL_INV },		\
	{ "cmask", ARCH_PERFMON_EVENTSEL_CMASK }

static inline u64 x86_read_msr(u32 msr)
{
	u64 value;

	pmc_rdmsr(msr, value);
	return value;
}

static inline void x86_write_msr(u32 msr, u64 value)
{
	pmc_wrmsr(msr, value);
}

/* RDPMC is quicker than reading the counter's MSR. */
static __always_inline u64 x86_read_counter(u32 index)
{
	u64 value;

	pmc_rdpmc(index, value);
	return value;
}

/* Intel's processors mask the counters' interrupt each time that they raise it. */
static inline void x86_unmask_interrupt(void)
{
	apic_write(APIC_LVTPC, APIC_DM_NMI);
}

/* In the global status of both, this bit stops the branch records until it is cleared. */
#define X86_BRANCHES_FROZEN	BIT_ULL(58)

/* The kinds of branch that the filters of AMD and Intel have in common */
enum x86_branch {
	X86_CONDITIONAL,
	X86_JUMP,
	X86_INDIRECT_JUMP,
	X86_CALL,
	X86_INDIRECT_CALL,
	X86_RETURN,
	X86_FAR,
	X86_NR_BRANCHES,
};

unsigned int x86_branch_kinds(u32 types);
void x86_freeze_branches_on_interrupt(void);
u64 x86_evtsel_bits(const struct perf_event_attr *attr);
int x86_check_guest_filter(const struct perf_event_attr *attr);
int x86_check_sibling_access(const struct perf_event_attr *attr);
bool x86_firmware_owns(u32 control_msr, u64 enable);
bool x86_counter_exists(u32 control_msr, u64 enable, u32 counter_msr);
void x86_connect_interrupt(struct pmc_cpu *cpu);
void x86_offer_rdpmc(struct perf_event *event);
void x86_admit_user(void);
unsigned int x86_user_index(unsigned int counter);
int x86_register_core(struct pmc_pmu *pmu, int (*handler)(struct pmc_pmu *, struct pt_regs *));
void x86_report(const char *what, int err);

/* Each of these returns -ENODEV for hardware that its class does not know. */
int iap_probe(void);
int k8_probe(void);
int p4_probe(void);
int tsc_probe(void);
int ucp_probe(void);

#endif
