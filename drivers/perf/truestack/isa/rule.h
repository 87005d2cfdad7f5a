/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A rule says where a frame keeps its caller's stack pointer, return address
 * and frame pointer. Scans and the builder make rules, and the walker applies them.
 */
#ifndef _TRUESTACK_RULE_H
#define _TRUESTACK_RULE_H

#include "isa/isa.h"

/* Bases of a value other than a register, or TS_REG_ZERO for a constant. */
#define TS_BASE_CFA	60	/* in a rule: the caller's stack pointer */
#define TS_BASE_LOADED	60	/* in a scan: an address read from the frame */
#define TS_BASE_OPAQUE	61	/* a stack pointer moved by an unknown amount */
#define TS_BASE_STALE	62	/* what a call leaves in the link register */
#define TS_BASE_UNKNOWN	63

/* This limits a frame to 16 MiB, unless it has a frame pointer. */
#define TS_OFFSET_BITS	25
#define TS_OFFSET_SHIFT	(32 - TS_OFFSET_BITS)
#define TS_LOADED	BIT(TS_OFFSET_SHIFT - 1)

/**
 * struct ts_value - a value in terms of the registers at some instruction
 * @base: a register or TS_BASE_*
 * @loaded: the value is the word at base + offset, not that sum
 * @offset: in bytes
 * @bits: all three, from the lowest bit up. Compilers are slow with several fields at once.
 */
struct ts_value {
	union {
		struct {
#if TS_LITTLE_ENDIAN
			u32 base:6;
			u32 loaded:1;
			s32 offset:TS_OFFSET_BITS;
#else
			s32 offset:TS_OFFSET_BITS;
			u32 loaded:1;
			u32 base:6;
#endif
		};
		u32 bits;
	};
};

static __always_inline struct ts_value ts_sum(unsigned int base, s32 offset)
{
	return (struct ts_value){ .bits = (u32)offset << TS_OFFSET_SHIFT | base };
}

static __always_inline struct ts_value ts_word_at(unsigned int base, s32 offset)
{
	return ts_sum(base | TS_LOADED, offset);
}

#define TS_UNKNOWN	ts_sum(TS_BASE_UNKNOWN, 0)

static __always_inline bool ts_same(struct ts_value a, struct ts_value b)
{
	return a.bits == b.bits;
}

static __always_inline struct ts_value ts_plus(struct ts_value value, s64 addend)
{
	s64 bits = (s32)value.bits + ((u64)addend << TS_OFFSET_SHIFT);

	/* A value that is loaded is beyond the last base too. */
	if (likely(value.bits % BIT(TS_OFFSET_SHIFT) < TS_BASE_STALE && bits == (s32)bits))
		return (struct ts_value){ .bits = bits };
	return addend ? TS_UNKNOWN : value;
}

static inline bool ts_is_constant(struct ts_value value)
{
	return value.base == TS_REG_ZERO;
}

/* Return: the result of @op, which is no load or store, given its base and any second register. */
static inline struct ts_value ts_compute(const struct ts_op *op, struct ts_value base,
					 struct ts_value other)
{
	if (op->kind == TS_OP_ADD)
		return ts_plus(base, op->imm);
	if (op->kind == TS_OP_OR)
		return !op->imm || ts_is_constant(base) ? ts_plus(base, op->imm & ~base.offset) :
							  TS_UNKNOWN;
	if (ts_is_constant(other))
		return ts_plus(base, op->kind == TS_OP_ADD_REG ? other.offset : -other.offset);
	return ts_is_constant(base) && op->kind == TS_OP_ADD_REG ? ts_plus(other, base.offset) :
								   TS_UNKNOWN;
}

/* Whether @value is based on the stack pointer or the frame pointer. */
static inline bool ts_is_stack(struct ts_value value)
{
	return value.base == TS_REG_SP || value.base == TS_REG_FP;
}

/**
 * enum ts_rule_kind - what is at an address
 * @TS_RULE_NONE: code of which nothing is known
 * @TS_RULE_FRAME: ordinary code, with a frame as the rule says
 * @TS_RULE_ROOT: the outermost frame of a process or thread
 * @TS_RULE_BOTTOM: a return address that no call left, and which leads to no
 *	return: the bottom of a coroutine
 * @TS_RULE_SIGNAL: a signal trampoline
 * @TS_RULE_HELPER: see %TS_PLACE_HELPER
 * @TS_RULE_UNSUPPORTED: see %TS_PLACE_UNSUPPORTED
 * @TS_RULE_NO_CALL: it was given as a return address, but follows no call
 * @TS_RULE_UNREADABLE: code that cannot be read
 */
enum ts_rule_kind {
	TS_RULE_NONE,
	TS_RULE_FRAME,
	TS_RULE_ROOT,
	TS_RULE_BOTTOM,
	TS_RULE_SIGNAL,
	TS_RULE_HELPER,
	TS_RULE_UNSUPPORTED,
	TS_RULE_NO_CALL,
	TS_RULE_UNREADABLE,
};

/**
 * enum ts_confidence - how well the code alone supports a %TS_RULE_FRAME
 * @TS_NOTHING: there is none
 * @TS_DOUBTFUL: its path shows signs of having left the function
 * @TS_LIKELY: its path is not known to be one that the CPU can take
 * @TS_SURE: nothing speaks against it
 */
enum ts_confidence {
	TS_NOTHING,
	TS_DOUBTFUL,
	TS_LIKELY,
	TS_SURE,
};

