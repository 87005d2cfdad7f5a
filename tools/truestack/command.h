/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What all parts of the command share. It runs briefly, so little is ever freed.
 */
#ifndef _COMMAND_H
#define _COMMAND_H

#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include <linux/truestack.h>

#define COUNT_OF(array)	(sizeof(array) / sizeof(*(array)))
#define PRINTF_LIKE(n)	__attribute__((format(printf, n, (n) + 1)))

/* Beside 0: truestack is not working, or the command could not do what it was asked. */
enum { EXIT_FAULT = 1, EXIT_TROUBLE };

int status_main(int argc, char **argv);
int check_main(int argc, char **argv);
int explain_main(int argc, char **argv);
int record_main(int argc, char **argv);
int python_main(int argc, char **argv);

_Noreturn void show_help(void);
_Noreturn void usage_error(const char *format, ...) PRINTF_LIKE(1);
int next_option(int argc, char **argv, const char *letters, const struct option *options);
unsigned long parse_number(const char *text, int base, const char *what);

void *must(void *allocated);
void *shared_memory(size_t size);
char *text_of(const char *format, ...) PRINTF_LIKE(1);
void *intern(void **tree, const void *key, size_t size, int (*compare)(const void *, const void *));
const char *intern_text(const char *text);
size_t printable_length(const char *text);
char *printable(const char *text);

struct child {
	pid_t pid;
	FILE *output;
};

bool child_start(struct child *child, const char *const *argv, bool merged);
char *child_finish(struct child *child, int *status);
char *output_of(const char *const *argv, bool merged, int *status);
void find_stop_signals(sigset_t *signals);
int run_to_end(char **argv, int signal, void (*cannot_run)(void));

void json_string(const char *before, const char *name, const char *text);

static inline const char *json_bool(bool value)
{
	return value ? "true" : "false";
}

static inline bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static inline bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

/* For comparison functions: -1, 0 or 1. */
static inline int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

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
