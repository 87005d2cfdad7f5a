/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process made from arbitrary bytes: a header, then the code.
 */
#ifndef _UNWIND_INPUT_H
#define _UNWIND_INPUT_H

#include "lib/space.h"

#define INPUT_STACK_WORDS	48
#define INPUT_MAX_CODE		(2 * SPACE_PAGE)

/* What a register or stack slot holds. Most kinds keep a walk going. */
struct input_word {
	u8 kind;
	u8 bytes[2];
};

enum { ZERO, SMALL, WILD, NEAR_THE_TOP, IN_CODE, IN_STACK, IN_STACK_TOO, NR_OTHER_KINDS };

#define INPUT_CODE_AT_END	BIT(0)	/* an unmapped page follows the code */
#define INPUT_RETURN_ADDRESS	BIT(1)	/* for a scan, the pc is one */
#define INPUT_SOME_REGISTERS	BIT(2)	/* only those in @valid hold */
#define INPUT_SIGTRAMP		BIT(3)	/* the code starts with the vDSO's trampolines */
#define INPUT_STACK_TOP		BIT(4)	/* the process began within the stack */
#define INPUT_PROBE		BIT(5)	/* a probe hides the first bytes at the pc */
#define INPUT_WILD_PC		BIT(6)	/* the pc may be anywhere */
#define INPUT_WILD_SP		BIT(7)	/* so may the stack pointer */

enum { INPUT_DECODER, INPUT_SCANNER, INPUT_WALKER, NR_INPUT_SUBJECTS };

/* The kinds of code */
enum { INPUT_NO_TABLE, INPUT_GENERATED, INPUT_TABLE, INPUT_PATCHED, NR_INPUT_CODE_KINDS };

struct input_header {
	u8 subject;
	u8 abi;
	u8 flags;
	u8 depth;
	u8 signatures;	/* if odd, return addresses may be signed. The rest is the kind of code. */
	u8 valid[8];
	struct input_word pc;
	struct input_word regs[TS_NR_REGS];
	struct input_word stack[INPUT_STACK_WORDS];
};

struct input {
	struct input_header header;
	struct space space;
	unsigned long code;
	unsigned long code_size;
	unsigned long pc;
	u64 valid;
	unsigned long regs[TS_NR_REGS];
};

bool input_parse(struct input *input, const u8 *data, size_t size);
void input_prepare_walk(struct input *input);
void input_free(struct input *input);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#endif /* _UNWIND_INPUT_H */
