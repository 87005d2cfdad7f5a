/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What all parts of the command share. It runs briefly, so little is ever freed.
 */
#ifndef _COMMAND_H
#define _COMMAND_H

#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/truestack.h>

#define COUNT_OF(array)	(sizeof(array) / sizeof(*(array)))
#define PRINTF_LIKE(n)	__attribute__((format(printf, n, (n) + 1)))

/* Beside 0: truestack is not working, or the command could not do what it was asked. */
enum { EXIT_FAULT = 1, EXIT_TROUBLE };

int status_main(int argc, char **argv);
int check_main(int argc, char **argv);
int explain_main(int argc, char **argv);

_Noreturn void usage_error(const char *format, ...) PRINTF_LIKE(1);
int next_option(int argc, char **argv, const char *letters, const struct option *options);
unsigned long parse_number(const char *text, int base, const char *what);

void *must(void *allocated);
void *shared_memory(size_t size);
char *text_of(const char *format, ...) PRINTF_LIKE(1);

/* Add a zeroed element to an array that has @nr. Return: the element. */
#define APPEND(array, nr) ({						\
	(array) = make_room(array, nr, sizeof(*(array)));		\
	&(array)[(nr)++];						\
})
void *make_room(void *array, size_t nr, size_t size);

/* Rounded down to a tenth, so that 100.0 means all. */
static inline double percent(uint64_t part, uint64_t all)
{
	return all ? (uint64_t)((long double)part * 1000 / all) / 10.0 : 0;
}

#endif /* _COMMAND_H */
