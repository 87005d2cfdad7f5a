// SPDX-License-Identifier: GPL-2.0
/*
 * The effects of an x86-64 instruction.
 */
#include "insn.h"
#include "x86.h"

#define REG(name)	BIT(X86_##name)

/* The numbers that ModRM.reg gives to opcodes 0x81, 0x83 and 0xff. */
enum { GROUP_ADD = 0, GROUP_SUB = 5 };
enum { GROUP_CALL = 2, GROUP_CALL_FAR, GROUP_JMP, GROUP_JMP_FAR, GROUP_PUSH };

#define PREFIX_REX_B	0x41
#define OPCODE_POP	0x58
#define OPCODE_JNE	0x75

static void move_sp(struct ts_insn *insn, s32 bytes)
{
	ts_emit(insn, TS_OP_ADD, X86_RSP, X86_RSP, bytes);
}

static void push_unknown(struct ts_insn *insn)
{
	move_sp(insn, -8);
	insn->flags |= TS_INSN_PUSH;
}

static void push(struct ts_insn *insn, unsigned int reg)
{
	ts_emit(insn, TS_OP_STORE, reg, X86_RSP, -8);
	push_unknown(insn);
}

static void pop(struct ts_insn *insn, unsigned int reg)
{
	ts_emit(insn, TS_OP_LOAD, reg, X86_RSP, 0);
	if (reg != X86_RSP)
		move_sp(insn, 8);
}

static bool has_plain_base(const struct x86_insn *x)
{
	return x->rm < X86_BASE_RIP;
}

static void push_memory(const struct x86_insn *x, struct ts_insn *insn)
{
	if (x->rm == X86_RSP) {
		ts_emit(insn, TS_OP_LOAD, TS_REG_LR, X86_RSP, x->disp);
		push(insn, TS_REG_LR);
	} else {
		push_unknown(insn);
	}
}

/* Return: false if the instruction only clobbers what it writes. */
static bool move(const struct x86_insn *x, struct ts_insn *insn)
{
	bool to_rm = !(x->opcode & BIT(1));
	unsigned int to = to_rm ? x->rm : x->reg, from = to_rm ? x->reg : x->rm;

	if (!x->wide || !has_plain_base(x))
		return false;

	switch (x->opcode) {
	case 0x01:						/* add */
	case 0x03:
	case 0x29:						/* sub */
	case 0x2b:
		if (x->memory)
			return false;
		ts_emit(insn, x->opcode < 0x29 ? TS_OP_ADD_REG : TS_OP_SUB_REG,
			to, to, from);
		return true;
	case 0x81:
	case 0x83:
		if (x->memory || x->imm == S32_MIN ||
		    (x->reg % 8 != GROUP_ADD && x->reg % 8 != GROUP_SUB))
			return false;
		ts_emit(insn, TS_OP_ADD, x->rm, x->rm,
			x->reg % 8 == GROUP_ADD ? x->imm : -x->imm);
		return true;
	case 0x8d:						/* lea */
		ts_emit(insn, TS_OP_ADD, x->reg, x->rm, x->disp);
		return true;
	default:						/* mov */
		if (x->memory)
			ts_emit(insn, to_rm ? TS_OP_STORE : TS_OP_LOAD, x->reg,
				x->rm, x->disp);
		else
			ts_emit(insn, TS_OP_ADD, to, from, 0);
		return true;
	}
}

/* How the C libraries go on after "xor %ebp, %ebp" in _start and in clone(). */
static bool is_outermost(struct ts_code *code, unsigned long next)
{
	return x86_matches(code, next, "\x49\x89\xd1\x5e") ||	/* mov, pop rsi */
	       x86_matches(code, next, "\x58\x5f\xff") ||	/* pop, pop, call */
	       x86_matches(code, next, "\x5f\x41\xff") ||	/* pop, call */
	       x86_matches(code, next, "\x4c\x89\xc7\xff\xd2\x48\x89\xc7\xb8") ||
	       x86_matches(code, next, "\x48\x83\xe4\xf0");	/* and $-16, %rsp */
}

