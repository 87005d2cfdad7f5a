// SPDX-License-Identifier: GPL-2.0
/*
 * The POWER class: the branch history rolling buffer.
 *
 * It records while the counters can raise an alert, so it needs no switch of its own.
 * An entry is a branch's address. If the branch goes through a register, an entry for
 * the target comes before it. The rest must be read from the instruction.
 */
#include <linux/bitfield.h>
#include <linux/uaccess.h>

#include <asm/ppc-opcode.h>

#include "power.h"

#define DEPTH			32
#define ENTRY_MISPREDICT	BIT_ULL(0)
#define ENTRY_TARGET		BIT_ULL(1)
#define ENTRY_ADDRESS		GENMASK_ULL(63, 2)

/* MMCRA's filter. Its other two values mean something only from POWER10 on. */
#define FILTER_CALLS		BIT_ULL(30)
#define CALL_TYPES		(PMC_BRANCH(CALL) | PMC_BRANCH(IND_CALL) | PMC_BRANCH(COND_CALL) | \
				 PMC_BRANCH(SYSCALL) | PMC_BRANCH(IRQ))

#define INSN_OPCODE		GENMASK(31, 26)
#define INSN_ALWAYS		(BIT(25) | BIT(23))	/* in the BO field */
#define INSN_EXTENDED		GENMASK(10, 1)
#define INSN_LONG_OFFSET	GENMASK(25, 2)
#define INSN_SHORT_OFFSET	GENMASK(15, 2)
#define INSN_ABSOLUTE		BIT(1)
#define INSN_LINK		BIT(0)

/* The host's tests bring their own. */
#ifndef clear_bhrb
#define clear_bhrb()		({ asm volatile(PPC_CLRBHRB); })
#endif

enum { OPCODE_BC = 16, OPCODE_B = 18, OPCODE_TO_REGISTER = 19 };
enum { EXTENDED_BCLR = 16, EXTENDED_BCCTR = 528, EXTENDED_BCTAR = 560 };

/* POWER10 keeps only the branches of user space. */
static bool bhrb_encode(u32 types, u64 levels, u64 *setting)
{
	*setting = types & ~CALL_TYPES ? 0 : FILTER_CALLS;
	return power_model.generation < 10 || levels & PERF_SAMPLE_BRANCH_USER;
}

static void bhrb_clear(void)
{
	clear_bhrb();
}

/* Returns 0, which is no instruction, if the code is not there. */
static u32 instruction_at(unsigned long address)
{
	u32 insn;

	if (is_kernel_addr(address))
		return copy_from_kernel_nofault(&insn, (void *)address, sizeof(insn)) ? 0 : insn;
	return copy_from_user_nofault(&insn, (void __user *)address, sizeof(insn)) ? 0 : insn;
}

static unsigned int type_of(u32 insn)
{
	bool always = (insn & INSN_ALWAYS) == INSN_ALWAYS, call = insn & INSN_LINK;
	unsigned int extended = FIELD_GET(INSN_EXTENDED, insn);

	switch (FIELD_GET(INSN_OPCODE, insn)) {
	case OPCODE_B:
		return call ? PERF_BR_CALL : PERF_BR_UNCOND;
	case OPCODE_BC:
		if (call)
			return always ? PERF_BR_CALL : PERF_BR_COND_CALL;
		return always ? PERF_BR_UNCOND : PERF_BR_COND;
	case OPCODE_TO_REGISTER:
		if (extended != EXTENDED_BCLR && extended != EXTENDED_BCCTR &&
		    extended != EXTENDED_BCTAR)
			break;
		if (call)
			return PERF_BR_IND_CALL;
		if (extended == EXTENDED_BCLR)
			return always ? PERF_BR_RET : PERF_BR_COND_RET;
		return PERF_BR_IND;
	}
	return PERF_BR_UNKNOWN;
}

/* Returns 0 if the instruction does not say. */
static u64 target_of(u64 from, u32 insn)
{
	u64 base = insn & INSN_ABSOLUTE ? 0 : from;

	switch (FIELD_GET(INSN_OPCODE, insn)) {
	case OPCODE_B:
		return base + sign_extend64(insn & INSN_LONG_OFFSET, 25);
	case OPCODE_BC:
		return base + sign_extend64(insn & INSN_SHORT_OFFSET, 15);
	default:
		return 0;
	}
}

/* A target whose branch has been lost, or a branch whose target has, is left out. */
static unsigned int bhrb_read(struct perf_branch_entry *entries)
{
	struct perf_branch_entry *entry = entries;
	u64 word, target = 0;

	for (int n = 0; n < DEPTH && (word = read_bhrb(n)); n++) {
		u64 address = word & ENTRY_ADDRESS;
		u32 insn;

		if (word & ENTRY_TARGET) {
			target = word;
			continue;
		}
		insn = instruction_at(address);
		entry->from = address;
		entry->to = target ? target & ENTRY_ADDRESS : target_of(address, insn);
		entry->type = type_of(insn);
		entry->mispred = (target ?: word) & ENTRY_MISPREDICT;
		entry->predicted = !entry->mispred;
		entry += entry->from && entry->to;
		target = 0;
	}
	return entry - entries;
}

const struct pmc_recorder power_recorder = {
	.depth	= DEPTH,
	.encode	= bhrb_encode,
	.clear	= bhrb_clear,
	.read	= bhrb_read,
};
