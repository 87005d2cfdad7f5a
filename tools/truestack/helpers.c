// SPDX-License-Identifier: GPL-2.0
/*
 * Memory and text.
 */
#include <search.h>
#include <sys/mman.h>
#include <wchar.h>
#include <wctype.h>

#include "command.h"

void *must(void *allocated)
{
	if (!allocated)
		errx(EXIT_TROUBLE, "out of memory");
	return allocated;
}

/* Return: zeroed memory that a forked child writes for its parent too. */
void *shared_memory(size_t size)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	return must(bytes == MAP_FAILED ? NULL : bytes);
}

/* An array is full when its length is a power of two. */
void *make_room(void *array, size_t nr, size_t size)
{
	if (!(nr & (nr - 1)))
		array = must(reallocarray(array, nr ? 2 * nr : 1, size));
	memset((char *)array + nr * size, 0, size);
	return array;
}

char *text_of(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return must(text);
}

/* Return: the tree's element that equals @key, which is copied in if there is none. */
void *intern(void **tree, const void *key, size_t size, int (*compare)(const void *, const void *))
{
	void **node = must(tsearch(key, tree, compare));

	if (*node == key)
		*node = memcpy(must(malloc(size)), key, size);
	return *node;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Return: the one lasting copy of @text. */
const char *intern_text(const char *text)
{
	static void *texts;

	return intern(&texts, text, strlen(text) + 1, by_text);
}

/* Return: the bytes of the first character of @text, or 0 if it is a control character or not UTF-8. */
size_t printable_length(const char *text)
{
	mbstate_t state = {};
	wchar_t wide;
	ssize_t len;

	if (*text >= ' ' && *text <= '~')
		return 1;
	len = mbrtowc(&wide, text, strnlen(text, MB_CUR_MAX), &state);
	return len > 0 && iswprint(wide) ? len : 0;
}

/* Return: a copy of a name that a process has chosen, with "?" for each byte that is not text. */
char *printable(const char *text)
{
	char *copy = must(strdup(text));
	size_t len;

	for (char *c = copy; *c; c += len ?: 1) {
		len = printable_length(c);
		if (!len)
			*c = '?';
	}
	return copy;
}
