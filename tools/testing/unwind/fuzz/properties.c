// SPDX-License-Identifier: GPL-2.0
/*
 * What must hold of the decoder, the scanner and the walker on any input.
 * libFuzzer and seeded.c both come in at the last function.
 */
#include <assert.h>

#include "input.h"

#define USER_MASK	GENMASK(46, 0)
#define MAX_ENTRIES	256
#define UNTOUCHED	0x5555555555555555ULL
#define DECODED_BYTES	128

/* A step that has begun within the budget may end beyond it. */
#define OVERRUN		(TS_SCAN_BUDGET / 16)
/* Bounds that do not trust the scanner's own accounts. */
#define MAX_STEPS	TS_WALK_BUDGET
#define MAX_READS	(4 * TS_WALK_BUDGET + 80 * MAX_ENTRIES)
/* Faults that the budget need not pay for, in each step of a walk */
#define FREE_FAULTS	8

struct outcome {
	enum ts_end end;
	unsigned int nr;
	unsigned int nr_scans;
	bool spent;
	u64 chain[MAX_ENTRIES + 1];
};

static struct ts_unwinder unwinder, twin;
static unsigned int nr_reads, nr_faults, nr_steps;

static bool count_read(bool succeeded)
{
	assert(++nr_reads <= MAX_READS);
	nr_faults += !succeeded;
	return succeeded;
}

static bool read_stack(const struct ts_walk *walk, unsigned long addr, void *buf,
		       unsigned int len)
{
	assert(len && len % 4 == 0 && addr % 4 == 0);
	return count_read(space_memory.read_stack(walk, addr, buf, len));
}

static bool read_code(const struct ts_walk *walk, unsigned long addr, void *buf,
		      unsigned int len)
{
	assert(len && len % 4 == 0 && (addr % 4 == 0 || TS_INSN_ALIGN == 1));
	return count_read(space_memory.read_code(walk, addr, buf, len));
}

static unsigned long same_return(const struct ts_walk *walk, const struct ts_frame *caller)
{
	return caller->pc;
}

static const struct ts_memory checked_memory = { read_code, read_stack };
/* The fast loop leaves a process with return probes to the general step. */
static const struct ts_memory probed_memory = { read_code, read_stack, same_return };

static void count_step(const char *what, unsigned long addr)
{
	if (what[0] == 'i')
		assert(++nr_steps <= MAX_STEPS);
}

static bool is_source(unsigned int reg)
{
	return reg < TS_NR_REGS || reg == TS_REG_ZERO;
}

static void check_insn(const struct ts_insn *insn)
{
	const struct ts_op *op;

	assert(insn->len && insn->len <= TS_CODE_SPAN && insn->len % TS_INSN_ALIGN == 0);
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

/* The result is well formed, and does not depend on what the window held before. */
static void check_decoder(const struct input *input)
{
	struct ts_insn insn, fresh;
	struct space_walk sw;
	struct ts_code code;
	unsigned long pc;

	memset(&code, 0xff, sizeof(code));
	ts_code_init(&code, space_walk(&sw, &input->space));
	for (pc = input->pc; pc - input->pc < DECODED_BYTES; pc += TS_INSN_ALIGN) {
		bool readable = ts_decode(&code, pc, &insn);

		assert(readable == space_decode(&input->space, pc, &fresh));
		if (readable) {
			check_insn(&insn);
			assert(same_insn(&insn, &fresh));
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
	assert(cost <= TS_SCAN_BUDGET + OVERRUN && rule.kind <= TS_RULE_UNSUPPORTED);
	nr_steps = 0;
	assert(space_scan(&input->space, input->pc, interrupted, &again) == cost);
	assert(!memcmp(&rule, &again, sizeof(rule)));
}

static struct ts_walk *begin(struct space_walk *sw, const struct input *input,
			     struct ts_unwinder *with)
{
	struct ts_walk *walk = space_walk(sw, &input->space);
	u8 flags = input->header.flags;

	nr_reads = 0;
	nr_faults = 0;
	nr_steps = 0;
	walk->memory = &checked_memory;
	walk->peek_mask = USER_MASK;
	if (input->header.signatures % 2)
		walk->pc_mask = USER_MASK;
	walk->sigtramp = flags & INPUT_SIGTRAMP ? input->code : 0;
	walk->stack_top = flags & INPUT_STACK_TOP ? input->regs[TS_REG_SP] + 256 : 0;
	if (flags & INPUT_PROBE) {
		walk->probe = (struct ts_probe){ input->pc, .len = TS_INSN_ALIGN };
		memcpy(walk->probe.bytes, input->header.valid, TS_INSN_ALIGN);
	}
	memcpy(walk->regs, input->regs, sizeof(walk->regs));
	ts_walk_begin(walk, with, &(struct ts_space_id){}, 0);
	ts_frame_interrupt(walk, input->pc, input->valid);
	return walk;
}

static void run(const struct input *input, struct ts_unwinder *with, bool fast,
		struct outcome *outcome)
{
	unsigned int depth = input->header.depth, i;
	struct space_walk sw;
	struct ts_walk *walk = begin(&sw, input, with);

	outcome->chain[depth] = UNTOUCHED;
	if (!fast)
		walk->memory = &probed_memory;
	walk->out = outcome->chain;
	walk->out_end = outcome->chain + depth;
	outcome->end = ts_walk(walk);
	ts_walk_finish(walk);
	outcome->nr = walk->out - outcome->chain;
	outcome->nr_scans = walk->nr_scans;
	outcome->spent = walk->budget <= 0;

	assert(outcome->end > TS_END_NONE && outcome->end < TS_NR_ENDS);
	assert(outcome->nr <= depth && outcome->chain[depth] == UNTOUCHED);
	assert(walk->budget >= -OVERRUN);
	assert(nr_faults <= (TS_WALK_BUDGET - walk->budget) / TS_FAULT_COST +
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
	struct space_walk sw;
	struct ts_walk *walk = begin(&sw, input, &unwinder);
	struct ts_frame callee = walk->frame;
	unsigned int i;

	for (i = 0; i < MAX_ENTRIES && !ts_walk_step(walk); i++) {
		assert(walk->frame.sp > callee.sp ||
		       (walk->frame.sp == callee.sp && (callee.interrupted || walk->frame.flat)));
		callee = walk->frame;
	}
	ts_walk_finish(walk);
}

static void check_walker(const struct input *input)
{
	static struct outcome cold, warm, slow, nested;

	memset(&unwinder.cache, 0, sizeof(unwinder.cache));
	run(input, &unwinder, true, &cold);

	twin.cache = unwinder.cache;
	twin.busy = true;
	run(input, &twin, true, &nested);
	assert(!nested.nr_scans && twin.busy);
	assert(!memcmp(twin.cache.sets, unwinder.cache.sets, sizeof(twin.cache.sets)));

	twin.cache.ticks = unwinder.cache.ticks;
	twin.busy = false;
	run(input, &twin, false, &slow);
	run(input, &unwinder, true, &warm);
	assert(same_outcome(&slow, &warm));
	if (!cold.spent && !warm.nr_scans)
		assert(same_outcome(&cold, &warm) && same_outcome(&nested, &warm));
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
