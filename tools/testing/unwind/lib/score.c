// SPDX-License-Identifier: GPL-2.0
/*
 * Walking a live process, and comparing the chain with the true one.
 * scores.py reads the report.
 */
#include <err.h>
#include <stdlib.h>

#include "describe.h"
#include "score.h"
#include "tally.h"
#include "walk/parts.h"

/* main(), two functions of glibc, and _start. */
#define FRAMES_FROM_MAIN	4U
#define FAULT_BITS	14
/* Faults beyond so many are counted but not described. */
#define MAX_FAULTS	(1 << (FAULT_BITS - 1))

enum verdict { EXACT, SHORT, WRONG, NR_VERDICTS };

/* The samples that went astray at the entry @at. */
struct fault {
	u64 at;
	enum verdict verdict;
	unsigned long count;
	char *description;
};

struct sample {
	const struct process *process;
	const struct registers *regs;
	const struct chain *truth;
	struct chain chain;
	enum ts_end end;
};

static struct ts_cache cache;
static struct ts_walk walk;
static unsigned long ours[NR_VERDICTS], stock[NR_VERDICTS], ends[TS_NR_ENDS];
static unsigned long ours_rooted, stock_rooted, stock_lost, nr_frames, nr_records;
static struct fault faults[1 << FAULT_BITS];
static unsigned int nr_faults;
static struct costs costs;

/* Where the steps of a scan go, and what makes their addresses a file's. */
static FILE *trace;
static unsigned long trace_bias;

static void start_walk(struct sample *sample, unsigned int depth)
{
	const struct process *process = sample->process;

	ts_walk_begin(&walk);
	walk.memory = process->memory;
	walk.abi = process->abi;
	walk.cache = &cache;
	walk.process = ANY_PROCESS;
	walk.period = process->period;
	walk.pc_mask = USER_MASK;
	walk.peek_mask = USER_MASK;
	walk.stack_top = process->stack_top;
	walk.out = sample->chain.entries;
	walk.out_end = walk.out + depth;
	memcpy(walk.regs, sample->regs->r, sizeof(walk.regs));
	ts_frame_interrupt(&walk, sample->regs->pc, GENMASK_ULL(TS_NR_REGS - 1, 0));
}

static void run_walk(struct sample *sample, unsigned int depth)
{
	start_walk(sample, depth);
	sample->end = ts_walk(&walk);
	sample->chain.nr = walk.out - sample->chain.entries;
}

static bool read_for_stock(unsigned long addr, unsigned long *word)
{
	return ts_read_word(&walk, addr, word);
}

static unsigned int common_length(const struct chain *a, const struct chain *b)
{
	unsigned int i = 0;

	while (i < a->nr && i < b->nr && a->entries[i] == b->entries[i])
		i++;
	return i;
}

static enum verdict judge(const struct chain *chain, const struct chain *truth)
{
	if (common_length(chain, truth) < chain->nr)
		return WRONG;
	return chain->nr < truth->nr ? SHORT : EXACT;
}

/* Whether the chain gets as far as main(), whatever it loses on the way. */
static bool is_rooted(const struct chain *chain, const struct chain *truth)
{
	u64 main = truth->entries[max(truth->nr, FRAMES_FROM_MAIN) - FRAMES_FROM_MAIN];
	unsigned int i;

	for (i = 0; i < chain->nr; i++)
		if (chain->entries[i] == main)
			return true;
	return false;
}

static void trace_step(const char *what, unsigned long addr)
{
	fprintf(trace, "step %s %lx\n", what, addr - trace_bias);
}

/* Walk again as far as an entry, and leave its frame afresh on the live stack. */
static void describe_scan(struct sample *sample, unsigned int index)
{
	enum ts_end end;

	run_walk(sample, index);
	/* With another secret, nothing that an earlier call has kept is found. */
	walk.process += nr_faults + 1;
	walk.budget = TS_WALK_BUDGET;
	walk.next.pc = 0;
	walk.guessed = false;
	ts_tracer = trace_step;
	end = ts_walk_step(&walk);
	ts_tracer = NULL;
	fprintf(trace, "truestack: %s: %s; %s\n", walk.here.witness == TS_BY_TABLE ? "table" : "scan",
		describe_rule(&walk.here.rule).s,
		end ? describe_end(end) : walk.guessed ? "a guess" : "followed");
}

static void describe_entry(const struct sample *sample, const char *label,
			   const struct chain *chain, unsigned int index)
{
	struct location where;

	if (index >= chain->nr) {
		fprintf(trace, "%-10s the end\n", label);
		return;
	}
	sample->process->locate(chain->entries[index], &where);
	fprintf(trace, "%-10s %lx %s\n", label, where.addr, where.path);
}

