/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interp layer: an interpreter's frames, merged into a native chain.
 *
 * It knows no language. It follows a &struct truestack_layout through the memory of
 * a process, which may hold anything. It reads only ordinary memory, and spends what
 * the native walk has left of its budget.
 *
 * Each native call of the interpreter runs some interpreted frames: a *run*. It also
 * leaves a record on the native stack, whose address tells in which native frame the
 * run belongs. A function is known by a digest of its name and file, and never by an
 * address, which the process may reuse.
 */
#ifndef _TRUESTACK_INTERP_H
#define _TRUESTACK_INTERP_H

#include "walk/walk.h"

#include <uapi/linux/truestack_frames.h>

/* A merged chain has at most this many entries. */
#define TS_MERGE_DEPTH	1024

/* Functions are numbered. A chain has the number plus the start of a range of this size. */
#define TS_NUMBER_BITS	20
#define TS_NR_NUMBERS	BIT(TS_NUMBER_BITS)
/* The number of any function that cannot be read or named. */
#define TS_UNNAMED	0

#define TS_NAMES_BITS	16
#define TS_NAMES_WAYS	4

/* No object that is read in one piece is larger. */
#define TS_MAX_OBJECT	(TRUESTACK_MAX_OFFSET + 8)

/* What a sample has read stays true until it ends, since the frames hold on to it. */
#define TS_NR_MEMOS	16
#define TS_MEMO_GRAIN	64

/* A layout that has been checked, and how much of each object it refers to. */
struct ts_interpreter {
	struct truestack_layout layout;
	unsigned int thread_size;
	unsigned int entry_size;
	unsigned int frame_size;
	unsigned int code_size;
	unsigned int text_size;
};

/*
 * A cache from keys to numbers, which any CPU may be writing. The top of a key chooses
 * the set. A word has the rest of the key above the number. It is valid when zeroed.
 */
struct ts_names {
	u64 sets[1 << TS_NAMES_BITS][TS_NAMES_WAYS];
};

/* An object of up to %TS_MAX_OBJECT bytes that starts in this range is in ordinary memory. */
struct ts_window {
	unsigned long start;
	unsigned long size;
};

/* The digest of the string at @addr. */
struct ts_text_memo {
	unsigned long addr;
	u64 digest;
};

/* The number of the code at @addr, and over how many bytes of pcs its frame is half built. */
struct ts_code_memo {
	unsigned long addr;
	u32 number;
	u32 unbuilt;
};

#define TS_LINEAGE	3

/*
 * Whose maps need the names of a process's functions: its own, and those of its parent and
 * of the first of its family. perf looks in an ancestor's map until it has heard of the
 * process's own. Each of the @nr members has a secret in @salts, and the last's is 0.
 */
struct ts_lineage {
	unsigned int nr;
	u64 salts[TS_LINEAGE];
};

struct ts_merge;

/**
 * struct ts_merge_ops - what a merge needs of its user
 * @copy: read @len bytes of ordinary memory, without a fault even if their page is idle
 * @new_number: return a number that the family of processes has not used, or %TS_UNNAMED
 * @publish: tell a @member of the lineage that @number stands for @merge->found. Return
 *	false if there is no room.
 */
struct ts_merge_ops {
	bool (*copy)(unsigned long addr, void *to, unsigned int len);
	unsigned int (*new_number)(struct ts_merge *merge);
	bool (*publish)(struct ts_merge *merge, unsigned int member, unsigned int number);
};

/**
 * struct ts_merge - the state of one merge, far too large for a kernel stack
 * @ops: see there
 * @interpreter: the process's
 * @names: the cache
 * @secret: the key of the digests, which a family of processes shares
 * @lineage: that of the process
 * @base: the start of the range of addresses
 * @thread_pointer: that of the current thread
 * @unknown: a result: some frame is missing, or is in the chain as %TS_UNNAMED
 * @walk: the native walk
 * @mask: the bits of a pointer that count
 * @steps: what it may still spend
 * @last_steps: how much of that is kept for finding the places of the runs
 * @faulted: a direct read has failed
 * @cut: something has had no room in the chain
 * @is_calling: a run has begun with a half-built frame
 * @nr_native: the length of the native chain
 * @nr_copied: how much of that is in the merged one
 * @nr_run: the length of @run
 * @frames: a window for frames
 * @codes: one for code objects
 * @texts: one for the names of functions
 * @paths: one for those of files
 * @stack: one for threads and entries
 * @files: the latest names of files
 * @functions: the latest code objects
 * @found: the texts of a function that is not in the cache
 * @object: a copy of an object
 * @run: the numbers of a run, until its place is known
 * @native: the native chain, and then the stack pointer of each of its frames
 *
 * The user sets the fields down to @thread_pointer.
 */
struct ts_merge {
	const struct ts_merge_ops *ops;
	const struct ts_interpreter *interpreter;
	struct ts_names *names;
	u64 secret;
	const struct ts_lineage *lineage;
	unsigned long base;
	unsigned long thread_pointer;
	bool unknown;

	struct ts_walk *walk;
	unsigned long mask;
	int steps;
	int last_steps;
	bool faulted;
	bool cut;
	bool is_calling;
	unsigned int nr_native;
	unsigned int nr_copied;
	unsigned int nr_run;
	struct ts_window frames;
	struct ts_window codes;
	struct ts_window texts;
	struct ts_window paths;
	struct ts_window stack;
	struct ts_text_memo files[TS_NR_MEMOS];
	struct ts_code_memo functions[TS_NR_MEMOS];
	struct truestack_name found;
	u64 object[TS_MAX_OBJECT / 8];
	u32 run[TS_MERGE_DEPTH];
	u64 native[2 * TS_MERGE_DEPTH];
};

/* layout.c */
bool ts_interpreter_init(struct ts_interpreter *interpreter, const struct truestack_layout *layout);

/* merge.c */
enum ts_end ts_walk_and_merge(struct ts_walk *walk, struct ts_merge *merge);

#endif /* _TRUESTACK_INTERP_H */
