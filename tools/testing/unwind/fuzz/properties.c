// SPDX-License-Identifier: GPL-2.0
/*
 * What must hold of the decoder, the scanner and the walker on any input.
 * libFuzzer and seeded.c both come in at the last function.
 */
#include <assert.h>

#include "input.h"
#include "lib/walking.h"

#define USER_MASK	GENMASK(46, 0)
#define MAX_ENTRIES	256
#define UNTOUCHED	0x5555555555555555ULL
#define DECODED_BYTES	128

/* A step that has begun within the budget may end beyond it, and so may telling each call site. */
#define OVERRUN		(TS_SCAN_BUDGET / 16)
#define FRAME_OVERRUN	1024
/* Bounds that do not trust the scanner's own accounts. */
#define MAX_STEPS	(TS_WALK_BUDGET / TS_COST_DECODE)
#define MAX_READS	(TS_WALK_BUDGET + 80 * MAX_ENTRIES)
/* Faults that the budget need not pay for, in each step of a walk */
#define FREE_FAULTS	8

struct outcome {
	enum ts_end end;
	unsigned int nr;
	unsigned int nr_scans;
	bool spent;
	u64 chain[MAX_ENTRIES + 1];
};

static struct ts_rules rules;
static const struct space *walked;
static unsigned int nr_reads, nr_faults, nr_steps;

static bool count_read(bool succeeded)
{
	assert(++nr_reads <= MAX_READS);
	nr_faults += !succeeded;
	return succeeded;
}

static bool read_word(struct ts_walk *walk, unsigned long addr, unsigned int size, u64 *word)
{
	assert((size == 4 || size == 8) && addr % size == 0 && space_region(walked, addr));
	return count_read(space_memory.read_word(walk, addr, size, word));
}

static bool read_code(struct ts_walk *walk, const struct ts_region *region, unsigned long addr,
		      u8 *line)
{
	assert(addr % TS_CODE_LINE == 0 && space_region(walked, addr)->kind < REGION_DATA);
	return count_read(space_memory.read_code(walk, region, addr, line));
}

static void count_step(const char *what, unsigned long addr)
{
	if (!strcmp(what, "insn"))
		assert(++nr_steps <= MAX_STEPS);
}

static bool is_source(unsigned int reg)
{
	return reg < TS_NR_REGS || reg == TS_REG_ZERO;
}

static void check_insn(const struct ts_isa *isa, const struct ts_insn *insn)
{
	const struct ts_op *op;

	assert(insn->len && insn->len <= TS_CODE_SPAN && insn->len % BIT(isa->align_shift) == 0);
	assert(insn->flow <= TS_FLOW_STOP && insn->nr_ops <= TS_MAX_OPS);
	assert(insn->reg < TS_NR_REGS && !(insn->clobbers >> TS_NR_REGS));
	for (op = insn->ops; op < insn->ops + insn->nr_ops; op++) {
		assert(op->kind <= TS_OP_STORE && is_source(op->base));
		assert(op->kind == TS_OP_STORE ? is_source(op->reg) : op->reg < TS_NR_REGS);
		if (op->kind == TS_OP_ADD_REG || op->kind == TS_OP_SUB_REG)
			assert(is_source(op->imm));
	}
}

static bool same_insn(const struct ts_insn *a, const struct ts_insn *b)
{
	return a->len == b->len && a->flow == b->flow && a->flags == b->flags &&
	       a->target == b->target && a->clobbers == b->clobbers && a->nr_ops == b->nr_ops;
}

/* What is skipped is what the decoder finds of no concern to the frame. */
static void check_skip(struct ts_code *code, unsigned long pc, const struct ts_insn *insn)
{
	const u8 *bytes = ts_code_at(code, pc, TS_CODE_SPAN);
	struct ts_stretch stretch = { bytes, bytes + 1, code->isa->watched };
	const struct ts_op *op;

	if (!bytes)
		return;
	ts_skip(code, &stretch);
	if (!stretch.count)
		return;
	assert(stretch.count == 1 && stretch.at == bytes + insn->len);
	assert(insn->flow == TS_FLOW_NEXT && !insn->flags);
	assert(!(ts_insn_writes(insn) & ~stretch.clobbers) && !(stretch.clobbers & stretch.watched));
	for (op = insn->ops; op < insn->ops + insn->nr_ops; op++)
		assert(op->kind != TS_OP_STORE || !(BIT_ULL(op->reg) & stretch.watched));
}

/* The result is well formed, and does not depend on what the window held before. */
static void check_decoder(const struct input *input)
{
	struct ts_code *code = space_code(&input->space);
	struct ts_insn insn, fresh;
	unsigned long pc;

	memset(code->bytes, 0xff, sizeof(code->bytes));
	for (pc = input->pc; pc - input->pc < DECODED_BYTES; pc += BIT(code->isa->align_shift)) {
		bool readable = ts_decode(code, pc, &insn);

		assert(readable == space_decode(&input->space, pc, &fresh));
		if (readable) {
			check_insn(code->isa, &insn);
			assert(same_insn(&insn, &fresh));
			check_skip(code, pc, &insn);
		}
	}
}