static char *describe_fault(struct sample *sample, unsigned int index)
{
	bool returns = sample->truth->returns[index];
	u64 entry = sample->truth->entries[index];
	struct location where;
	char *text;
	size_t size;

	trace = open_memstream(&text, &size);
	if (!trace)
		err(2, "open_memstream");
	sample->process->locate(entry, &where);
	trace_bias = entry - where.addr;
	fprintf(trace, "%s %s %lx %s\n", describe_end(sample->end),
		returns ? "return" : "interrupted", sample->truth->pcs[index] - trace_bias,
		where.path);
	describe_entry(sample, "caller:", sample->truth, index + 1);
	describe_entry(sample, "got:", &sample->chain, index + 1);
	describe_scan(sample, index);
	fclose(trace);
	return text;
}

/* The last right entry, or an earlier one whose rule has misplaced the stack. */
static unsigned int find_culprit(const struct sample *sample)
{
	unsigned int right = common_length(&sample->chain, sample->truth), i;
	static struct sample again;

	again.process = sample->process;
	again.regs = sample->regs;
	for (i = 1; i < right; i++) {
		run_walk(&again, i);
		if (again.end == TS_END_DEPTH && !walk.frame.inexact &&
		    sample->truth->sps[i] && walk.frame.sp != sample->truth->sps[i])
			break;
	}
	return i - 1;
}

static void count_fault(struct sample *sample, enum verdict verdict)
{
	unsigned int index = find_culprit(sample);
	u64 at = sample->truth->entries[index];
	unsigned int slot = hash_32(at, FAULT_BITS);

	while (faults[slot].count && (faults[slot].at != at || faults[slot].verdict != verdict))
		slot = (slot + 1) % ARRAY_SIZE(faults);
	if (faults[slot].count) {
		faults[slot].count++;
	} else if (nr_faults < MAX_FAULTS) {
		faults[slot] = (struct fault){ at, verdict, 1, describe_fault(sample, index) };
		nr_faults++;
	}
}

/*
 * Not for two threads at once. If there is a @recorded chain, that is judged,
 * and the walk here serves only to explain its faults.
 */
void score_sample(const struct process *process, const struct registers *regs,
		  const struct chain *truth, const struct chain *recorded)
{
	static struct sample sample;
	unsigned int true_stock;
	enum verdict verdict;

	sample.process = process;
	sample.regs = regs;
	sample.truth = truth;

	start_walk(&sample, 0);
	sample.chain.nr = 0;
	chain_add(&sample.chain, regs->pc, false);
	target_stock_walk(process->abi, regs, read_for_stock, &sample.chain);
	verdict = judge(&sample.chain, truth);
	stock[verdict]++;
	true_stock = verdict == WRONG ? 0 : sample.chain.nr;
	stock_rooted += is_rooted(&sample.chain, truth);

	run_walk(&sample, MAX_DEPTH);
	if (recorded)
		sample.chain = *recorded;
	verdict = judge(&sample.chain, truth);
	ours[verdict]++;
	stock_lost += common_length(&sample.chain, truth) < true_stock;
	ours_rooted += is_rooted(&sample.chain, truth);
	ends[sample.end]++;
	nr_frames += truth->nr;
	nr_records += walk.nr_records;
	costs_add(&costs, TS_WALK_BUDGET - walk.budget);
	if (verdict != EXACT)
		count_fault(&sample, verdict);
}

void score_report(FILE *out)
{
	const struct fault *fault;
	enum ts_end end;

	fprintf(out, "ours %lu %lu %lu %lu\n", ours[EXACT], ours[SHORT], ours[WRONG],
		ours_rooted);
	fprintf(out, "stock %lu %lu %lu %lu\n", stock[EXACT], stock[SHORT], stock[WRONG],
		stock_rooted);
	fprintf(out, "lost %lu\n", stock_lost);
	fprintf(out, "frames %lu %lu\n", nr_frames, nr_records);
	fprintf(out, "decoded %lu %u\n", costs.sum, costs_percentile(&costs, 99));
	for (end = TS_END_ROOT; end < TS_NR_ENDS; end++)
		fprintf(out, "%s %lu\n", describe_end(end), ends[end]);
	for (fault = faults; fault < faults + ARRAY_SIZE(faults); fault++)
		if (fault->count)
			fprintf(out, "\n%lu %s %s", fault->count,
				fault->verdict == SHORT ? "short" : "wrong", fault->description);
}
