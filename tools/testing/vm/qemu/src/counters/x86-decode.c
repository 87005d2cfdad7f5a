// SPDX-License-Identifier: GPL-2.0
/* As much of a 64-bit instruction as the x86 models need to know. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "counters/x86.h"

#define MAX_PREFIXES	4
#define REX_B		BIT(0)

#define MOV_STORE	0x89
#define MOV_LOAD	0x8b
#define RM_SIB		4
#define RM_RIP		5

/* @opcode has the opcode and the byte after it. */
struct instruction {
	unsigned int prefixes;
	uint8_t rex;
	uint8_t opcode[2];
};

static bool is_legacy_prefix(uint8_t byte)
{
	return byte == 0x2e || byte == 0x3e || byte == 0x66 || byte == 0xf2 || byte == 0xf3;
}

/* What cannot be read is left zero, which is an addition. */
static struct instruction fetch(CPUState *cs, uint64_t pc)
{
	uint8_t bytes[MAX_PREFIXES + 3] = {};
	struct instruction insn = {};

	cpu_memory_rw_debug(cs, pc, bytes, sizeof(bytes), false);
	while (insn.prefixes < MAX_PREFIXES && is_legacy_prefix(bytes[insn.prefixes]))
		insn.prefixes++;
	if (bytes[insn.prefixes] >> 4 == 4)
		insn.rex = bytes[insn.prefixes++];
	memcpy(insn.opcode, bytes + insn.prefixes, sizeof(insn.opcode));
	return insn;
}

enum x86_access x86_access_of(CPUState *cs, const struct step *step, uint64_t *address)
{
	struct instruction insn = fetch(cs, step->pc);
	unsigned int mod = insn.opcode[1] >> 6, rm = insn.opcode[1] & 7;

	if ((insn.opcode[0] != MOV_LOAD && insn.opcode[0] != MOV_STORE) || mod || rm == RM_SIB ||
	    rm == RM_RIP)
		return ACCESS_NONE;
	*address = X86_CPU(cs)->env.regs[rm + (insn.rex & REX_B ? 8 : 0)];
	return insn.opcode[0] == MOV_LOAD ? ACCESS_LOAD : ACCESS_STORE;
}

/* @length is set for a conditional branch, which may fall through. */
static enum x86_branch kind_of(const struct instruction *insn, unsigned int *length)
{
	switch (insn->opcode[0]) {
	case 0x70 ... 0x7f:	/* Jcc */
	case 0xe0 ... 0xe3:	/* LOOP, JRCXZ */
		*length = insn->prefixes + 2;
		return BRANCH_CONDITIONAL;
	case 0x0f:
		if (insn->opcode[1] == 0x05 || insn->opcode[1] == 0x07)	/* SYSCALL, SYSRET */
			return BRANCH_FAR;
		*length = insn->prefixes + 6;
		return insn->opcode[1] >> 4 == 8 ? BRANCH_CONDITIONAL : BRANCH_NONE;
	case 0xe9:
	case 0xeb:
		return BRANCH_JUMP;
	case 0xe8:
		return BRANCH_CALL;
	case 0xc2:
	case 0xc3:
		return BRANCH_RETURN;
	case 0xcf:		/* IRET */
		return BRANCH_FAR;
	case 0xff:
		if (extract32(insn->opcode[1], 3, 3) == 2)
			return BRANCH_INDIRECT_CALL;
		return extract32(insn->opcode[1], 3, 3) == 4 ? BRANCH_INDIRECT_JUMP : BRANCH_NONE;
	default:
		return BRANCH_NONE;
	}
}

unsigned int x86_branches_of(CPUState *cs, const struct step *step, struct x86_taken taken[2])
{
	struct instruction insn = fetch(cs, step->pc);
	uint64_t next = CPU_GET_CLASS(cs)->get_pc(cs);
	unsigned int length = 0, count = 0;
	enum x86_branch kind = kind_of(&insn, &length);

	if (step->expected != step->pc)
		taken[count++] = (struct x86_taken){ BRANCH_FAR, step->expected, step->pc, step->mode };
	if (kind != BRANCH_NONE && (kind != BRANCH_CONDITIONAL || next != step->pc + length))
		taken[count++] = (struct x86_taken){ kind, step->pc, next, x86_mode(cs) };
	return count;
}
