// SPDX-License-Identifier: GPL-2.0
/*
 * POWER's branch history rolling buffer. Hardware always fills it. That would slow every
 * test, so this one starts when it is first cleared, as Linux does before it wants it.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/helper-proto.h"
#include "counters/power.h"

#define MMCRA_BHRB_OFF		PPC_BIT(26)	/* from POWER10 on */
#define MMCRA_FILTER(mmcra)	extract64(mmcra, 30, 2)
#define ENTRY_TARGET		2

enum { FILTER_NONE, FILTER_CALLS, FILTER_INDIRECT_CALLS, FILTER_CONDITIONAL };
enum { OPCODE_BC = 16, OPCODE_B = 18, OPCODE_XL = 19 };
enum { XL_BCLR = 16, XL_BCCTR = 528, XL_BCTAR = 560 };

#define BO_ALWAYS		0x14

static struct power_pmu *pmu_of(CPUPPCState *env)
{
	struct bank *bank = bank_access(env_cpu(env));

	return bank ? container_of(bank, struct power_pmu, bank) : NULL;
}

void helper_clear_bhrb(CPUPPCState *env)
{
	struct power_pmu *pmu = pmu_of(env);

	counters_tally();
	if (!pmu)
		return;
	memset(pmu->bhrb, 0, sizeof(pmu->bhrb));
	pmu->bank.watch = WATCH_BRANCHES;
}

target_ulong helper_read_bhrb(CPUPPCState *env, uint32_t entry)
{
	struct power_pmu *pmu = pmu_of(env);

	counters_tally();
	return pmu && entry < BHRB_DEPTH ? pmu->bhrb[entry] : 0;
}

static bool is_recording(const CPUPPCState *env)
{
	uint64_t mmcr0 = env->spr[SPR_POWER_MMCR0];

	if (env->insns_flags2 & PPC2_ISA310 &&
	    (env->spr[SPR_POWER_MMCRA] & MMCRA_BHRB_OFF || !FIELD_EX64(env->msr, MSR, PR)))
		return false;
	return mmcr0 & MMCR0_PMAE && !(mmcr0 & MMCR0_FC);
}

static bool goes_through_register(uint32_t insn)
{
	unsigned int extended = extract32(insn, 1, 10);

	return insn >> 26 == OPCODE_XL &&
	       (extended == XL_BCLR || extended == XL_BCCTR || extended == XL_BCTAR);
}

static bool passes(unsigned int filter, uint32_t insn)
{
	switch (filter) {
	case FILTER_CALLS:
		return insn & 1;
	case FILTER_INDIRECT_CALLS:
		return insn & 1 && goes_through_register(insn);
	case FILTER_CONDITIONAL:
		return insn >> 26 != OPCODE_B && (insn >> 21 & BO_ALWAYS) != BO_ALWAYS;
	default:
		return true;
	}
}

static void push(struct power_pmu *pmu, uint64_t entry)
{
	memmove(pmu->bhrb + 1, pmu->bhrb, sizeof(pmu->bhrb) - sizeof(entry));
	pmu->bhrb[0] = entry;
}

/* A branch to the next instruction passes for one that was not taken. */
uint32_t bhrb_stepped(CPUState *cs, const struct step *step)
{
	struct power_pmu *pmu = container_of(bank_of(cs), struct power_pmu, bank);
	CPUPPCState *env = cs->env_ptr;
	uint32_t insn;

	if (env->nip == step->pc + sizeof(insn) || !is_recording(env) ||
	    cpu_memory_rw_debug(cs, step->pc, &insn, sizeof(insn), false))
		return 0;
	insn = FIELD_EX64(env->msr, MSR, LE) ? le32_to_cpu(insn) : be32_to_cpu(insn);
	if ((insn >> 26 != OPCODE_B && insn >> 26 != OPCODE_BC && !goes_through_register(insn)) ||
	    !passes(MMCRA_FILTER(env->spr[SPR_POWER_MMCRA]), insn))
		return 0;

	push(pmu, step->pc);
	if (goes_through_register(insn))
		push(pmu, env->nip | ENTRY_TARGET);
	return 0;
}
