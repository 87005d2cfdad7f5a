// SPDX-License-Identifier: GPL-2.0
/* Samples that come while the kernel is halfway through a change to what a walk might read. */
#define _FILE_OFFSET_BITS 64
#include <err.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/mount.h>

#include "lib/code.h"
#include "lib/place.h"
#include "test.h"

#define HUGE_PAGES	"/sys/kernel/mm/transparent_hugepage/"
#define BLOCK_BYTES	(64 * 1024)
#define BLOCK_PAGES	HUGE_PAGES "hugepages-64kB/enabled"
/* The index of a folio there, if taken for a number of pages, leads far out of all memory. */
#define FAR_OFFSET	(1LL << 40)
#define SPLITS		4
#define CALLS		64
#define ENTRY_SAMPLES	3000
/* Primes, so that no loop keeps step with them */
#define SHORT_CYCLES	50021
#define SHORT_NS	100003

static struct code code;

static void must(bool succeeded, const char *what)
{
	if (!succeeded)
		err(1, "%s", what);
}

FIXTURE(large_folio) {
	struct place place;
};

FIXTURE_SETUP(large_folio)
{
	REQUIRE_ROOT();
	REQUIRE(knob_read(HUGE_PAGES "hpage_pmd_size") > 0, "huge pages");
	ASSERT_TRUE(place_enter(&self->place, TMPFS));
	ASSERT_EQ(0, mount(NULL, ".", NULL, MS_REMOUNT, "huge=always"));
}

FIXTURE_TEARDOWN_PARENT(large_folio)
{
	if (*self->place.top)
		place_remove(&self->place);
}

/* Advice for a part of a folio splits it. The kernel then stores each page in the page cache. */
static FRAME void t_split(void)
{
	KEEP_RECORD();
	must(!madvise(code.start, getpagesize(), MADV_COLD), "madvise");
	NO_TAIL_CALL();
}

static FRAME void t_run_split(void)
{
	size_t size = knob_read(HUGE_PAGES "hpage_pmd_size");
	int fd = open("code", O_RDWR | O_CREAT | O_EXCL, 0700);

	code.blob = &compact_narrow;
	must(!ftruncate(fd, FAR_OFFSET + size), "ftruncate");
	must(pwrite(fd, code.blob->code, code.blob->size, FAR_OFFSET) == code.blob->size, "write");
	code.start = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, FAR_OFFSET);
	must(code.start != MAP_FAILED && !close(fd) && !unlink("code"), "mmap");
	t_enter(&code, t_split);
	munmap(code.start, size);
}

/* perf sets no kprobe in a function that ftrace does not know, so this takes a breakpoint. */
static struct perf_event_attr breakpoint(const char *function)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	unsigned long long address;
	char name[256] = "";

	while (symbols && strcmp(name, function) &&
	       fscanf(symbols, "%llx %*c %255s%*[^\n]", &address, name) == 2)
		;
	must(!strcmp(name, function) && !fclose(symbols), function);
	return (struct perf_event_attr) {
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = address,
		.bp_len = CALL_PUSHES ? sizeof(long) : HW_BREAKPOINT_LEN_4,
		.sample_period = 1,
		.exclude_callchain_kernel = 1,
	};
}

TEST_F(large_folio, callers_code_is_split)
{
	struct perf_event_attr event = breakpoint("__xa_store");
	unsigned int in_split = 0;
	struct sampler sampler;

	REPEAT(i, SPLITS) {
		REQUIRE(sampler_start(&sampler, event, ALL_TASKS), "breakpoints on kernel code");
		t_run_split();
		sampler_stop(&sampler);
		while (sampler_read(&sampler, &shot)) {
			if (!shot.nr || !address_is(shot.entries[0], "*madvise"))
				continue;
			/* Past code that is being moved there is only its caller's record. */
			ASSERT_TRUE(shot_is(SHORT, "? t_split t_code [t_enter_times] ^"));
			in_split++;
		}
		sampler_close(&sampler);
	}
	/* Newer kernels store the pages by other means. */
	if (!in_split)
		SKIP(return, "needs a kernel that calls __xa_store() as it splits a folio");
	ksft_print_msg("%u samples in a split\n", in_split);
}

/*
 * A thread whose outer frames lie in one aligned block of its stack, and whose inner frames lie
 * below the block. So the inner ones can change the block's page table entries.
 */
static char *block;
static size_t block_bytes;
static void (*inner_work)(void);

static FRAME void t_leave_block(void)
{
	volatile char *below = __builtin_alloca(block_bytes + BLOCK_BYTES);

	KEEP_RECORD();
	*below = 0;
	inner_work();
	NO_TAIL_CALL();
}

static FRAME void t_in_block(void)
{
	KEEP_RECORD();
	t_leave_block();
	NO_TAIL_CALL();
}

/* Put the next frames at the top of the block. */
static FRAME void t_enter_block(void)
{
	char *here = __builtin_frame_address(0);
	volatile char *above = __builtin_alloca(here - (block + block_bytes) + 1024);

	*above = 0;
	t_in_block();
	NO_TAIL_CALL();
}

#define THROUGH_BLOCK " t_leave_block t_in_block t_enter_block" DRIVEN

static void *profile_in_thread(void *profile)
{
	return profile_passes(profile) ? profile : NULL;
}

