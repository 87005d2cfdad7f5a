// SPDX-License-Identifier: GPL-2.0
/*
 * The unwinder's values as text.
 */
#include <stdarg.h>
#include <stdio.h>

#include "describe.h"

static __attribute__((format(printf, 2, 3)))
void append(struct text *text, const char *format, ...)
{
	size_t len = strlen(text->s);
	va_list args;

	va_start(args, format);
	vsnprintf(text->s + len, sizeof(text->s) - len, format, args);
	va_end(args);
}

struct text describe_reg(unsigned int reg)
{
	static const char *const names[TS_BASE_UNKNOWN + 1] = {
		[TS_REG_SP] = "sp", [TS_REG_FP] = "fp", [TS_REG_LR] = "lr",
		[TS_REG_ZERO] = "0", [TS_BASE_CFA] = "cfa", [TS_BASE_UNKNOWN] = "?",
	};
	struct text text = {};

	if (names[reg])
		append(&text, "%s", names[reg]);
	else
		append(&text, "r%u", reg);
	return text;
}

struct text describe_value(struct ts_value value)
{
	struct text text = {};

	append(&text, "%s%s", value.loaded ? "[" : "", describe_reg(value.base).s);
	if (value.offset)
		append(&text, "%+d", value.offset);
	if (value.loaded)
		append(&text, "]");
	return text;
}

struct text describe_rule(const struct ts_rule *rule)
{
	static const char *const kinds[16] = {
		[TS_RULE_SIGNAL] = "signal trampoline",
		[TS_RULE_ROOT] = "outermost frame",
		[TS_RULE_NONE] = "no rule",
		[TS_RULE_BOTTOM] = "bottom of a coroutine",
		[TS_RULE_NO_CALL] = "not a return address",
		[TS_RULE_UNSUPPORTED] = "unsupported instruction set",
		[TS_RULE_HELPER] = "part of its caller",
		[TS_RULE_UNREADABLE] = "unreadable code",
	};
	struct text text = {};

	append(&text, "%s", kinds[rule->kind] ?: "");
	if (rule->kind != TS_RULE_FRAME)
		return text;
	append(&text, "cfa=%s", describe_value(rule->sp).s);
	if (rule->bias)
		append(&text, "%+d words", rule->bias);
	append(&text, " ra=%s fp=%s", describe_value(rule->ra).s,
	       describe_value(rule->fp).s);
	if (rule->flags & TS_SAW_NO_RETURN)
		append(&text, " (no return in reach)");
	if (rule->confidence == TS_LIKELY)
		append(&text, " (likely)");
	if (rule->confidence == TS_DOUBTFUL)
		append(&text, " (doubtful)");
	return text;
}
