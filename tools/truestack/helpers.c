// SPDX-License-Identifier: GPL-2.0
/*
 * Memory and text.
 */
#include <sys/mman.h>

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