/* Just after clone(): there is no caller if the system call gave 0. */
#define TS_RULE_CLONE		BIT(0)
/* The CFA is only a lower bound: the function pops a varying number of arguments. */
#define TS_RULE_INEXACT		BIT(1)
/* An exception unwinder or longjmp() may have replaced the saved registers by another frame's. */
#define TS_RULE_UNWINDING	BIT(2)
/* In a table: the rule is for a pc with the mode bits of the instruction set. */
#define TS_RULE_OTHER_MODE	BIT(3)
/* In a table: the builder wanted to read this code, and has not. */
#define TS_RULE_UNREAD		BIT(4)
/* The function is yet to build its caller's frame, so the caller is as it was at its entry. */
#define TS_RULE_BARE_CALLER	BIT(10)

/* What a scan has noticed on its way, whether or not it has found a rule. */
/* Every path has ended, and none in a return. */
#define TS_SAW_NO_RETURN	BIT(5)
/* With no call on the way, the code asks the kernel to end its thread. */
#define TS_SAW_EXIT		BIT(6)
/* The function has just moved to another stack, on which it has no caller. */
#define TS_SAW_STACK_SWITCH	BIT(7)
/* The budget ran out. */
#define TS_SAW_TOO_LITTLE	BIT(8)
/* Some of the code could not be read. */
#define TS_SAW_ABSENT		BIT(9)
/* The function makes a call, so it is no leaf. */
#define TS_SAW_CALL		BIT(11)

/**
 * struct ts_rule - how to get from a frame to its caller's
 * @sp: the caller's stack pointer (the CFA), less @bias
 * @ra: the return address
 * @fp: the caller's frame pointer
 * @extra: the caller's values of the ABI's extra registers
 * @bias: in words. For %TS_RULE_SIGNAL, the index of a &struct ts_sigframe.
 * @kind: an &enum ts_rule_kind
 * @confidence: an &enum ts_confidence
 * @flags: TS_RULE_* and TS_SAW_*
 *
 * It has no padding, so rules can be compared and hashed as memory.
 */
struct ts_rule {
	struct ts_value sp;
	struct ts_value ra;
	struct ts_value fp;
	struct ts_value extra[TS_NR_EXTRAS];
	s8 bias;
	u8 kind:4;
	u8 confidence:4;
	u16 flags;
};

/*
 * Whether @rule, which is in a table, is a sketch: it has no kind, since its code is yet to be
 * analysed, but has the frame that its function's prologue makes.
 */
static inline bool ts_rule_is_sketch(const struct ts_rule *rule)
{
	return !rule->kind && rule->confidence;
}

static inline bool ts_same_frame(const struct ts_rule *a, const struct ts_rule *b)
{
	return ts_same(a->sp, b->sp) && a->bias == b->bias && ts_same(a->ra, b->ra);
}

/* Whether the return address is saved directly above the frame pointer. */
static inline bool ts_rule_has_record(const struct ts_rule *rule, const struct ts_abi *abi)
{
	return ts_has_records(abi->isa) && rule->ra.loaded && rule->fp.loaded &&
	       rule->ra.base == rule->fp.base && rule->ra.offset == rule->fp.offset + abi->word;
}

/* The rule at the first instruction of any function. */
static inline struct ts_rule ts_rule_at_entry(const struct ts_abi *abi)
{
	int pushed = ts_call_bytes(abi), i;
	struct ts_rule rule = {
		.sp = ts_sum(TS_REG_SP, pushed),
		.ra = pushed ? ts_word_at(TS_BASE_CFA, -pushed) : ts_sum(TS_REG_LR, 0),
		.fp = ts_sum(TS_REG_FP, 0),
		.kind = TS_RULE_FRAME,
		.confidence = TS_SURE,
	};

	for (i = 0; i < TS_NR_EXTRAS; i++)
		rule.extra[i] = ts_sum(abi->extras[i], 0);
	return rule;
}

/* The rule of a function whose frame pointer points at its frame record. */
static inline struct ts_rule ts_rule_by_record(const struct ts_abi *abi)
{
	return (struct ts_rule){
		.sp = ts_sum(TS_REG_FP, 2 * abi->word),
		.ra = ts_word_at(TS_BASE_CFA, -abi->word),
		.fp = ts_word_at(TS_BASE_CFA, -2 * abi->word),
		.extra = { [0 ... TS_NR_EXTRAS - 1] = { .base = TS_BASE_UNKNOWN } },
		.kind = TS_RULE_FRAME,
		.confidence = TS_SURE,
		.flags = TS_RULE_INEXACT,
	};
}

/*
 * Whether a function can have made a call under @rule, without being odd: it has
 * a frame, and the call has not overwritten its return address.
 */
static inline bool ts_rule_suits_caller(const struct ts_rule *rule, const struct ts_abi *abi)
{
	return rule->kind == TS_RULE_FRAME && !ts_same(rule->ra, ts_sum(TS_REG_LR, 0)) &&
	       !ts_same(rule->sp, ts_sum(TS_REG_SP, ts_call_bytes(abi)));
}

/* The rule of a frame that has a back chain, and has saved its return address. */
static inline struct ts_rule ts_rule_by_back_chain(const struct ts_abi *abi)
{
	return (struct ts_rule){
		.sp = ts_word_at(TS_REG_SP, 0),
		.ra = ts_word_at(TS_BASE_CFA, abi->link_slot),
		.fp = TS_UNKNOWN,
		.extra = { [0 ... TS_NR_EXTRAS - 1] = { .base = TS_BASE_UNKNOWN } },
		.kind = TS_RULE_FRAME,
		.confidence = TS_SURE,
	};
}

#endif /* _TRUESTACK_RULE_H */
