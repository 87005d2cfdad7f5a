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