/* A stack probe's loop ends with the stack pointer equal to a register. */
static void end_probe_loop(struct ts_code *code, unsigned long pc,
			   struct ts_insn *insn)
{
	const u8 *bytes = ts_code_at(code, pc - 3, 3);
	struct x86_insn cmp;

	if (!bytes || bytes[1] != 0x39)
		return;
	x86_parse(bytes, &cmp);
	if (cmp.len == 3 && cmp.opcode == 0x39 && cmp.wide && !cmp.memory &&
	    cmp.rm == X86_RSP)
		ts_emit(insn, TS_OP_ADD, X86_RSP, cmp.reg, 0);
}

/*
 * The PLT's way to the lazy resolver is "push GOT+8; jmp *GOT+16", after a
 * push of its own by each entry. The resolver pops both.
 */
static bool jumps_to_resolver(struct ts_code *code, unsigned long pc,
			      unsigned long slot)
{
	const u8 *bytes = ts_code_at(code, pc - 6, 6);

	return bytes && bytes[0] == 0xff && bytes[1] == 0x35 &&
	       pc + (s32)get_unaligned_le32(bytes + 2) + 8 == slot;
}

/* A call to a pop just after it only reads the pc. Any other is a real one. */
static bool is_pop(struct ts_code *code, unsigned long pc)
{
	const u8 *bytes = ts_code_at(code, pc, 2);

	return bytes && (bytes[bytes[0] == PREFIX_REX_B] & ~7) == OPCODE_POP;
}

static void indirect(struct ts_code *code, unsigned long pc,
		     const struct x86_insn *x, struct ts_insn *insn)
{
	insn->flow = x->reg % 8 == GROUP_CALL ? TS_FLOW_CALL : TS_FLOW_INDIRECT;
	if (!x->memory) {
		insn->flags |= TS_INSN_VIA_REG;
		insn->reg = x->rm;
	} else if (x->rm == X86_BASE_RIP) {
		insn->flags |= TS_INSN_VIA_SLOT | TS_INSN_TAIL;
		insn->target = pc + x->len + x->disp;
		if (insn->flow == TS_FLOW_INDIRECT &&
		    jumps_to_resolver(code, pc, insn->target))
			move_sp(insn, 16);
	}
}

static void group_ff(struct ts_code *code, unsigned long pc,
		     const struct x86_insn *x, struct ts_insn *insn)
{
	switch (x->reg % 8) {
	case GROUP_CALL:
	case GROUP_JMP:
		indirect(code, pc, x, insn);
		break;
	case GROUP_PUSH:
		if (x->memory)
			push_memory(x, insn);
		else
			push(insn, x->rm);
		break;
	case GROUP_CALL_FAR:
	case GROUP_JMP_FAR:
	case 7:
		insn->flow = TS_FLOW_STOP;
	}
}

static void system_call(struct ts_code *code, unsigned long pc, struct ts_insn *insn)
{
	int nr = x86_syscall_number(code, pc);

	insn->clobbers |= REG(RAX) | REG(RCX) | REG(R11);
	if (nr == X86_NR_EXIT || nr == X86_NR_EXIT_GROUP || nr == X86_NR_RT_SIGRETURN)
		insn->flow = TS_FLOW_STOP;
}

static void direct(unsigned long pc, const struct x86_insn *x,
		   struct ts_insn *insn, enum ts_flow flow)
{
	insn->flow = flow;
	insn->flags |= TS_INSN_DIRECT;
	insn->target = pc + x->len + x->imm;
}

