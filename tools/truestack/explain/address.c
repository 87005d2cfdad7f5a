// SPDX-License-Identifier: GPL-2.0
/*
 * The rules for one address, and the scan there with objdump's text for each instruction.
 */
#include "command.h"
#include "explain/explain.h"

#define CONTEXT_LINES	8
#define CONTEXT_BYTES	96
/* One run of objdump covers this much. */
#define STRETCH_BYTES	2048
#define LONGEST_INSN	16
#define TAB_WIDTH	8

struct line {
	unsigned long addr;
	const char *text;
};

/* @mode is the low bit of an address of MIPS16e or Thumb code, which objdump does not show. */
struct listing {
	const struct binary *binary;
	unsigned long mode;
	bool failed;
	struct line *lines;
	size_t nr;
};

static char *run_objdump(struct listing *listing, unsigned long start, unsigned long stop)
{
	const struct binary *binary = listing->binary;
	bool arm = binary->header.e_machine == EM_ARM;
	const char *triple = arm ? "arm-linux-gnueabihf" : binary->decoder->triple;
	const char **argv = (const char *[]){
		text_of("%s-objdump", triple), arm && listing->mode ? "-dzMforce-thumb" : "-dz",
		"--no-show-raw-insn", text_of("--start-address=%lu", start),
		text_of("--stop-address=%lu", stop), "--", binary->path, NULL
	};
	int status;
	char *text = output_of(argv, true, &status);

	if (!text) {
		argv[0] = "objdump";
		text = output_of(argv, true, &status);
	}
	listing->failed = !text || status;
	if (listing->failed)
		warnx("no objdump here reads this file, so instructions are not shown: install binutils for %s",
		      triple);
	return listing->failed ? NULL : text;
}

/* Add the instructions from @start up to @stop. */
static void disassemble(struct listing *listing, unsigned long start, unsigned long stop)
{
	char *rest, *line, *end;

	rest = listing->failed ? NULL : run_objdump(listing, start & ~listing->mode, stop + LONGEST_INSN);
	while ((line = strsep(&rest, "\n"))) {
		unsigned long addr = strtoul(line, &end, 16);

		if (end > line && (addr | listing->mode) < stop && !strncmp(end, ":\t", 2))
			*APPEND(listing->lines, listing->nr) = (struct line){ addr | listing->mode, end + 2 };
	}
}

static void print_line(const char *mark, const struct line *line)
{
	unsigned int column = 0;

	printf("%s%8lx  ", mark, line->addr);
	for (const char *c = line->text; *c; c++)
		column += *c == '\t' ? printf("%*s", TAB_WIDTH - column % TAB_WIDTH, "") : printf("%c", *c);
	putchar('\n');
}

static void print_context(struct listing *listing, unsigned long pc)
{
	size_t before;

	disassemble(listing, pc > CONTEXT_BYTES ? pc - CONTEXT_BYTES : 0, pc);
	before = listing->nr;
	disassemble(listing, pc, pc + STRETCH_BYTES);
	for (size_t i = before > CONTEXT_LINES ? before - CONTEXT_LINES : 0;
	     i < listing->nr && i < before + CONTEXT_LINES; i++)
		print_line(listing->lines[i].addr == pc ? "=>" : "  ", &listing->lines[i]);
}

static const struct line *find_line(const struct listing *listing, unsigned long addr)
{
	for (size_t i = listing->nr; i--;)
		if (listing->lines[i].addr == addr)
			return &listing->lines[i];
	return NULL;
}

static void print_instruction(struct listing *listing, unsigned long addr)
{
	if (!find_line(listing, addr))
		disassemble(listing, addr, addr + STRETCH_BYTES);
	print_line("  ", find_line(listing, addr) ?: &(struct line){ addr, "?" });
}

static void print_heading(const char *what, unsigned long addr)
{
	static const char *const headings[][3] = {
		{ "forward", "Forward from", " to a return" },
		{ "dispatcher", "From a possible interpreter's entry at", "" },
		{ "search", "Searching the stack for the caller of", "" },
	};

	for (size_t i = 0; i < COUNT_OF(headings); i++) {
		if (!strcmp(what, headings[i][0])) {
			printf("\n%s %lx%s\n", headings[i][1], addr, headings[i][2]);
			return;
		}
	}
	printf("\n%s %lx\n", what, addr);
}