static bool passes_across_block(size_t bytes, void (*work)(void), struct profile profile)
{
	size_t size = 6 * bytes + 8 * BLOCK_BYTES;
	char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_attr_t attributes;
	pthread_t thread;
	void *passed;

	must(stack != MAP_FAILED, "mmap");
	block_bytes = bytes;
	block = (char *)((unsigned long)(stack + size / 2) & -bytes);
	inner_work = work;
	if (bytes == BLOCK_BYTES)
		madvise(block, bytes, MADV_HUGEPAGE);
	profile.run = t_enter_block;
	profile.may_be_short = true;
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, size);
	must(!pthread_create(&thread, &attributes, profile_in_thread, &profile), "pthread_create");
	pthread_join(thread, &passed);
	return passed;
}

FIXTURE(small_huge_pages) {
	bool were_off;
};

/* Where the kernel has no huge pages of this size, the test runs on plain ones. */
FIXTURE_SETUP(small_huge_pages)
{
	REQUIRE_ROOT();
	self->were_off = file_mentions(BLOCK_PAGES, "[never]");
	if (self->were_off)
		knob_write(BLOCK_PAGES, "madvise");
}

FIXTURE_TEARDOWN_PARENT(small_huge_pages)
{
	if (self->were_off)
		knob_write(BLOCK_PAGES, "never");
}

/*
 * arm64 marks the 16 entries of such a page as contiguous. For mprotect() it takes them apart and
 * puts them together again, one by one. Where the CPU does not mark pages as accessed, a read
 * through an old entry faults.
 */
static FRAME void t_refold(void)
{
	KEEP_RECORD();
	must(!madvise(block, block_bytes, MADV_COLD), "madvise");
	REPEAT(i, 8) {
		must(!mprotect(block, block_bytes, PROT_READ), "mprotect");
		must(!mprotect(block, block_bytes, PROT_READ | PROT_WRITE), "mprotect");
	}
}

TEST_F(small_huge_pages, stack_entries_are_rewritten)
{
	struct profile profile = {
		.paths = { "? ... t_refold" THROUGH_BLOCK, "~ must t_refold" THROUGH_BLOCK },
		.event = any_clock_user_chain(),
		.samples = 2000,
	};

	profile.event.sample_period = SHORT_NS;
	EXPECT_TRUE(passes_across_block(BLOCK_BYTES, t_refold, profile));
}

/*
 * Two functions with frames of different sizes take turns to enter the kernel. The position in the
 * buffer is noted before each turn, so it is known whose turn each sample is from.
 */
#define ENTERER(name, bytes)						\
static FRAME void name(volatile char *page)				\
{									\
	volatile char frame[bytes];					\
									\
	frame[0] = page ? *page : getppid();				\
	sink += frame[0];						\
}

ENTERER(t_even, 32)
ENTERER(t_odd, 512)

static unsigned long turn_starts[CALLS + 1];

static FRAME void t_take_turns(struct sampler *sampler, char *pages)
{
	size_t page_size = getpagesize();

	if (!shot_callers.nr)
		callers_trace(&shot_callers, RETURN_ADDRESS());
	REPEAT(i, CALLS) {
		turn_starts[i] = sampler_head(sampler);
		(i % 2 ? t_odd : t_even)(pages ? pages + i * page_size : NULL);
	}
	turn_starts[CALLS] = sampler_head(sampler);
}

/* Return how many samples of the last turns were in the kernel, or -1 if a chain is not exact. */
static int judge_turns(struct sampler *sampler)
{
	static const char *const paths[] = { "~ ... t_even t_take_turns ^",
					     "~ ... t_odd t_take_turns ^" };
	static struct path *parsed[2];
	int in_kernel = 0;

	REPEAT(i, CALLS) {
		parsed[i % 2] = parsed[i % 2] ?: path_parse(paths[i % 2]);
		sampler->next = turn_starts[i];
		sampler->end = turn_starts[i + 1];
		while (sampler_read(sampler, &shot)) {
			if (path_judge(parsed[i % 2], &shot, &shot_callers) != EXACT &&
			    !shot_is(EXACT, paths[i % 2]))
				return -1;
			in_kernel += shot.in_kernel;
		}
	}
	return in_kernel;
}

/* Until the entry code has saved the user's registers, the kernel has those of the turn before. */
static bool entries_are_exact(bool by_fault)
{
	size_t size = CALLS * getpagesize();
	char *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct perf_event_attr event = cycles();
	struct sampler sampler;
	int judged = 0, more;

	must(pages != MAP_FAILED, "mmap");
	madvise(pages, size, MADV_NOHUGEPAGE);
	event.exclude_callchain_kernel = 1;
	event.sample_period = SHORT_CYCLES;
	getppid();
	mappings_read();
	while (judged < ENTRY_SAMPLES) {
		must(sampler_start(&sampler, event, THIS_TASK), "perf_event_open");
		while (judged < ENTRY_SAMPLES && sampler_head(&sampler) < SAMPLER_BYTES / 2) {
			must(!madvise(pages, size, MADV_DONTNEED), "madvise");
			t_take_turns(&sampler, by_fault ? pages : NULL);
			more = judge_turns(&sampler);
			if (more < 0)
				return false;
			judged += more;
		}
		sampler_close(&sampler);
	}
	return true;
}

TEST(nmi_in_entry_to_system_call)
{
	REQUIRE_ROOT();
	REQUIRE(have_nmi(), "a PMU that interrupts by NMI");
	EXPECT_TRUE(entries_are_exact(false));
}

TEST(nmi_in_entry_to_page_fault)
{
	REQUIRE_ROOT();
	REQUIRE(have_nmi(), "a PMU that interrupts by NMI");
	EXPECT_TRUE(entries_are_exact(true));
}

TEST_HARNESS_MAIN
