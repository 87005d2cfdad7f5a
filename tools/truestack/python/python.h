/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Python's functions in call chains: finding CPython in processes, describing it to the
 * kernel, and writing the names that come back into perf's map files.
 *
 * Unlike the rest of the command this can run for months, so it frees what it allocates.
 */
#ifndef _PYTHON_H
#define _PYTHON_H

#include <poll.h>
#include <sys/stat.h>

#include <uapi/linux/truestack_frames.h>

#include "command.h"

#define PYTHON_DEVICE	"/dev/truestack"
#define PYTHON_PREFIX	"py::"

/* Every process, or else @pids and whatever they start from now on. */
struct targets {
	bool all;
	pid_t *pids;
	size_t nr_pids;
};

/* session.c */
bool targets_add(struct targets *targets, const char *list);
bool python_start(const struct targets *targets);
bool python_is_in(pid_t pid);
void python_stop(void);

/**
 * struct python_file - what an executable file has of CPython. Addresses are the file's own, or 0.
 * @is_interpreter: it has the interpreter's code. Otherwise it may have copies of variables.
 * @reported: the user has been told that this build is not known
 * @runtime: where _PyRuntime is
 * @code_type: where PyCode_Type is
 * @text_offset: where its first executable segment is in the file
 * @text_address: and in memory
 * @version: as Py_Version has it, or 0
 * @obstacle: why @layout is not known, or NULL
 * @layout: for the kernel, but that its addresses are relative to @runtime and @code_type
 */
struct python_file {
	bool is_interpreter;
	bool reported;
	uint64_t runtime;
	uint64_t code_type;
	uint64_t text_offset;
	uint64_t text_address;
	uint64_t version;
	const char *obstacle;
	struct truestack_layout layout;
};

/* handle.c */
int open_handle(int directory, const char *path, int flags, struct stat *file);
int reopen(int handle, int flags);

/* binary.c */
struct python_file *binary_mapped_at(pid_t pid, uint64_t start, uint64_t end);

/* The first words of a variable, as its file has them. */
#define NR_FIRST_WORDS	10

/* versions.c */
const char *describe_version(uint64_t version, const uint64_t *runtime, const uint64_t *code_type,
			     struct truestack_layout *layout);

enum outcome { NO_PYTHON, REFUSED, TRY_AGAIN, ATTACHED };

/* process.c */
enum outcome process_attach(int device, pid_t pid);
long process_status(pid_t pid, const char *field);

/* watch.c */
size_t watch_start(struct pollfd **fds, size_t nr_fds);
bool watch_read(void (*found)(pid_t pid));

/* mapfile.c */
void write_names(struct truestack_name *names, size_t nr);

#endif /* _PYTHON_H */
