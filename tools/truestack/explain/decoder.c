// SPDX-License-Identifier: GPL-2.0
/*
 * The way into one architecture's scanner. It is compiled once for each.
 */
#include "cfi/row.h"
#include "explain/explain.h"
#include "lib/describe.h"

static struct image image;
static FILE *steps;

static bool accepts(const GElf_Ehdr *header)
{
	return (header->e_ident[EI_DATA] == ELFDATA2MSB) == TARGET_BIG_ENDIAN &&
	       target_abi(header->e_machine, header->e_ident[EI_CLASS], header->e_flags);
}

static void open_image(const char *path)
{
	image_open(&image, path);
}

static void print_step(const char *what, unsigned long addr)
{
	fprintf(steps, "step %s %lx\n", what, addr);
}

static enum reason reason_of(const struct ts_rule *rule)
{
	switch (rule->kind) {
	case TS_RULE_ROOT:
	case TS_RULE_BOTTOM:
		return REASON_WHOLE;
	case TS_RULE_SIGNAL:
		return REASON_SIGNAL;
	case TS_RULE_UNSUPPORTED:
		return REASON_UNSUPPORTED;
	case TS_RULE_NO_CALL:
		return REASON_NO_CALL;
	case TS_RULE_UNREADABLE:
		return REASON_NO_CODE;
	case TS_RULE_HELPER:
		return REASON_HAS_RULE;
	}
	if (rule->flags & TS_RULE_CLONE || (rule->flags & TS_SAW_EXIT && rule->flags & TS_SAW_NO_RETURN))
		return REASON_WHOLE;
	if (rule->flags & TS_SAW_STACK_SWITCH)
		return REASON_SWITCH;
	if (!rule->confidence)
		return REASON_NO_RULE;
	return rule->confidence == TS_DOUBTFUL ? REASON_DOUBTFUL : REASON_HAS_RULE;
}

static enum reason scan(unsigned long pc, bool returned, FILE *report)
{
	struct ts_rule rule, expected;
	struct row row;
	int cost;

	if (!space_at(&image.space, pc, 1))
		return REASON_NO_CODE;
	steps = report;
	ts_tracer = report ? print_step : NULL;
	cost = space_scan(&image.space, pc, !returned, &rule);
	if (report) {
		fprintf(report, "cost:      %d\n", cost);
		fprintf(report, "truestack: %s\n", describe_rule(&rule).s);
		if (row_at(image.space.abi, dwarf_getcfi_elf(image.elf), (pc & ~target_mode_bits) - returned,
			   &row) &&
		    row_rule(&row, image.space.abi, &expected))
			fprintf(report, ".eh_frame: %s\n", describe_rule(&expected).s);
	}
	return reason_of(&rule);
}

static const struct decoder decoder = { TRIPLE, accepts, open_image, scan };
static const struct decoder *entry __attribute__((used, section(DECODER_SECTION))) = &decoder;