/* Return: false if this is no transfer of control. */
static bool control(struct ts_code *code, unsigned long pc,
		    const struct x86_insn *x, struct ts_insn *insn)
{
	switch (x->opcode) {
	case 0x70 ... 0x7f:					/* jcc */
	case 0xe0 ... 0xe3:					/* loop */
	case X86_0F(0x80) ... X86_0F(0x8f):
		direct(pc, x, insn, TS_FLOW_BRANCH);
		if (x->opcode == OPCODE_JNE && x->imm < 0 && x->imm > -32)
			end_probe_loop(code, pc, insn);
		return true;
	case 0xe9:
	case 0xeb:
		direct(pc, x, insn, TS_FLOW_JUMP);
		return true;
	case 0xe8:
		if (x->imm || !is_pop(code, pc + x->len))
			direct(pc, x, insn, TS_FLOW_CALL);
		else
			move_sp(insn, -8);
		return true;
	case 0xc2 ... 0xc3:
		ts_emit(insn, TS_OP_LOAD, TS_REG_LR, X86_RSP, 0);
		move_sp(insn, 8 + x->imm);
		insn->flow = TS_FLOW_RETURN;
		insn->reg = TS_REG_LR;
		return true;
	case 0xff:
		group_ff(code, pc, x, insn);
		return true;
	case X86_0F(0x05):
		system_call(code, pc, insn);
		return true;
	case 0xca ... 0xcc:					/* far ret, int3 */
	case 0xcf:						/* iret */
	case 0xf1:						/* int1 */
	case 0xf4:						/* hlt */
	case X86_0F(0x07):					/* sysret */
	case X86_0F(0x0b):					/* ud2 */
	case X86_0F(0x35):					/* sysexit */
	case X86_0F(0xb9):					/* ud1 */
	case X86_0F(0xff):					/* ud0 */
		insn->flow = TS_FLOW_STOP;
		return true;
	}
	return false;
}

/* Return: false if the instruction does not use the stack. */
static bool stack(const struct x86_insn *x, struct ts_insn *insn)
{
	switch (x->opcode) {
	case 0x50 ... 0x57:
		push(insn, x->rm);
		return true;
	case 0x58 ... 0x5f:
		pop(insn, x->rm);
		return true;
	case 0x68:						/* push $n */
	case 0x6a:
	case 0x9c:						/* pushf */
	case X86_0F(0xa0):					/* push %fs */
	case X86_0F(0xa8):
		push_unknown(insn);
		return true;
	case 0x8f:						/* pop */
	case 0x9d:
	case X86_0F(0xa1):
	case X86_0F(0xa9):
		move_sp(insn, 8);
		return true;
	case 0xc8:						/* enter */
		push(insn, X86_RBP);
		ts_emit(insn, TS_OP_ADD, X86_RBP, X86_RSP, 0);
		move_sp(insn, -x->imm);
		return true;
	case 0xc9:						/* leave */
		ts_emit(insn, TS_OP_ADD, X86_RSP, X86_RBP, 0);
		pop(insn, X86_RBP);
		return true;
	}
	return false;
}

