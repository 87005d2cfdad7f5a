// SPDX-License-Identifier: GPL-2.0
/*
 * What must hold of the decoder, the scanner and the walker on any input.
 * libFuzzer and seeded.c both come in at the last function.
 */
#include <assert.h>

#include "input.h"
#include "lib/walking.h"
#include "walk/parts.h"

#define USER_MASK	GENMASK(46, 0)
#define MAX_ENTRIES	256
#define UNTOUCHED	0x5555555555555555ULL
#define DECODED_BYTES	128

/* A scan may go on into its reserve, and a step that has begun there ends beyond it. */
#define SCAN_OVERRUN	(4 * TS_RESERVE)
/* With its budget spent, a walk still looks in the cache and reads some code. */
#define WALK_OVERRUN	TS_WALK_BUDGET
/* It also finds the regions for each frame. */
#define FRAME_OVERRUN	64
/* Bounds that do not trust the accounts of the budget: decoded instructions, and callbacks. */
#define MAX_STEPS(budget)	(((budget) + SCAN_OVERRUN) / TS_COST_DECODE)
#define MAX_CALLS(frames)	(2 * TS_WALK_BUDGET + 80 * (frames))

struct outcome {
	enum ts_end end;
	unsigned int nr;
	bool spent;
	u64 chain[MAX_ENTRIES + 1];
};

static struct ts_cache cache;
static u64 process;
static const struct space *walked;
static unsigned int nr_calls, nr_faults, nr_steps, max_steps;

static bool count_call(bool succeeded)
{
	assert(++nr_calls <= MAX_CALLS(MAX_ENTRIES));
	nr_faults += !succeeded;
	return succeeded;
}

static void find(struct ts_walk *walk, unsigned long addr, struct ts_region *region)
{
	count_call(true);
	space_memory.find(walk, addr, region);
}

static bool read_word(struct ts_walk *walk, unsigned long addr, unsigned int size, u64 *word)
{
	assert((size == 4 || size == 8) && addr % size == 0 && space_region(walked, addr));
	return count_call(space_memory.read_word(walk, addr, size, word));
}

static bool read_code(struct ts_walk *walk, const struct ts_region *region, unsigned long addr,
		      u8 *line)
{
	/* Ordinary memory counts as code only around a return address that has been adopted. */
	assert(addr % TS_CODE_LINE == 0);
	assert(space_region(walked, addr)->kind < REGION_DATA ||
	       (walk->adopted > 1 && ts_region_holds(region, walk->adopted)));
	return count_call(space_memory.read_code(walk, region, addr, line));
}

static void count_step(const char *what, unsigned long addr)
{
	if (!strcmp(what, "insn"))
		assert(++nr_steps <= max_steps);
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
	max_steps = MAX_STEPS(TS_LONG_SCAN);
	cost = space_scan(&input->space, input->pc, interrupted, &rule);
	assert(cost <= TS_LONG_SCAN + SCAN_OVERRUN && rule.kind <= TS_RULE_UNREADABLE);
	nr_steps = 0;
	assert(space_scan(&input->space, input->pc, interrupted, &again) == cost);
	assert(!memcmp(&rule, &again, sizeof(rule)));
}

static struct ts_walk *begin(const struct input *input)
{
	static struct ts_memory checked;
	static struct space_walk sw;
	struct ts_walk *walk = space_walk(&sw, &input->space, &cache);
	unsigned int len = BIT(walk->abi->isa->align_shift);
	u8 flags = input->header.flags;

	walked = &input->space;
	nr_calls = 0;
	nr_faults = 0;
	nr_steps = 0;
	max_steps = MAX_STEPS(TS_WALK_BUDGET);
	checked = (struct ts_memory){ find, read_code, read_word };
	walk->memory = &checked;
	walk->process = process_secret(process);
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

static void run(const struct input *input, bool slow, struct outcome *outcome)
{
	unsigned int depth = input->header.depth, i;
	struct ts_walk *walk = begin(input);

	walk->slow = slow;
	outcome->chain[depth] = UNTOUCHED;
	walk->out = outcome->chain;
	walk->out_end = outcome->chain + depth;
	outcome->end = ts_walk(walk);
	outcome->nr = walk->out - outcome->chain;
	outcome->spent = walk->budget <= TS_WALK_BUDGET / 2;

	assert(outcome->end > TS_END_NONE && outcome->end < TS_NR_ENDS);
	assert(outcome->nr <= depth && outcome->chain[depth] == UNTOUCHED);
	assert(walk->budget >= -WALK_OVERRUN - FRAME_OVERRUN * (int)outcome->nr);
	assert(nr_calls <= MAX_CALLS(outcome->nr));
	/* Only the fast loops do not pay for a fault, and they stop at their first. */
	assert(nr_faults <= (TS_WALK_BUDGET - walk->budget) / TS_COST_FAULT + !slow);
	assert(outcome->end != TS_END_ROOT || !walk->nr_records);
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

/* The first walk has only the table and scans to go by. The others have the cache too. */
static void check_walker(struct input *input)
{
	static struct outcome cold, warm, fast;

	max_steps = UINT_MAX;
	input_prepare_walk(input);
	/* For another process, the cache is as good as empty. */
	process++;
	run(input, true, &cold);
	run(input, true, &warm);
	run(input, false, &fast);
	assert(cold.spent || same_outcome(&cold, &warm));
	assert(warm.spent || same_outcome(&warm, &fast));
	check_progress(input);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input input;

	ts_tracer = count_step;
	if (!input_parse(&input, data, size))
		return 0;
	switch (input.header.subject % NR_INPUT_SUBJECTS) {
	case INPUT_DECODER:
		check_decoder(&input);
		break;
	case INPUT_SCANNER:
		check_scanner(&input);
		break;
	case INPUT_WALKER:
		check_walker(&input);
	}
	input_free(&input);
	return 0;
}