/* @shown counts the instructions since the last heading. */
static void print_step(struct listing *listing, const char *what, unsigned long addr,
		       unsigned long *shown, unsigned long limit)
{
	if (!strcmp(what, "insn")) {
		if (*shown < limit)
			print_instruction(listing, addr);
		else if (*shown == limit)
			puts("  ...");
		++*shown;
	} else if (!strcmp(what, "skip")) {
		if (*shown < limit)
			printf("  %8lx  (instructions that leave the frame alone)\n", addr);
	} else if (!strcmp(what, "block")) {
		if (*shown && *shown < limit)
			puts("  --");
	} else {
		print_heading(what, addr);
		*shown = 0;
	}
}

static void print_report(struct listing *listing, char *report, unsigned long limit)
{
	const char *results = "";
	unsigned long shown = 0;
	char *line, *addr;

	while ((line = strsep(&report, "\n"))) {
		addr = strncmp(line, "step ", strlen("step ")) ? NULL : strrchr(line + strlen("step "), ' ');
		if (addr) {
			*addr++ = '\0';
			print_step(listing, line + strlen("step "), strtoul(addr, NULL, 16), &shown, limit);
		} else if (*line) {
			results = text_of("%s%s\n", results, line);
		}
	}
	printf("\n%s", results);
}

/* Each line about the result is "NAME: TEXT", and becomes a member. */
static void print_json(const char *path, unsigned long pc, bool returned, char *report)
{
	static const char *const members[][2] = {
		{ "table:", "table" }, { "scan:", "scan" }, { ".eh_frame:", "eh_frame" },
		{ "truestack:", "truestack" },
	};
	const char *texts[COUNT_OF(members)] = {};
	char *line;

	while ((line = strsep(&report, "\n"))) {
		const char *name = strsep(&line, " ");

		for (size_t i = 0; line && i < COUNT_OF(members); i++)
			if (!strcmp(name, members[i][0]))
				texts[i] = line + strspn(line, " ");
	}
	json_string("{", "file", path);
	printf(", \"address\": \"%lx\", \"return\": %s", pc, json_bool(returned));
	for (size_t i = 0; i < COUNT_OF(members); i++)
		json_string(", ", members[i][1], texts[i]);
	puts("}");
}

static char *scan(const struct binary *binary, unsigned long pc, bool returned)
{
	char *report;
	size_t size;
	FILE *stream = must(open_memstream(&report, &size));

	binary->decoder->open(binary->path);
	binary->decoder->look(pc, returned, stream);
	fclose(stream);
	if (!size)
		errx(EXIT_TROUBLE, "%s has nothing at %#lx: give the address as objdump -d shows it",
		     binary->path, pc);
	return report;
}

static char *read_steps(const char *path)
{
	FILE *file = fopen(path, "re");
	char *report = NULL;
	size_t size = 0;

	errno = file ? ENODATA : errno;
	if (!file || getdelim(&report, &size, '\0', file) < 0)
		err(EXIT_TROUBLE, "%s", path);
	fclose(file);
	return report;
}

/* With @steps, show the report in that file rather than scan. */
void explain_address(const char *path, unsigned long pc, bool returned, unsigned long max_lines,
		     const char *steps, bool json)
{
	struct listing listing = {};
	struct binary binary;
	char *report;

	if (!binary_open(&binary, path)) {
		if (errno == ENOEXEC)
			errx(EXIT_TROUBLE, "%s is not an ELF file", path);
		err(EXIT_TROUBLE, "%s", path);
	}
	if (!binary.decoder)
		errx(EXIT_TROUBLE, "%s is for an architecture that truestack does not decode", path);
	report = steps ? read_steps(steps) : scan(&binary, pc, returned);
	if (json) {
		print_json(path, pc, returned, report);
		return;
	}

	listing.binary = &binary;
	listing.mode = pc & (binary.header.e_machine == EM_MIPS || binary.header.e_machine == EM_ARM);
	printf("%s, %s %#lx\n", path, returned ? "return address" : "interrupted at", pc);
	print_context(&listing, pc);
	print_report(&listing, report, max_lines);
}
