// SPDX-License-Identifier: GPL-2.0
/*
 * The truestack command: its arguments, and the choice of a subcommand.
 */
#include <ctype.h>
#include <locale.h>

#include "command.h"

static const char help[] =
	"usage: truestack record [PERF-RECORD'S OPTIONS] [-- COMMAND]\n"
	"       truestack python (-p PID... | --all) [-- COMMAND]\n"
	"       truestack status [--json] [--watch SECONDS] [--sysroot DIR]\n"
	"       truestack check [--json]\n"
	"       truestack explain [--json] [--places N] [PERF.DATA]\n"
	"       truestack explain [--json] [--return] [--lines N] FILE ADDRESS\n"
	"       truestack --version\n"
	"\n"
	"  record   run perf record -g, and draw a flame graph of it as perf.svg\n"
	"  python   put Python's functions into the chains that perf and bpftrace get, while\n"
	"           COMMAND runs or until it is stopped\n"
	"  status   say whether truestack is at work, and how many chains are whole\n"
	"  check    sample built-in workloads, and compare their chains with the true ones\n"
	"  explain  list where the chains of a recording are cut, or show the rules for\n"
	"           one address, given in hexadecimal as objdump shows it\n"
	"\n"
	"\"man truestack\" has the rest.\n";

static const struct {
	const char *name;
	int (*main)(int argc, char **argv);
} subcommands[] = {
	{ "record", record_main },
	{ "python", python_main },
	{ "status", status_main },
	{ "check", check_main },
	{ "explain", explain_main },
};

void show_help(void)
{
	fputs(help, stdout);
	exit(0);
}

void usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vwarnx(format, args);
	va_end(args);
	fputs("Try \"truestack --help\".\n", stderr);
	exit(EXIT_TROUBLE);
}

/* getopt_long(), but for help and mistakes. @letters start with ":h", and @options have "help". */
int next_option(int argc, char **argv, const char *letters, const struct option *options)
{
	int option = getopt_long(argc, argv, letters, options, NULL);

	switch (option) {
	case 'h':
		show_help();
	case ':':
		usage_error("%s needs a value", argv[optind - 1]);
	case '?':
		if (optopt && strncmp(argv[optind - 1], "--", 2))
			usage_error("%s has no option -%c", argv[0], optopt);
		usage_error("%s has no option %s", argv[0], argv[optind - 1]);
	}
	return option;
}

unsigned long parse_number(const char *text, int base, const char *what)
{
	unsigned long value;
	char *end;

	errno = 0;
	value = strtoul(text, &end, base);
	if (!isxdigit((unsigned char)*text) || *end || errno)
		usage_error("%s must be a %s number, not \"%s\"", what,
			    base == 16 ? "hexadecimal" : "whole", text);
	return value;
}

static int run(int argc, char **argv)
{
	if (!argc)
		usage_error("say what to do: record, python, status, check or explain");
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h") || !strcmp(argv[0], "help"))
		show_help();
	if (!strcmp(argv[0], "--version")) {
		puts("truestack " TRUESTACK_VERSION);
		return 0;
	}
	for (size_t i = 0; i < COUNT_OF(subcommands); i++)
		if (!strcmp(argv[0], subcommands[i].name))
			return subcommands[i].main(argc, argv);
	usage_error("\"%s\" is none of record, python, status, check and explain", argv[0]);
}

int main(int argc, char **argv)
{
	int status;

	setlocale(LC_CTYPE, "C.UTF-8");
	status = run(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_TROUBLE, "cannot write the output");
	return status;
}
