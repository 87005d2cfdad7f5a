/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Why a chain ends where it does, as far as the code alone can tell.
 */
#ifndef _EXPLAIN_H
#define _EXPLAIN_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/*
 * Why a chain ends at a place. The code gives those up to REASON_NO_CODE.
 * From REASON_UNREADABLE on, it is unknown whether the chain is whole.
 */
enum reason {
	REASON_WHOLE,
	REASON_BOTTOM,
	REASON_HAS_RULE,
	REASON_DOUBTFUL,
	REASON_NO_RULE,
	REASON_SWITCH,
	REASON_SIGNAL,
	REASON_NO_CALL,
	REASON_UNSUPPORTED,
	REASON_NO_CODE,
	REASON_DEPTH,
	REASON_STOCK,
	REASON_UNMAPPED,
	REASON_NO_FILE,
	REASON_UNREADABLE,
	REASON_CHANGED,
	REASON_FOREIGN,
};

/**
 * struct decoder - the kernel's unwinder, for one architecture and byte order
 * @triple: the prefix of the binutils for it
 * @accepts: whether a file with this header is for it
 * @open: load such a file, in place of any other. It exits if that is damaged.
 * @look: find the rule for an address. With @report, write there a line "step WHAT
 *	ADDRESS" for each step of a scan, and lines about each source's rule.
 * @follows_call: whether a call ends at an address
 */
struct decoder {
	const char *triple;
	bool (*accepts)(const GElf_Ehdr *header);
	void (*open)(const char *path);
	enum reason (*look)(unsigned long pc, bool returned, FILE *report);
	bool (*follows_call)(unsigned long ra);
};

/* Each unwinder is linked with all its symbols hidden, and is found through this section. */
#define DECODER_SECTION	"decoders"
extern const struct decoder *__start_decoders[], *__stop_decoders[];

/* An ELF file. @decoder is NULL if it is for an architecture that has none. */
struct binary {
	const char *path;
	Elf *elf;
	GElf_Ehdr header;
	const struct decoder *decoder;
};

bool binary_open(struct binary *binary, const char *path);

void explain_address(const char *path, unsigned long pc, bool returned, unsigned long max_lines,
		     const char *steps, bool json);
void explain_recording(const char *path, unsigned long max_places, bool json);

#endif /* _EXPLAIN_H */
