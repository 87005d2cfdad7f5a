// SPDX-License-Identifier: GPL-2.0
/*
 * Intel's architectural last branch records, and AMD's of version 2.
 *
 * The filter of privilege goes by a branch's target. So a return to user space shows a
 * kernel address to whoever records user space, as on the hardware that hides the least.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "counters/x86.h"

#define MSR_INTEL_INFO		0x1200
#define MSR_INTEL_CONTROL	0x14ce
#define MSR_INTEL_DEPTH		0x14cf
#define MSR_INTEL_FROM		0x1500
#define MSR_INTEL_TO		0x1600

#define INTEL_ON		BIT(0)
#define INTEL_KERNEL		BIT(1)
#define INTEL_USER		BIT(2)
#define INTEL_KIND(kind)	BIT(16 + (kind))
#define INTEL_TYPE_SHIFT	56

#define MSR_AMD_SELECT		0xc000010e
#define MSR_AMD_CONTROL		0xc000010f
#define MSR_AMD_RECORDS		0xc0010300	/* from, to, from, ... */

#define AMD_ON			BIT(6)
#define AMD_NOT_KERNEL		BIT(0)
#define AMD_NOT_USER		BIT(1)
#define AMD_FROM_BITS		63
#define AMD_TO_BITS		61
#define AMD_RETIRED		BIT_ULL(63)

static const uint8_t intel_types[BRANCH_NONE] = { 0, 2, 1, 4, 3, 5, 8 };
static const uint8_t amd_suppress_bits[BRANCH_NONE] = { 2, 7, 6, 3, 4, 5, 8 };

static void push(uint64_t words[32], uint64_t word)
{
	memmove(words + 1, words, 31 * sizeof(*words));
	words[0] = word;
}

uint64_t *intel_lbr_find(struct lbr *lbr, uint32_t msr)
{
	switch (msr) {
	case MSR_DEBUGCTL:
		return &lbr->debugctl;
	case MSR_INTEL_CONTROL:
		return &lbr->control;
	case MSR_INTEL_DEPTH:
		return &lbr->depth;
	case MSR_INTEL_FROM ... MSR_INTEL_FROM + 31:
		return &lbr->from[msr - MSR_INTEL_FROM];
	case MSR_INTEL_TO ... MSR_INTEL_TO + 31:
		return &lbr->to[msr - MSR_INTEL_TO];
	case MSR_INTEL_INFO ... MSR_INTEL_INFO + 31:
		return &lbr->info[msr - MSR_INTEL_INFO];
	default:
		return NULL;
	}
}

void intel_lbr_written(struct lbr *lbr, const uint64_t *reg)
{
	if (reg == &lbr->depth)
		*lbr = (struct lbr){ lbr->control, .depth = lbr->depth, .debugctl = lbr->debugctl };
}

bool intel_lbr_is_on(const struct lbr *lbr)
{
	return lbr->control & INTEL_ON;
}

void intel_lbr_watch(CPUState *cs, struct lbr *lbr, const struct step *step)
{
	struct x86_taken taken[2];
	unsigned int count = x86_branches_of(cs, step, taken);

	for (const struct x86_taken *branch = taken; branch < taken + count; branch++) {
		if (!(lbr->control & INTEL_KIND(branch->kind)) ||
		    !(lbr->control & (branch->mode == EVTSEL_USR ? INTEL_USER : INTEL_KERNEL)))
			continue;
		push(lbr->from, branch->from);
		push(lbr->to, branch->to);
		push(lbr->info, (uint64_t)intel_types[branch->kind] << INTEL_TYPE_SHIFT);
	}
}

uint64_t *amd_lbr_find(struct lbr *lbr, uint32_t msr)
{
	uint32_t offset = msr - MSR_AMD_RECORDS;

	if (offset < 2 * AMD_LBR_DEPTH)
		return offset % 2 ? &lbr->to[offset / 2] : &lbr->from[offset / 2];
	return msr == MSR_DEBUGCTL ? &lbr->debugctl : msr == MSR_AMD_SELECT ? &lbr->select :
	       msr == MSR_AMD_CONTROL ? &lbr->control : NULL;
}

bool amd_lbr_is_on(const struct lbr *lbr)
{
	return lbr->control & AMD_ON;
}

void amd_lbr_watch(CPUState *cs, struct lbr *lbr, const struct step *step)
{
	struct x86_taken taken[2];
	unsigned int count = x86_branches_of(cs, step, taken);

	for (const struct x86_taken *branch = taken; branch < taken + count; branch++) {
		if (lbr->select & BIT(amd_suppress_bits[branch->kind]) ||
		    lbr->select & (branch->mode == EVTSEL_USR ? AMD_NOT_USER : AMD_NOT_KERNEL))
			continue;
		push(lbr->from, extract64(branch->from, 0, AMD_FROM_BITS));
		push(lbr->to, extract64(branch->to, 0, AMD_TO_BITS) | AMD_RETIRED);
	}
}
