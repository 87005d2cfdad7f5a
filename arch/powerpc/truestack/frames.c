// SPDX-License-Identifier: GPL-2.0
/*
 * The frames that powerpc's ABIs define: the back chain and signal frames.
 */
#include "isa.h"
#include "walk.h"

/* A word at the stack pointer that points further up is no back chain. */
#define LARGEST_FRAME	(1UL << 28)
#define FRAME_ALIGN	16

/* The general registers in a signal frame are followed by these. */
enum { GREG_NIP = 32, GREG_CTR = 35, GREG_LR };

/* A 64-bit trampoline calls the handler, then pops the frame made for that. */
enum sigframe { SIGFRAME_64, SIGFRAME_64_POPPED, SIGFRAME_32, SIGFRAME_32_RT };

#define CALLER_FRAME_64	128
#define CALLER_FRAME_32	64
#define SIGINFO_SIZE	128

/* From the stack pointer at the trampoline to a pointer to the registers. */
static const u16 regs_pointer[] = {
	[SIGFRAME_64]		= CALLER_FRAME_64 + 224,	/* uc_mcontext.regs */
	[SIGFRAME_64_POPPED]	= 224,
	[SIGFRAME_32]		= CALLER_FRAME_32 + 28,		/* sigcontext.regs */
	[SIGFRAME_32_RT]	= CALLER_FRAME_32 + 16 + SIGINFO_SIZE + 48, /* uc_regs */
};

#define ABI(bytes, order) {						\
	.preserved = GENMASK_ULL(31, 14) | BIT_ULL(TS_REG_SP),		\
	.word = bytes,							\
	.align = FRAME_ALIGN,						\
	.variant = order,						\
}

const struct ts_abi ts_ppc64le_abi = ABI(8, ISA_LITTLE_ENDIAN);
const struct ts_abi ts_ppc64_abi = ABI(8, ISA_BIG_ENDIAN);
const struct ts_abi ts_ppc32le_abi = ABI(4, ISA_LITTLE_ENDIAN);
const struct ts_abi ts_ppc32_abi = ABI(4, ISA_BIG_ENDIAN);

/* The vDSO's trampolines from the address in walk->sigtramp, word by word. */
static const u32 vdso_64[] = {
	I_BCTRL, I_ADDI(TS_REG_SP, TS_REG_SP, CALLER_FRAME_64),
	I_LI(0, ISA_NR_RT_SIGRETURN), I_SC, 0,
};

static const u32 vdso_32[] = {
	I_LI(0, ISA_NR_SIGRETURN), I_SC, I_NOP,
	I_LI(0, ISA_NR_RT_SIGRETURN), I_SC, 0,
};

/* The vDSO's page may not have been touched yet. */
static u32 trampoline_fetch(struct ts_code *code, unsigned long pc)
{
	unsigned long index = (pc - code->walk->sigtramp) / 4;

	if (code->walk->sigtramp && code->abi->word == 8 && index < ARRAY_SIZE(vdso_64))
		return vdso_64[index];
	if (code->walk->sigtramp && code->abi->word == 4 && index < ARRAY_SIZE(vdso_32))
		return vdso_32[index];
	return isa_fetch(code, pc);
}

/*
 * The pc may be on any instruction of the trampoline or, during its system
 * call, past them all.
 *
 * Return: an &enum sigframe, or -1 if @pc is elsewhere.
 */
static int find_sigframe(struct ts_code *code, unsigned long pc)
{
	u32 w = trampoline_fetch(code, pc);
	unsigned long at = pc;

	if (w == I_BCTRL)
		at += 8;
	else if (w == vdso_64[1])
		at += 4;
	else if (w == I_SC)
		at -= 4;
	else if (!w || w == I_NOP)
		at -= 8;

	w = trampoline_fetch(code, at);
	if ((w != I_LI(0, ISA_NR_SIGRETURN) && w != I_LI(0, ISA_NR_RT_SIGRETURN)) ||
	    trampoline_fetch(code, at + 4) != I_SC)
		return -1;
	if (code->abi->word == 8)
		return at > pc ? SIGFRAME_64 : SIGFRAME_64_POPPED;
	return SI(w) == ISA_NR_SIGRETURN ? SIGFRAME_32 : SIGFRAME_32_RT;
}

bool ts_arch_special(struct ts_code *code, unsigned long pc, struct ts_rule *rule)
{
	int sigframe = find_sigframe(code, pc);

	if (sigframe >= 0)
		*rule = (struct ts_rule){ .kind = TS_RULE_SIGNAL, .bias = sigframe };
	else if (ppc_helper_end(code, pc))
		*rule = (struct ts_rule){ .kind = TS_RULE_HELPER };
	else if (ppc_is_before_eh_return(code, pc))
		*rule = (struct ts_rule){ .kind = TS_RULE_NONE };
	else
		return false;
	return true;
}

