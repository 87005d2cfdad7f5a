// SPDX-License-Identifier: GPL-2.0
/*
 * usage: regex SECONDS
 *
 * Matches with PCRE2's JIT, whose code backtracks, and calls back into C.
 */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <err.h>
#include <pcre2.h>

#include "deadline.h"

static const char pattern[] = "(?i)\\b(\\w+)\\s+(?C1)(?:\\w+\\W+){0,4}?\\1\\b(?=.*\\d{3}$)";
static const char text[] =
	"It needs no frame pointers, no tables and no symbols, and it reads the code that the program runs 2000 times";
static pcre2_match_context *context;
static pcre2_match_data *data;
static pcre2_code *code;
static volatile long sink;

static CALLED int known_callout(struct pcre2_callout_block_8 *block, void *unused)
{
	sink += block->current_position;
	return 0;
}

static CALLED void known_match(void)
{
	sink += pcre2_jit_match(code, (PCRE2_SPTR)text, sizeof(text) - 1, 0, 0, data, context);
}

int main(int argc, char **argv)
{
	PCRE2_SIZE offset;
	int error;

	context = pcre2_match_context_create(NULL);
	data = pcre2_match_data_create(4, NULL);
	code = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
	if (!code || pcre2_jit_compile(code, PCRE2_JIT_COMPLETE))
		errx(1, "the pattern was not compiled");
	pcre2_set_callout(context, known_callout, NULL);
	set_deadline(argv[1]);
	while (!expired)
		known_match();
	return 0;
}
