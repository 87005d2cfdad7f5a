// SPDX-License-Identifier: GPL-2.0
#define _FILE_OFFSET_BITS 64
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "child.h"
#include "code.h"
#include "mappings.h"
#include "frame.h"
#include "jit.h"
#include "routines.h"
#include "symbols.h"

#define BAIT_WORDS 256

void code_save(const char *path, const struct blob *blob)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0755);

	if (write(fd, blob->code, blob->size) != blob->size || close(fd))
		err(1, "%s", path);
}

struct code code_create(const char *directory, const struct blob *blob)
{
	static unsigned int files;
	struct code code = { blob };
	char path[PATH_MAX];

	snprintf(code.name, sizeof(code.name), "code-%d-%u", getpid(), files++);
	snprintf(path, sizeof(path), "%s/%s", directory, code.name);
	code_save(path, blob);
	return code;
}

void code_map(struct code *code, int protection)
{
	int fd = open(code->name, O_RDONLY);

	code->start = mmap(code->start, code->blob->size, protection,
			   MAP_PRIVATE | (code->start ? MAP_FIXED : 0), fd, 0);
	if (code->start == MAP_FAILED)
		err(1, "mmap of %s", code->name);
	close(fd);
}

struct code code_generate(const struct blob *blob)
{
	char *start = mmap(NULL, blob->size, PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		err(1, "mmap");
	write_code(start, blob->code, blob->size);
	return (struct code) { blob, start };
}

void edit_memory(char *at, const struct blob *twin)
{
	write_code(at, twin->code, EDIT_BYTES);
	write_code(at + twin->edit, twin->code + twin->edit, EDIT_BYTES);
}

void edit_file(const char *path, unsigned long at, const struct blob *twin)
{
	int fd = open(path, O_WRONLY);

	if (pwrite(fd, twin->code, EDIT_BYTES, at) != EDIT_BYTES ||
	    pwrite(fd, twin->code + twin->edit, EDIT_BYTES, at + twin->edit) != EDIT_BYTES)
		err(1, "%s", path);
	close(fd);
}

void edit_privately(struct code *code, const struct blob *twin)
{
	if (mprotect(code->start, twin->size, PROT_READ | PROT_WRITE))
		err(1, "mprotect");
	edit_memory(code->start, twin);
	if (mprotect(code->start, twin->size, PROT_READ | PROT_EXEC))
		err(1, "mprotect");
}

void code_flush(const struct code *code)
{
	char *edit = code->start + code->blob->edit;

	__builtin___clear_cache(code->start, code->start + EDIT_BYTES);
	__builtin___clear_cache(edit, edit + EDIT_BYTES);
}

static FRAME unsigned long return_address(void)
{
	return (unsigned long)__builtin_return_address(0);
}

/* The call is indirect, so nothing shows that it cannot have led to any given code. */
static FRAME unsigned long t_decoy(void)
{
	static unsigned long (*volatile callee)(void) = return_address;
	unsigned long address = callee();

	NO_TAIL_CALL();
	return address;
}

unsigned long bait(void)
{
	return t_decoy();
}

static FRAME void t_litter(unsigned long value)
{
	volatile SAVED_REGISTER below[BAIT_WORDS];

	REPEAT(i, BAIT_WORDS)
		below[i] = value;
	sink += below[0];
}

FRAME void t_enter_times(const struct code *code, void (*callee)(void), unsigned int times)
{
	volatile SAVED_REGISTER above[BAIT_WORDS];
	unsigned long value = bait();

	KEEP_RECORD();
	symbol_define("t_code", (unsigned long)code->start, code->blob->size);
	callers_trace(&shot_callers, RETURN_ADDRESS());
	REPEAT(i, BAIT_WORDS)
		above[i] = value;
	t_litter(value);
	REPEAT(i, times)
		CALL_CODE(code->start, callee);
	sink += above[0];
}

bool code_is_exact(const struct code *code)
{
	t_enter(code, t_shoot);
	return shot_is(EXACT, SHOT_IN_CODE);
}

bool file_is_exact(const struct code *code)
{
	struct code own = *code;

	own.start = NULL;
	return IN_CHILD((code_map(&own, PROT_READ | PROT_EXEC), code_is_exact(&own)));
}

const char *deep_path_to(const char *inner, const char *outer)
{
	static char path[DEEP_FRAMES * sizeof(" t_code") + 256];
	char *end = stpcpy(path, inner);

	REPEAT(i, DEEP_FRAMES)
		end = stpcpy(end, " t_code");
	strcpy(end, outer);
	return path;
}

bool deep_code_becomes_exact(const struct code *code)
{
	struct path *path = path_parse(deep_path(SHOT));
	enum verdict verdict = SHORT;

	for (volatile int shots = 0; verdict == SHORT && shots < SHOTS_TO_LEARN; shots++) {
		t_enter(code, t_shoot);
		mappings_read();
		verdict = path_judge(path, &shot, &shot_callers);
	}
	path_free(path);
	return shot_is(EXACT, deep_path(SHOT));
}