bool ts_arch_cross_signal(struct ts_walk *walk, int kind)
{
	unsigned int reg, word = walk->abi->word;
	unsigned long regs, pc;

	if (!ts_read_word(walk, walk->frame.sp + regs_pointer[kind], &regs) ||
	    !ts_read_word(walk, regs + GREG_NIP * word, &pc) ||
	    !ts_read_word(walk, regs + GREG_LR * word, &walk->regs[TS_REG_LR]) ||
	    !ts_read_word(walk, regs + GREG_CTR * word, &walk->regs[PPC_REG_CTR]))
		return false;
	for (reg = 0; reg < 32; reg++)
		if (!ts_read_word(walk, regs + reg * word, &walk->regs[reg]))
			return false;
	ts_frame_interrupt(walk, pc, GENMASK_ULL(PPC_REG_CTR, 0));
	return true;
}

/*
 * The evidence for a back chain is the word itself: code that keeps none, such
 * as Go's, has a code address or data there.
 *
 * Return: the size of the live frame at the stack pointer, or 0.
 */
static long chain_size(const struct ts_walk *walk)
{
	unsigned long chain;

	if (!walk->frame.sp || !ts_read_word(walk, walk->frame.sp, &chain) ||
	    chain % FRAME_ALIGN || chain - walk->frame.sp >= LARGEST_FRAME)
		return 0;
	return chain - walk->frame.sp;
}

static struct ts_rule chain_rule(const struct ts_abi *abi, enum ts_rule_kind kind)
{
	return (struct ts_rule){
		.kind = kind,
		.sp = ts_word_at(TS_REG_SP, 0),
		.ra = ts_word_at(TS_BASE_CFA, isa_lr_slot(abi)),
		.fp = TS_UNKNOWN,
	};
}

/* The word at the stack pointer, at the end of @path. */
static struct ts_value path_chain(struct ts_explorer *ex, struct ts_path *path)
{
	const struct ts_op load = { TS_OP_LOAD, PPC_REG_SCRATCH, TS_REG_SP, 0 };

	ts_path_apply(&ex->machine, path, &load);
	return ts_path_reg(path, PPC_REG_SCRATCH);
}

/*
 * At a call the frame exists and the return address is saved. What the path
 * has not done towards that was done before the pc.
 */
bool ts_arch_rule_at_call(struct ts_explorer *ex, struct ts_path *path,
			  struct ts_rule *rule)
{
	const struct ts_walk *walk = ex->code.walk;
	const struct ts_store *store;
	struct ts_value slot;
	long size = 0;

	*rule = chain_rule(walk->abi, TS_RULE_FRAME);
	rule->sp = path_chain(ex, path);
	if (path->nr_stores >= TS_MAX_PATH_STORES / 2 || path->flags & TS_PATH_LR_ASTRAY)
		return false;
	if (ts_same(rule->sp, ts_word_at(TS_REG_SP, 0))) {
		size = chain_size(walk);
		if (!size && walk->frame.sp)
			return false;
	} else if (!ts_same(rule->sp, ts_sum(TS_REG_SP, 0))) {
		return false;
	}

	slot = ts_sum(TS_REG_SP, size + isa_lr_slot(walk->abi));
	ts_for_each_store(store, &ex->machine, path) {
		if (ts_same(store->value, ts_sum(TS_REG_LR, 0)) ||
		    ts_same(store->addr, slot))
			rule->ra = store->value;
		/* With no live frame to measure, that may be the slot. */
		else if (rule->sp.loaded && !size && ts_same(store->value, ts_sum(0, 0)))
			return false;
	}
	return true;
}

/* A call through a pointer or a PLT stub has led to a page not yet mapped. */
static bool is_at_global_entry(const struct ts_walk *walk)
{
	unsigned long ctr, r12;

	return ts_frame_reg(walk, PPC_REG_CTR, &ctr) && ctr == walk->frame.pc &&
	       ts_frame_reg(walk, 12, &r12) && r12 == ctr;
}

/*
 * Interrupted code may have no frame, or not have saved its return address.
 * The back chain is good for it only if the link register agrees.
 */
static bool is_lr_saved(const struct ts_walk *walk, unsigned long cfa)
{
	unsigned long lr, saved;

	return ts_frame_reg(walk, TS_REG_LR, &lr) &&
	       ts_read_word(walk, cfa + isa_lr_slot(walk->abi), &saved) && saved == lr;
}

bool ts_arch_record(const struct ts_walk *walk, enum ts_evidence evidence,
		    struct ts_rule *rule)
{
	const struct ts_frame *frame = &walk->frame;
	long size = chain_size(walk);
	unsigned long chain;

	*rule = chain_rule(walk->abi, TS_RULE_RECORD);
	if (evidence == TS_EVIDENCE_UNREADABLE && is_at_global_entry(walk)) {
		rule->sp = ts_sum(TS_REG_SP, 0);
		rule->ra = ts_sum(TS_REG_LR, 0);
		rule->fp = ts_sum(TS_REG_FP, 0);
		return true;
	}
	/* A null back chain ends the stack. */
	if (!frame->interrupted && ts_read_word(walk, frame->sp, &chain) && !chain) {
		*rule = (struct ts_rule){ .kind = TS_RULE_ROOT };
		return true;
	}
	return size && (!frame->interrupted || is_lr_saved(walk, frame->sp + size));
}
