// SPDX-License-Identifier: GPL-2.0
/* Code that a walk cannot read, or that changes under it. A walk never faults a page in. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/swap.h>

#include "lib/code.h"
#include "lib/jit.h"
#include "test.h"

#define SWAP_FILE	"/var/tmp/truestack.swap"
#define SWAP_PAGES	16
#define SWAP_MAGIC	"SWAPSPACE2"
#define SWAP_INFO_AT	1024

static void (*hide)(void);
static unsigned int times_faulted_in, times_swapped;

/* Takes a sample while its caller's code is out of reach. */
static FRAME void t_hide_caller(void)
{
	uint64_t before;

	hide();
	before = page_state(JIT_START);
	t_touch();
	times_faulted_in += !!(page_state(JIT_START) & ~before & PAGEMAP_PRESENT);
	times_swapped += !!(before & PAGEMAP_SWAPPED);
	jit_map();
	jit_install(0, t_narrow);
}

static bool hidden_caller_is_not_guessed(void (*how)(void))
{
	hide = how;
	jit_callee = t_hide_caller;
	jit_map();
	jit_install(0, t_narrow);
	return chains_match(t_run_jit, { "t_touch t_hide_caller t_jit t_run_jit" DRIVEN },
			    page_faults(), "t_touch", .may_be_short = true) && !times_faulted_in;
}

static void unmap(void)
{
	munmap(JIT_START, JIT_SIZE);
}

static void forbid(void)
{
	mprotect(JIT_START, JIT_SIZE, PROT_NONE);
}

static void make_execute_only(void)
{
	mprotect(JIT_START, JIT_SIZE, PROT_EXEC);
}

static void drop(void)
{
	madvise(JIT_START, JIT_SIZE, MADV_DONTNEED);
}

static void swap_out(void)
{
	madvise(JIT_START, JIT_SIZE, MADV_PAGEOUT);
}

TEST(unmapped_code)
{
	EXPECT_TRUE(hidden_caller_is_not_guessed(unmap));
}

TEST(forbidden_code)
{
	EXPECT_TRUE(hidden_caller_is_not_guessed(forbid));
}

TEST(execute_only_code)
{
	EXPECT_TRUE(hidden_caller_is_not_guessed(make_execute_only));
}

TEST(code_not_present)
{
	EXPECT_TRUE(hidden_caller_is_not_guessed(drop));
}

static bool add_swap_file(void)
{
	const uint32_t version_and_last_page[] = { 1, SWAP_PAGES - 1 };
	size_t page = getpagesize(), size = SWAP_PAGES * page;
	int fd = open(SWAP_FILE, O_WRONLY | O_CREAT | O_EXCL, 0600);
	char *bytes = calloc(1, size);
	bool written;

	memcpy(bytes + SWAP_INFO_AT, version_and_last_page, sizeof(version_and_last_page));
	memcpy(bytes + page - strlen(SWAP_MAGIC), SWAP_MAGIC, strlen(SWAP_MAGIC));
	written = write(fd, bytes, size) == size && !fsync(fd);
	close(fd);
	free(bytes);
	return written && !swapon(SWAP_FILE, 0);
}

static void remove_swap_file(void)
{
	swapoff(SWAP_FILE);
	unlink(SWAP_FILE);
}

FIXTURE(swap) {};

FIXTURE_SETUP(swap)
{
	REQUIRE_ROOT();
	if (!add_swap_file()) {
		remove_swap_file();
		SKIP(return, "needs a swap file in /var/tmp");
	}
}

FIXTURE_TEARDOWN_PARENT(swap)
{
	remove_swap_file();
}

TEST_F(swap, swapped_out_code)
{
	EXPECT_TRUE(hidden_caller_is_not_guessed(swap_out));
	EXPECT_GT(times_swapped, 0);
}

static struct code copied;

static FRAME void t_swap_out_copies(void)
{
	madvise(copied.start, 1, MADV_PAGEOUT);
	madvise(copied.start + 2 * STRIDE, 1, MADV_PAGEOUT);
	times_swapped += !!(page_state(copied.start + copied.blob->edit) & PAGEMAP_SWAPPED);
	t_shoot();
	NO_TAIL_CALL();
}

/* The file's page is in memory and its rule is known, but this process runs another. */
TEST_F(swap, swapped_out_private_copy)
{
	ASSERT_EQ(0, chdir("/tmp"));
	copied = code_create(".", &scattered_narrow);
	code_map(&copied, PROT_READ | PROT_EXEC);
	ASSERT_EQ(0, unlink(copied.name));
	EXPECT_TRUE(code_is_exact(&copied));

	edit_privately(&copied, &scattered_wide);
	t_enter(&copied, t_swap_out_copies);
	/* Past unreadable code there is only the record, which is that of its caller. */
	EXPECT_TRUE(shot_is(SHORT, SHOT " t_swap_out_copies t_code [t_enter_times] ^"));
	EXPECT_GT(times_swapped, 0);
}

static volatile bool vandal_done;
static cpu_set_t any_cpu;

static void *vandalise(void *unused)
{
	sched_setaffinity(0, sizeof(any_cpu), &any_cpu);
	REPEAT(i, 20) {
		REPEAT(byte, 4 * JIT_SLOT)
			JIT_START[byte] = random();
		sched_yield();
		unmap();
		sched_yield();
		jit_map();
		jit_install(0, i & 1 ? t_wide : t_lookalike);
		sched_yield();
	}
	jit_install(0, t_narrow);
	vandal_done = true;
	return unused;
}

static FRAME void t_await_vandal(void)
{
	pthread_t vandal;

	vandal_done = false;
	pthread_create(&vandal, NULL, vandalise, NULL);
	while (!vandal_done) {
		t_spin();
		sched_yield();
	}
	pthread_join(vandal, NULL);
	/* On some CPUs each thread must see to this itself. */
	jit_install(0, t_narrow);
	NO_TAIL_CALL();
}

/* The frames beyond the rewritten code can be anything. Only with two CPUs is this a race. */
TEST(another_thread_rewrites_and_unmaps_code)
{
	ASSERT_EQ(0, sched_getaffinity(0, sizeof(any_cpu), &any_cpu));
	jit_callee = t_await_vandal;
	jit_map();
	jit_install(0, t_narrow);
	EXPECT_CHAINS(t_run_jit, { "t_spin t_await_vandal !" }, .only = "t_spin");
}

TEST_HARNESS_MAIN
