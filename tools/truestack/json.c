// SPDX-License-Identifier: GPL-2.0
/*
 * Strings in JSON.
 */
#include "command.h"

/* Print @before, then a member whose value is a string or null. */
void json_string(const char *before, const char *name, const char *text)
{
	size_t len;

	printf("%s\"%s\": %s", before, name, text ? "\"" : "null");
	if (!text)
		return;
	for (; *text; text += len ?: 1) {
		len = printable_length(text);
		if (len && *text != '"' && *text != '\\')
			fwrite(text, len, 1, stdout);
		else
			printf("\\u%04x", *text & 0x80 ? 0xfffd : *text);
	}
	putchar('"');
}
