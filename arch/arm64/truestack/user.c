// SPDX-License-Identifier: GPL-2.0
/*
 * The start of a user chain on arm64, for 64-bit and AArch32 tasks.
 */
#include <linux/mm.h>
#include <asm/vdso.h>

#include "a32.h"
#include "kernel/kernel.h"

/* TTBR0_EL1 without its ASID and its CnP bit. */
#define TTBR_TABLE	GENMASK_ULL(47, 1)

static unsigned long compat_pc(const struct pt_regs *regs)
{
	return (u32)regs->pc | (regs->pstate & PSR_AA32_T_BIT ? A32_THUMB : 0);
}

const struct ts_abi *ts_arch_native_abi(void)
{
	return &ts_arm64_abi;
}

const struct ts_abi *ts_arch_user_abi(struct pt_regs *regs)
{
	if (!IS_ENABLED(CONFIG_COMPAT) || likely(!compat_user_mode(regs)))
		return &ts_arm64_abi;
	/* Big-endian data is left to the stock walk. */
	if (regs->pstate & PSR_AA32_E_BIT)
		return NULL;
	return &ts_a32_abi;
}

static void start_compat(struct ts_walk *walk, const struct pt_regs *regs)
{
	unsigned int reg;

	for (reg = 0; reg < A32_PC; reg++)
		walk->regs[a32_reg(reg)] = (u32)regs->regs[reg];
	ts_frame_interrupt(walk, compat_pc(regs), a32_regs(U16_MAX));
}

bool ts_arch_mm_is_loaded(struct mm_struct *mm)
{
	u64 table = phys_to_ttbr(virt_to_phys(mm->pgd));

	/* Where PAN is emulated, each access loads the current task's table. */
	return system_uses_ttbr0_pan() || (read_sysreg(ttbr0_el1) & TTBR_TABLE) == table;
}

void ts_arch_user_start(struct ts_walk *walk, struct pt_regs *regs)
{
	struct mm_struct *mm = current->mm;

	if (IS_ENABLED(CONFIG_COMPAT) && walk->abi != &ts_arm64_abi) {
		start_compat(walk, regs);
		return;
	}
	/* A signature takes the bits above the address, but for the kernel's mark. */
	walk->pc_mask = GENMASK(vabits_actual - 1, 0) | BIT(55);
	if (mm && mm->context.vdso)
		walk->sigtramp = (unsigned long)VDSO_SYMBOL(mm->context.vdso, sigtramp);
	memcpy(walk->regs, &regs->user_regs, sizeof(walk->regs));
	ts_frame_interrupt(walk, regs->pc, GENMASK_ULL(TS_NR_REGS - 1, 0));
}

static bool has_user_part(const struct perf_callchain_entry *chain)
{
	unsigned int i;

	for (i = 0; i < chain->nr; i++)
		if (chain->ip[i] == PERF_CONTEXT_USER)
			return true;
	return false;
}

/*
 * "perf record -g" asks for x30 and no other register, to guess the caller that
 * the stock chain lacks in a leaf. It also guesses wherever libunwind fails,
 * which version 1.6 does in all code that signs return addresses. Our chain
 * lacks nothing, so such a sample goes without the register.
 */
void truestack_trim_sample(const struct perf_event *event, struct perf_sample_data *data)
{
	const u64 wanted = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER;

	if ((event->attr.sample_type & (wanted | PERF_SAMPLE_STACK_USER)) == wanted &&
	    event->attr.sample_regs_user == BIT(PERF_REG_ARM64_LR) &&
	    data->regs_user.abi == PERF_SAMPLE_REGS_ABI_64 &&
	    ts_enabled() && has_user_part(data->callchain))
		data->regs_user = (struct perf_regs){ .abi = PERF_SAMPLE_REGS_ABI_NONE };
}
