// SPDX-License-Identifier: GPL-2.0
/* Processes share the rules of a file, and nothing else. Nobody else may be sampling. */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <setjmp.h>

#include "lib/forge.h"
#include "lib/jit.h"
#include "places.h"

#define FEW_SCANS (DEEP_FRAMES / 10)

/* Return the scans that a shot through the file takes in a new process, or -1. */
static long long scans_of_new_process(struct code code, int cpu)
{
	long long before = counter("scans");
	pid_t child = fork();
	cpu_set_t set;

	if (child)
		return succeeds(child) ? counter("scans") - before : -1;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
	code_map(&code, PROT_READ | PROT_EXEC);
	t_enter(&code, t_shoot);
	_exit(!shot_is(EXACT, deep_path(SHOT)));
}

/* The first process has ended, and the second has another address and, if it can, another CPU. */
TEST_F(files, second_process_needs_no_scans)
{
	struct code code = code_create(source_directory, &deep_calls);
	long long scans[2];

	REPEAT(i, ARRAY_SIZE(scans)) {
		scans[i] = scans_of_new_process(code, i);
		ASSERT_GE(scans[i], 0);
		/* The next process gets another address. */
		code_generate(&scattered_narrow);
	}
	ksft_print_msg("%lld scans, then %lld\n", scans[0], scans[1]);
	EXPECT_GT(scans[0], FEW_SCANS);
	EXPECT_LE(scans[1], FEW_SCANS);
}

static bool private_copy_is_exact(struct code *code, const struct blob *twin)
{
	edit_privately(code, twin);
	return code_is_exact(code) && code_is_exact(code);
}

/* The process with the copy is the first to be walked there. */
TEST_F(files, private_copy_plants_no_rule)
{
	struct code compact = new_file(&compact_narrow), scattered = new_file(&scattered_wide);

	EXPECT_TRUE(IN_CHILD(private_copy_is_exact(&compact, &compact_wide)));
	EXPECT_TRUE(code_is_exact(&compact));
	EXPECT_TRUE(IN_CHILD(private_copy_is_exact(&scattered, &scattered_narrow)));
	EXPECT_TRUE(code_is_exact(&scattered));
}

/* Map a STRIDE of another file over the one that holds the call in a scattered twin. */
static bool splice_is_exact(struct code *outer, const struct code *middle)
{
	if (mmap(outer->start + STRIDE, STRIDE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
		 open(middle->name, O_RDONLY), STRIDE) == MAP_FAILED)
		err(1, "mmap");
	return code_is_exact(outer);
}

/* The page of the return address is the file's own, but its neighbours are another file's. */
TEST_F(files, spliced_mappings_share_no_rule)
{
	struct code narrow = new_file(&scattered_narrow), wide = new_file(&scattered_wide);

	EXPECT_TRUE(IN_CHILD(splice_is_exact(&wide, &narrow)));
	EXPECT_TRUE(code_is_exact(&narrow));
	EXPECT_TRUE(IN_CHILD(splice_is_exact(&wide, &narrow)));
}

static jmp_buf escape;

static FRAME void t_shoot_and_escape(void)
{
	t_shoot();
	longjmp(escape, 1);
}

static FRAME bool endless_is(enum verdict wanted, const struct code *code, const char *path)
{
	if (!setjmp(escape))
		t_enter(code, t_shoot_and_escape);
	return shot_is(wanted, path);
}

/* Its stack has a call that provably leads to the pc, in a frame of another size. */
static bool impostor_runs(const struct code *code)
{
	struct code impostor = { code->blob, code->start + STRIDE };
	size_t size = code->blob->size - STRIDE;

	if (mmap(impostor.start, size, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		err(1, "mmap");
	write_code(impostor.start, code->blob->code + STRIDE, size);
	return endless_is(EXACT, &impostor, SHOT " t_shoot_and_escape !");
}

TEST_F(files, forged_stack_plants_no_rule)
{
	struct code code = new_file(&endless_and_impostor);

	/* The file is to hold only the honest part. */
	ASSERT_EQ(0, truncate(code.name, STRIDE));
	code_map(&code, PROT_READ | PROT_EXEC);
	EXPECT_TRUE(IN_CHILD(impostor_runs(&code) && impostor_runs(&code)));
	EXPECT_TRUE(endless_is(EXACT, &code, SHOT " t_shoot_and_escape t_code t_code" ENTERED));
}

/* A back chain leads through any code, readable or not. */
#ifndef __powerpc__
/* The parts of a scattered twin */
enum { PROLOGUE = 1, CALL = 2, EPILOGUE = 4, WHOLE = 7, UNMAPPED = -1 };

/* Map the @runnable parts for execution and the rest @otherwise, and forge a return to the call. */
static bool forged_return_is(struct code code, int runnable, int otherwise, const char *path)
{
	static struct forged_stack stack;

	shot_prepare();
	code.start = NULL;
	code_map(&code, PROT_READ | PROT_EXEC);
	REPEAT(part, 3) {
		char *start = code.start + part * STRIDE;
		size_t size = part < 2 ? STRIDE : code.blob->size - 2 * STRIDE;

		if (!(runnable & 1 << part) &&
		    (otherwise == UNMAPPED ? munmap(start, size) :
					     mprotect(start, size, otherwise)))
			err(1, "part %lu", part);
	}
	symbol_define("t_code", (unsigned long)code.start, code.blob->size);
	forge_call(&stack, (unsigned long)code.start + code.blob->site, bait());
	shot_action = run_forged;
	t_shoot();
	if (!shot_is(EXACT, path))
		return false;
	if (otherwise != PROT_READ)
		return true;

	/* Once more, with the pages in this process's page tables. */
	for (size_t at = 0; at < code.blob->size; at += getpagesize())
		sink += code.start[at];
	t_shoot();
	return shot_is(EXACT, path);
}

/* Only a rule from the code leads on to the decoy. This process runs that code, and keeps it. */
static bool gives_no_frames(int runnable, int otherwise)
{
	struct code code = new_file(&scattered_narrow);

	forge_prepare();
	return code_is_exact(&code) &&
	       IN_CHILD(forged_return_is(code, WHOLE, PROT_NONE, "forged t_code t_decoy !")) &&
	       IN_CHILD(forged_return_is(code, runnable, otherwise, "forged [t_code]"));
}

TEST_F(files, no_frames_from_a_file_mapped_as_data)
{
	EXPECT_TRUE(gives_no_frames(0, PROT_READ));
	EXPECT_TRUE(gives_no_frames(CALL, PROT_READ));
}

TEST_F(files, no_frames_from_a_forbidden_mapping)
{
	EXPECT_TRUE(gives_no_frames(0, PROT_NONE));
	EXPECT_TRUE(gives_no_frames(CALL, PROT_NONE));
}

TEST_F(files, no_frames_from_beyond_a_mapping)
{
	EXPECT_TRUE(gives_no_frames(PROLOGUE, UNMAPPED));
	EXPECT_TRUE(gives_no_frames(CALL, UNMAPPED));
	EXPECT_TRUE(gives_no_frames(EPILOGUE, UNMAPPED));
}
#endif

TEST_HARNESS_MAIN
