/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A rule says where a frame keeps its caller's stack pointer, return address
 * and frame pointer.
 */
#ifndef _TRUESTACK_RULE_H
#define _TRUESTACK_RULE_H

#include "insn.h"

/* Bases of a value other than a register, or TS_REG_ZERO for a constant. */
#define TS_BASE_CFA	60	/* in a rule: the caller's stack pointer */
#define TS_BASE_LOADED	60	/* in a scan: an address read from the frame */
#define TS_BASE_OPAQUE	61	/* a stack pointer moved by an unknown amount */
#define TS_BASE_STALE	62	/* what a call leaves in the link register */
#define TS_BASE_UNKNOWN	63

/* This limits a frame to 16 MiB, unless it has a frame pointer. */
#define TS_OFFSET_BITS	25

/**
 * struct ts_value - a value in terms of the registers at some instruction
 * @base: a register or TS_BASE_*
 * @loaded: the value is the word at base + offset, not that sum
 * @offset: in bytes
 */
struct ts_value {
	u32 base:6;
	u32 loaded:1;
	s32 offset:TS_OFFSET_BITS;
};

static inline struct ts_value ts_sum(unsigned int base, s32 offset)
{
	return (struct ts_value){ .base = base, .offset = offset };
}

static inline struct ts_value ts_word_at(unsigned int base, s32 offset)
{
	return (struct ts_value){ .base = base, .loaded = 1, .offset = offset };
}

#define TS_UNKNOWN	ts_sum(TS_BASE_UNKNOWN, 0)

static inline bool ts_same(struct ts_value a, struct ts_value b)
{
	return a.base == b.base && a.loaded == b.loaded && a.offset == b.offset;
}

/**
 * enum ts_rule_kind - what is known about an address
 * @TS_RULE_PLAIN: a frame of the common shape, which the fast loop handles:
 *	the CFA is a sum on the stack or frame pointer or is the back chain, the
 *	return address is in an aligned slot by the CFA, and so is the frame
 *	pointer unless it is unchanged or, with a back chain, lost
 * @TS_RULE_FRAME: any other frame
 * @TS_RULE_RECORD: analysis failed, but the code keeps a frame record
 * @TS_RULE_SIGNAL: a signal trampoline
 * @TS_RULE_ROOT: the outermost frame
 * @TS_RULE_NONE: analysis failed
 * @TS_RULE_PLANTED: a return address that no call made, but which is set up
 *	to look like one: the bottom of a coroutine
 * @TS_RULE_NOT_RETURN: not a return address
 * @TS_RULE_UNSUPPORTED: code of an instruction set that has no decoder
 * @TS_RULE_HELPER: a routine whose call the decoder takes for one instruction
 *	of the caller, and which can be run again from its start
 */
enum ts_rule_kind {
	TS_RULE_PLAIN,
	TS_RULE_FRAME,
	TS_RULE_RECORD,
	TS_RULE_SIGNAL,
	TS_RULE_ROOT,
	TS_RULE_NONE,
	TS_RULE_PLANTED,
	TS_RULE_NOT_RETURN,
	TS_RULE_UNSUPPORTED,
	TS_RULE_HELPER,
};

/* No return is in reach, so what follows the call to this code proves little. */
#define TS_RULE_NORETURN	BIT(0)
/* A scan at another time might do better. */
#define TS_RULE_PROVISIONAL	BIT(1)
/* Just after clone(): there is no caller if the system call gave 0. */
#define TS_RULE_CLONE		BIT(2)
/* sp gives only a lower bound on the caller's stack pointer. */
#define TS_RULE_LOOSE		BIT(3)

/**
 * struct ts_rule - how to get from a frame to its caller's
 * @sp: the caller's stack pointer (the CFA), less @bias
 * @ra: the return address
 * @fp: the caller's frame pointer, or the register that the scan was asked for
 * @anchor: offset from the pc of an instruction that the rule depends on
 * @bias: in words. For %TS_RULE_SIGNAL, the architecture's kind of frame.
 * @kind: an &enum ts_rule_kind
 * @flags: TS_RULE_*
 */
struct ts_rule {
	struct ts_value sp;
	struct ts_value ra;
	struct ts_value fp;
	s16 anchor;
	s8 bias;
	u8 kind:4;
	u8 flags:4;
};

/* Whether the return address is saved directly above the frame pointer. */
static inline bool ts_rule_has_record(const struct ts_rule *rule,
				      const struct ts_abi *abi)
{
	return rule->kind <= TS_RULE_RECORD && rule->ra.loaded &&
	       rule->fp.loaded && rule->ra.base == rule->fp.base &&
	       rule->ra.offset == rule->fp.offset + abi->word;
}

#endif /* _TRUESTACK_RULE_H */