/* The work is bounded, and what an earlier scan has left behind changes nothing. */
static void check_scanner(const struct input *input)
{
	bool interrupted = !(input->header.flags & INPUT_RETURN_ADDRESS);
	struct ts_rule rule, again;
	int cost;

	nr_steps = 0;
	cost = space_scan(&input->space, input->pc, interrupted, &rule);
	assert(cost <= TS_WALK_BUDGET + OVERRUN && rule.kind <= TS_RULE_UNREADABLE);
	nr_steps = 0;
	assert(space_scan(&input->space, input->pc, interrupted, &again) == cost);
	assert(!memcmp(&rule, &again, sizeof(rule)));
}

static struct ts_walk *begin(const struct input *input)
{
	static struct ts_memory checked;
	static struct space_walk sw;
	struct ts_walk *walk = space_walk(&sw, &input->space, &rules);
	unsigned int len = BIT(walk->abi->isa->align_shift);
	u8 flags = input->header.flags;

	walked = &input->space;
	nr_reads = 0;
	nr_faults = 0;
	nr_steps = 0;
	checked = (struct ts_memory){ space_memory.find, read_code, read_word };
	walk->memory = &checked;
	if (input->header.signatures % 2)
		walk->pc_mask = USER_MASK;
	walk->sigtramp = flags & INPUT_SIGTRAMP ? input->code : 0;
	walk->stack_top = flags & INPUT_STACK_TOP ? input->regs[TS_REG_SP] + 256 : 0;
	if (flags & INPUT_PROBE) {
		walk->probe = (struct ts_probe){ input->pc, .len = len };
		memcpy(walk->probe.bytes, input->header.valid, len);
	}
	memcpy(walk->regs, input->regs, sizeof(walk->regs));
	ts_frame_interrupt(walk, input->pc, input->valid);
	return walk;
}

static void run(const struct input *input, struct outcome *outcome)
{
	unsigned int depth = input->header.depth, i;
	struct ts_walk *walk = begin(input);

	outcome->chain[depth] = UNTOUCHED;
	walk->out = outcome->chain;
	walk->out_end = outcome->chain + depth;
	outcome->end = ts_walk(walk);
	outcome->nr = walk->out - outcome->chain;
	outcome->nr_scans = walk->nr_scans;
	outcome->spent = walk->budget <= TS_WALK_BUDGET / 2;

	assert(outcome->end > TS_END_NONE && outcome->end < TS_NR_ENDS);
	assert(outcome->nr <= depth && outcome->chain[depth] == UNTOUCHED);
	assert(walk->budget >= -OVERRUN - FRAME_OVERRUN * (int)outcome->nr);
	assert(nr_faults <= (TS_WALK_BUDGET - walk->budget) / TS_COST_FAULT +
			    FREE_FAULTS * (outcome->nr + 1));
	for (i = 1; i < outcome->nr; i++)
		assert(outcome->chain[i] <= USER_MASK);
}

static bool is_prefix(const struct outcome *part, const struct outcome *whole)
{
	return part->nr <= whole->nr &&
	       !memcmp(part->chain, whole->chain, part->nr * sizeof(u64));
}

static bool same_outcome(const struct outcome *a, const struct outcome *b)
{
	return a->end == b->end && a->nr == b->nr && is_prefix(a, b);
}

/* Only code that has called nothing may share its caller's stack pointer. */
static void check_progress(const struct input *input)
{
	struct ts_walk *walk = begin(input);
	struct ts_frame callee = walk->frame;
	unsigned int i, switches = 0;

	for (i = 0; i < MAX_ENTRIES && !ts_walk_step(walk); i++) {
		assert(walk->frame.sp > callee.sp || walk->nr_switches > switches ||
		       (walk->frame.sp == callee.sp && (callee.interrupted || walk->frame.flat)));
		callee = walk->frame;
		switches = walk->nr_switches;
	}
}

/* The first walk has only scans to go by, and the second has the store and the fast loop. */
static void check_walker(const struct input *input)
{
	static struct outcome cold, warm;

	/* With another secret, the store is as good as empty. */
	ts_secret[0] = ts_mix(0, 0);
	run(input, &cold);
	run(input, &warm);
	if (!cold.spent)
		assert(same_outcome(&cold, &warm));
	check_progress(input);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static void (*const subjects[])(const struct input *) = {
		[INPUT_DECODER] = check_decoder,
		[INPUT_SCANNER] = check_scanner,
		[INPUT_WALKER] = check_walker,
	};
	struct input input;

	ts_tracer = count_step;
	if (input_parse(&input, data, size)) {
		subjects[input.header.subject % ARRAY_SIZE(subjects)](&input);
		space_free(&input.space);
	}
	return 0;
}