/* The registers that an instruction writes without naming them. */
static u16 implicit_results(const struct x86_insn *x)
{
	switch (x->opcode) {
	case 0x00 ... 0x37:					/* add $n, %eax */
		return x->opcode & BIT(2) ? REG(RAX) : 0;
	case 0x90:						/* xchg %r8, %rax */
		return x->rm ? REG(RAX) | REG(R8) : 0;
	case 0x91 ... 0x98:					/* xchg, cdqe */
	case 0x9f ... 0xa1:					/* lahf, mov */
	case 0xcd:						/* int */
	case 0xd7:						/* xlat */
	case X86_0F(0xb0) ... X86_0F(0xb1):			/* cmpxchg */
		return REG(RAX);
	case 0xdf:						/* fnstsw */
		return x->memory ? 0 : REG(RAX);
	case 0x99:						/* cqo */
		return REG(RDX);
	case 0xa4 ... 0xa5:					/* movs */
	case 0xa6 ... 0xa7:					/* cmps */
		return REG(RSI) | REG(RDI) | (x->len > 1 + x->wide ? REG(RCX) : 0);
	case 0xaa ... 0xab:					/* stos */
	case 0xae ... 0xaf:					/* scas */
		return REG(RDI) | (x->len > 1 + x->wide ? REG(RCX) : 0);
	case 0xac ... 0xad:					/* lods */
		return REG(RAX) | REG(RSI);
	case 0xf6 ... 0xf7:					/* mul, div */
		return x->reg % 8 >= 4 ? REG(RAX) | REG(RDX) : 0;
	case X86_0F(0x01):					/* rdtscp, xgetbv */
	case X86_0F(0x31) ... X86_0F(0x33):			/* rdtsc, rdpmc */
	case X86_0F(0xc7):					/* cmpxchg16b */
		return REG(RAX) | REG(RCX) | REG(RDX);
	case X86_0F(0xa2):					/* cpuid */
		return REG(RAX) | REG(RBX) | REG(RCX) | REG(RDX);
	case X86_0F3A(0x61):					/* pcmpestri */
	case X86_0F3A(0x63):
		return REG(RCX);
	}
	return 0;
}

static void data(struct ts_code *code, unsigned long pc, const struct x86_insn *x,
		 struct ts_insn *insn)
{
	switch (x->opcode) {
	case 0x01:
	case 0x03:
	case 0x29:
	case 0x2b:
	case 0x81:
	case 0x83:
	case 0x89:
	case 0x8b:
	case 0x8d:
		if (move(x, insn))
			insn->clobbers = 0;
		break;
	case 0xb8 ... 0xbf:					/* mov $n, %reg */
		if (!x->wide && !x->narrow && x->imm >= 0) {
			ts_emit(insn, TS_OP_ADD, x->rm, TS_REG_ZERO, x->imm);
			insn->clobbers = 0;
		}
		break;
	case 0x31:						/* xor */
		if (!x->memory && x->reg == X86_RBP && x->rm == X86_RBP &&
		    is_outermost(code, pc + x->len))
			insn->flags |= TS_INSN_OUTERMOST;
		break;
	case 0x90:
	case X86_0F(0x1f):
		if (!x->rep && (x->opcode != 0x90 || !x->rm)) {
			insn->flags |= TS_INSN_PADDING;
			break;
		}
		fallthrough;
	default:
		insn->clobbers |= implicit_results(x);
	}
}

/* What makes an instruction invalid may be stale bytes beyond the window. */
static bool is_in_window(const struct ts_code *code, unsigned long pc, const struct x86_insn *x)
{
	return ts_code_holds(code, pc, x->invalid ? X86_MAX_LEN : x->len);
}

/* An instruction may end right before a page that cannot be read. */
static bool parse(struct ts_code *code, unsigned long pc, struct x86_insn *x)
{
	const u8 *bytes = ts_code_at(code, pc, 1);

	if (!bytes)
		return false;
	x86_parse(bytes, x);
	if (is_in_window(code, pc, x))
		return true;
	ts_code_fill(code, pc, X86_MAX_LEN);
	if (!ts_code_holds(code, pc, 1))
		return false;
	x86_parse(code->bytes + (pc - code->base), x);
	return is_in_window(code, pc, x);
}

bool ts_arch_decode(struct ts_code *code, unsigned long pc, struct ts_insn *insn)
{
	struct x86_insn x;

	if (!parse(code, pc, &x))
		return false;
	insn->len = x.len;
	if (x.invalid) {
		insn->flow = TS_FLOW_STOP;
		return true;
	}
	insn->clobbers = x.writes;
	if (stack(&x, insn)) {
		if (x.narrow && !x.wide)
			ts_clobber(insn, X86_RSP);
	} else if (!control(code, pc, &x, insn)) {
		data(code, pc, &x, insn);
	}
	return true;
}
