// SPDX-License-Identifier: GPL-2.0
/*
 * truestack explain: its two forms, and the choice of an unwinder for a file.
 */
#include <fcntl.h>
#include <sys/stat.h>

#include "command.h"
#include "explain/explain.h"

#define DEFAULT_LINES	60
#define DEFAULT_PLACES	10

/* Return: false if it cannot be read, with errno set, which is ENOEXEC if it is no ELF file. */
bool binary_open(struct binary *binary, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat stat;

	if (fd < 0 || fstat(fd, &stat))
		return false;
	elf_version(EV_CURRENT);
	*binary = (struct binary){ path, S_ISREG(stat.st_mode) ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL };
	if (!gelf_getehdr(binary->elf, &binary->header)) {
		errno = ENOEXEC;
		return false;
	}
	for (const struct decoder **decoder = __start_decoders; decoder < __stop_decoders; decoder++)
		if ((*decoder)->accepts(&binary->header))
			binary->decoder = *decoder;
	return true;
}

int explain_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, 'j' },
		{ "lines", required_argument, NULL, 'l' },
		{ "places", required_argument, NULL, 'n' },
		{ "return", no_argument, NULL, 'r' },
		{ "steps", required_argument, NULL, 's' },
		{}
	};
	unsigned long lines = DEFAULT_LINES, places = DEFAULT_PLACES;
	bool returned = false, for_address = false, for_recording = false, json = false;
	const char *steps = NULL;
	int option;

	while ((option = next_option(argc, argv, ":hl:n:r", options)) >= 0) {
		if (option == 'j') {
			json = true;
			continue;
		}
		*(option == 'n' ? &for_recording : &for_address) = true;
		if (option == 'l')
			lines = parse_number(optarg, 10, "--lines");
		else if (option == 'n')
			places = parse_number(optarg, 10, "--places");
		else if (option == 's')
			steps = optarg;
		else
			returned = true;
	}
	argc -= optind;
	argv += optind;
	if (argc > 2)
		usage_error("explain takes a recording, or a file and an address, and was also given \"%s\"",
			    argv[2]);
	if (argc == 2 && for_recording)
		usage_error("--places goes with a recording, not with an address");
	if (argc < 2 && for_address)
		usage_error("--return, --lines and --steps need a file and an address");

	if (argc == 2)
		explain_address(argv[0], parse_number(argv[1], 16, "the address"), returned, lines, steps, json);
	else
		explain_recording(argc ? argv[0] : "perf.data", places, json);
	return 0;
}
