/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of an x86-64 or i386 instruction.
 */
#ifndef _TRUESTACK_X86_H
#define _TRUESTACK_X86_H

#include "isa/isa.h"

#define X86_MAX_LEN		15
/* An opcode is its map in the second byte, and its number in the first. */
#define X86_0F(op)		(0x100 | (op))
#define X86_0F38(op)		(0x200 | (op))
#define X86_0F3A(op)		(0x300 | (op))
/* APX gives the legacy opcodes an EVEX form in this map. */
#define X86_MAP4(op)		(0x400 | (op))

/* APX's jump to a 64-bit address has no opcode of its own. */
#define X86_JMPABS		0xffa1

/* Bases of a memory operand that are not a register. */
#define X86_BASE_RIP		0x10	/* on i386, absolute */
#define X86_BASE_OTHER		0x11	/* absolute, indexed or in a segment */
/* Any of APX's r16 to r31. No callee preserves them, and they are not followed. */
#define X86_EXTENDED		0x12

#define X86_NR_RT_SIGRETURN	15
#define X86_NR_EXIT		60
#define X86_NR_EXIT_GROUP	231
#define X32_SYSCALL		0x40000000
#define X32_NR_RT_SIGRETURN	(X32_SYSCALL + 513)
#define I386_NR_EXIT		1
#define I386_NR_SIGRETURN	119
#define I386_NR_RT_SIGRETURN	173
#define I386_NR_EXIT_GROUP	252

/**
 * struct x86_insn - an instruction in parts
 * @imm: the immediate, sign-extended; of a 64-bit one, the low half
 * @disp: the displacement
 * @opcode: see X86_0F()
 * @writes: the general registers that the ModRM byte or VEX.vvvv names as results
 * @vvvv: the register in VEX.vvvv
 * @len: bytes in all
 * @reg: ModRM.reg with its extension. Some opcodes take a number from it.
 * @rm: the register in ModRM.rm or in the opcode, or the memory operand's base
 * @memory: ModRM.rm names memory
 * @extended_reg: @reg is only the low bits of an %X86_EXTENDED
 * @word: the bytes in a register
 * @wide: its operands are that long
 * @narrow: there is an operand-size prefix
 * @rep: there is a REP prefix
 * @invalid: no instruction that we know
 */
struct x86_insn {
	s32 imm;
	s32 disp;
	u16 opcode;
	u16 writes;
	u8 len;
	u8 reg;
	u8 rm;
	u8 vvvv;
	u8 word;
	bool memory;
	bool extended_reg;
	bool wide;
	bool narrow;
	bool rep;
	bool invalid;
};

void x86_parse(const u8 *bytes, unsigned int word, struct x86_insn *x);
bool x86_decode_narrow(struct ts_code *code, unsigned long pc, struct ts_insn *insn);
bool i386_decode(struct ts_code *code, unsigned long pc, struct ts_insn *insn);
void i386_skip(const struct ts_abi *abi, struct ts_stretch *stretch);
int i386_pc_thunk(struct ts_code *code, unsigned long pc);

static __always_inline bool x86_is_i386(unsigned int word)
{
	return IS_ENABLED(CONFIG_IA32_EMULATION) && word == 4;
}

static inline bool x86_has_bytes(struct ts_code *code, unsigned long addr,
				 const char *expected, unsigned int len)
{
	const u8 *bytes = ts_code_at(code, addr, len);

	return bytes && !memcmp(bytes, expected, len);
}

#define x86_matches(code, addr, literal) \
	x86_has_bytes(code, addr, literal, sizeof(literal) - 1)

/* Return: the constant moved to eax just before the syscall at @pc, or -1. */
static inline int x86_syscall_number(struct ts_code *code, unsigned long pc)
{
	const u8 *bytes = ts_code_at(code, pc - 5, 5);

	/* The last byte of "mov $n, %eax" or "mov $n, %rax" before n. */
	if (!bytes || (bytes[0] != 0xb8 && bytes[0] != 0xc0))
		return -1;
	return get_unaligned_le32(bytes + 1);
}

#endif /* _TRUESTACK_X86_H */
