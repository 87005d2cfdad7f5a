// SPDX-License-Identifier: GPL-2.0
/*
 * i386: the x86 decoder with 32-bit words, and the idioms that only i386 has.
 */
#include "x86.h"

#define OPCODE_ADD_TO_EAX	0x05
#define OPCODE_PUSH_IMM		0x68
#define OPCODE_GROUP_IMM	0x81
#define OPCODE_NOP		0x90
#define MODRM_ADD_IMM		0xc0
/* Of "ff": "jmp *n(%ebx)", with a 32-bit n */
#define MODRM_JMP_EBX		0xa3
#define THUNK_NOPS		8

/* Return: the register that "mov (%esp), %reg; ret" at @pc sets, or -1. Nops may come first. */
int i386_pc_thunk(struct ts_code *code, unsigned long pc)
{
	const unsigned long last = pc + THUNK_NOPS;
	const u8 *bytes;

	while ((bytes = ts_code_at(code, pc, 4)) && *bytes == OPCODE_NOP && pc != last)
		pc++;
	if (!bytes || (get_unaligned_le32(bytes) & ~0x3800) != 0xc324048b)
		return -1;
	return bytes[1] >> 3 == X86_RSP ? -1 : bytes[1] >> 3;
}

/*
 * Position-independent code finds its own address by a call, even in the middle
 * of a prologue. That counts as one instruction, which writes a register.
 *
 *	call	__x86.get_pc_thunk.bx
 *	add	$_GLOBAL_OFFSET_TABLE_, %ebx
 */
static void fold_pc_thunk(struct ts_code *code, unsigned long next, struct ts_insn *insn)
{
	const u8 *add = ts_code_at(code, next, 2);
	int reg;

	if (!add || (add[0] != OPCODE_ADD_TO_EAX &&
		     (add[0] != OPCODE_GROUP_IMM || (add[1] & ~7) != MODRM_ADD_IMM ||
		      add[1] == MODRM_ADD_IMM + X86_RSP)))
		return;
	reg = i386_pc_thunk(code, insn->target);
	if (reg >= 0) {
		insn->flow = TS_FLOW_NEXT;
		insn->flags = 0;
		ts_clobber(insn, reg);
	}
}

/* It leads on to a function, once @popped bytes are off the stack. */
static void tail_call(struct ts_insn *insn, int popped)
{
	insn->flow = TS_FLOW_INDIRECT;
	insn->flags |= TS_INSN_TAIL;
	insn->nr_ops = 0;
	if (popped)
		ts_emit(insn, TS_OP_ADD, X86_RSP, X86_RSP, popped);
}

/*
 * An entry of the PLT, its way to the lazy resolver, a switch, and the end of longjmp():
 *
 *	jmp  *n(%ebx)	push 4(%ebx)	add  t(%ebx,%eax,4), %edx	mov  %ecx, %esp
 *	push $n		jmp  *8(%ebx)	jmp  *%edx			jmp  *%edx
 */
static void indirect_jump(struct ts_code *code, unsigned long pc, struct ts_insn *insn)
{
	const u8 *bytes = ts_code_at(code, pc - 7, 14);

	if (!bytes)
		return;
	if (bytes[8] == MODRM_JMP_EBX || insn->flags & TS_INSN_VIA_SLOT) {
		if (bytes[1] == 0xff && (bytes[2] == 0xb3 || bytes[2] == 0x35) &&
		    get_unaligned_le32(bytes + 3) + 4 == get_unaligned_le32(bytes + 9))
			tail_call(insn, 8);
		else if (bytes[13] == OPCODE_PUSH_IMM || bytes[13] == 0x66)
			tail_call(insn, 0);
	} else if (insn->flags & TS_INSN_VIA_REG && bytes[0] == 0x03 &&
		   bytes[1] == (0x84 | insn->reg << 3)) {
		insn->flags |= TS_INSN_TABLE;
	} else if (!memcmp(bytes + 5, "\x89\xcc\xff\xe2", 4)) {
		insn->flags |= TS_INSN_LONG_JUMP;
	}
}

static void system_call(struct ts_code *code, unsigned long pc, struct ts_insn *insn)
{
	int nr = x86_syscall_number(code, pc);

	insn->flags |= TS_INSN_SYSCALL;
	if (insn->flow == TS_FLOW_NEXT && (nr == I386_NR_EXIT || nr == I386_NR_EXIT_GROUP ||
					   nr == I386_NR_SIGRETURN || nr == I386_NR_RT_SIGRETURN))
		insn->flow = TS_FLOW_STOP;
}

/* How the C libraries begin _start, and a new thread in clone() and clone3(). */
static bool is_outermost(struct ts_code *code, unsigned long pc)
{
	return x86_matches(code, pc, "\x31\xed\x5e\x89\xe1") ||	/* xor ebp, pop, mov esp */
	       x86_matches(code, pc, "\x31\xed\x89\xe0\x83\xe4") ||	/* xor ebp, mov, and esp */
	       x86_matches(code, pc, "\x31\xed\x83\xe4\xf0") ||	/* xor ebp, and esp */
	       x86_matches(code, pc, "\x89\xf5\xff\xd3\x89\xc3\xb8\x01"); /* mov ebp, call, exit */
}

/* "lea 0(%esi), %esi" in any of its lengths */
static bool is_padding(const struct ts_insn *insn)
{
	const struct ts_op *op = insn->ops;

	return insn->nr_ops == 1 && op->kind == TS_OP_ADD && op->reg == X86_RSI &&
	       op->base == X86_RSI && !op->imm;
}

bool i386_decode(struct ts_code *code, unsigned long pc, struct ts_insn *insn)
{
	const u8 *first;

	if (!x86_decode_narrow(code, pc, insn))
		return false;
	first = ts_code_at(code, pc, 1);
	switch (first ? *first : 0) {
	case 0xe8:
		if (insn->flow == TS_FLOW_CALL)
			fold_pc_thunk(code, pc + insn->len, insn);
		break;
	case 0xff:
		if (insn->flow == TS_FLOW_INDIRECT)
			indirect_jump(code, pc, insn);
		break;
	case 0xc2:
		/* The lazy resolver ends with "mov %eax, (%esp); mov 4(%esp), %eax; ret $12". */
		if (x86_matches(code, pc - 7, "\x89\x04\x24\x8b\x44\x24\x04\xc2\x0c"))
			tail_call(insn, 16);
		break;
	case 0x65:
	case 0xcd:
		/* "call *%gs:16" leads to __kernel_vsyscall, with the stack in any alignment. */
		if (x86_matches(code, pc, "\x65\xff\x15\x10\0\0\0") ||
		    x86_matches(code, pc, "\xcd\x80"))
			system_call(code, pc, insn);
		break;
	case 0x31:
	case 0x89:
		if (ts_insn_writes(insn) == BIT(X86_RBP) && is_outermost(code, pc))
			insn->flags |= TS_INSN_OUTERMOST;
		break;
	case 0x2e:
	case 0x8d:
		if (is_padding(insn))
			insn->flags |= TS_INSN_PADDING;
	}
	return true;
}
