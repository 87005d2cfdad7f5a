/* SPDX-License-Identifier: GPL-2.0 */
/* A blob in a file or in anonymous memory: mapping it, making it its twin, and running it. */
#ifndef SELFTESTS_TRUESTACK_CODE_H
#define SELFTESTS_TRUESTACK_CODE_H

#include "blobs.h"
#include "shot.h"

/* How a path ends that t_enter() began. */
#define ENTERED " t_enter_times ^"

/* The path of a shot under a blob that is one function. */
#define SHOT_IN_CODE SHOT " t_code" ENTERED

/* Paths call the mapping t_code. */
struct code {
	const struct blob *blob;
	char *start;
	char name[32];	/* of the file in the working directory, if there is one */
};

/* Make a file of a new name in @directory, and close it. Its name must then work here too. */
struct code code_create(const char *directory, const struct blob *blob);

/* Write the whole blob to a file, which is created or emptied. */
void code_save(const char *path, const struct blob *blob);

/* Map the file privately: over its old mapping, if @code has one. */
void code_map(struct code *code, int protection);

/* Copy a blob to new anonymous memory. */
struct code code_generate(const struct blob *blob);

/* Turn a copy of @twin's twin into @twin, and write no other bytes. The copy starts @at. */
void edit_memory(char *at, const struct blob *twin);
void edit_file(const char *path, unsigned long at, const struct blob *twin);

/* The same in a mapping of a file, which is writable meanwhile and so gets private copies. */
void edit_privately(struct code *code, const struct blob *twin);

/* Make the CPU see such an edit. */
void code_flush(const struct code *code);

/* A return address in t_decoy(), which no true chain holds. */
unsigned long bait(void);

/*
 * Call the code with @callee as its argument. The stack above and below is full of bait, so that
 * the rule for a frame of another size gives a wrong chain, and not just a short one.
 */
void t_enter_times(const struct code *code, void (*callee)(void), unsigned int times);

#define t_enter(code, callee) t_enter_times(code, callee, 1)

/* Whether the chain of a shot under the code is exact. */
bool code_is_exact(const struct code *code);

/* The same in a new process, which maps the file for itself. */
bool file_is_exact(const struct code *code);

/* Return the path that leads from @inner through deep_calls. It lasts until the next call. */
const char *deep_path_to(const char *inner, const char *outer);

/*
 * A sample has time to scan only a few of a deep chain's functions, and later ones go on from
 * there. Return whether shots come to be exact within so many, with none wrong before.
 */
#define SHOTS_TO_LEARN DEEP_FRAMES
bool deep_code_becomes_exact(const struct code *code);

#define deep_path(inner) deep_path_to(inner, ENTERED)

#endif
