// SPDX-License-Identifier: GPL-2.0
/*
 * A program cannot hang or crash a walk, or draw a kernel address out of it, whatever it puts in
 * its registers, stack and code.
 */
#include "lib/forge.h"
#include "lib/jit.h"
#include "test.h"

#define JUNK_WORDS	4096
#define JUNK_CODE	(16 * 1024)
#define TRIALS		300

static unsigned long junk[JUNK_WORDS] __attribute__((aligned(16)));
static unsigned long kernel_address;

/* Return an address that the kernel has mapped, as much of it as a register holds. */
static unsigned long find_kernel_address(void)
{
	static struct sample sample;
	struct sampler sampler;

	while (!sample.in_kernel && sampler_start(&sampler, any_clock(), THIS_TASK)) {
		REPEAT(i, 200)
			getppid();
		sampler_stop(&sampler);
		while (!sample.in_kernel && sampler_read(&sampler, &sample))
			;
		sampler_close(&sampler);
	}
	return sample.ip & ~15UL;
}

FIXTURE(forgery) {};

FIXTURE_SETUP(forgery)
{
	kernel_address = find_kernel_address();
	REQUIRE(kernel_address, "the right to sample the kernel");
	forge_prepare();
	srandom(1);
}

FIXTURE_TEARDOWN(forgery) {}

static unsigned long in_junk(void)
{
	return (unsigned long)&junk[random() % JUNK_WORDS & ~1];
}

static unsigned long junk_value(void)
{
	const unsigned long values[] = {
		0, -1UL, (unsigned long)random() << random() % (8 * sizeof(long)),
		kernel_address, (unsigned long)USER_LIMIT - 8, (unsigned long)PERF_CONTEXT_KERNEL,
		in_junk() + 1, in_junk(), in_junk(), in_junk(),
		signal_trampoline, signal_trampoline,
		(unsigned long)t_record_return, (unsigned long)t_record_return,
		(unsigned long)t_narrow + random() % (t_load - t_narrow),
		(unsigned long)JIT_START + random() % JUNK_CODE,
	};

	return values[random() % ARRAY_SIZE(values)];
}

static void fill_junk(void)
{
	REPEAT(i, JUNK_WORDS)
		junk[i] = junk_value();
}

static void run_with_junk(unsigned long pc)
{
	forged = (struct registers) { pc, junk_value(), junk_value(), junk_value() };
	run_forged();
}

static void run_junk_registers(void)
{
	run_with_junk((unsigned long)(random() & 1 ? t_load : t_record_return));
}

static bool forged_chains_match(void (*run)(void), const char *path, unsigned int samples)
{
	return chains_match(run, { path }, page_faults(), "forged", .samples = samples);
}

/* The junk has trampoline addresses in it, so that much of it reads as signal frames. */
TEST_F(forgery, junk_registers_and_stack)
{
	fill_junk();
	symbol_define("forged", (unsigned long)t_load, t_record_return + 1 - t_load);
	EXPECT_TRUE(forged_chains_match(run_junk_registers, "forged !", TRIALS));
}

static void run_junk_code(void)
{
	size_t offset = random() % JUNK_CODE & ~3;

	jit_write(offset, t_load, t_load_done - t_load);
	run_with_junk((unsigned long)JIT_START + offset);
}

/* Half is noise, and half is this program's code with some noise in it. */
TEST_F(forgery, junk_code)
{
	const char *code = (const char *)(CODE_OF(find_kernel_address) & ~3UL);

	fill_junk();
	jit_map();
	REPEAT(i, JUNK_CODE)
		JIT_START[i] = i < JUNK_CODE / 2 && random() % 64 ? code[i % 2048] : random();
	symbol_define("forged", (unsigned long)JIT_START, JUNK_CODE);
	EXPECT_TRUE(forged_chains_match(run_junk_code, "forged !", TRIALS));
}

/* Four words, of which each architecture reads two. */
static unsigned long make_record(unsigned int slot, unsigned int next, unsigned long caller)
{
	SAVED_REGISTER *record = (void *)&junk[64 * (1 + slot)];

	record[0] = (unsigned long)&junk[64 * (1 + next)];
	record[1] = caller;
	record[2] = caller;
	return (unsigned long)record;
}

static bool chain_from(const char *pc, unsigned long frame, unsigned long link, const char *path)
{
	forged = (struct registers) { (unsigned long)pc, frame, frame, link };
	symbol_define("forged", forged.pc, 1);
	return forged_chains_match(run_forged, path, 0);
}

/* This shows that the walker believes forged records, so that the tests below mean something. */
TEST_F(forgery, honest_records)
{
	const unsigned long caller = (unsigned long)t_record_return;

	make_record(1, 2, caller);
	make_record(2, 3, caller);
	EXPECT_TRUE(chain_from(t_record_return, make_record(0, 1, caller), 0,
			       "forged t_record t_record [t_record]"));
}

TEST_F(forgery, record_points_at_itself)
{
	const unsigned long caller = (unsigned long)t_record_return;

	EXPECT_TRUE(chain_from(t_record_return, make_record(0, 0, caller), 0,
			       "forged [t_record] [t_record]"));
}

TEST_F(forgery, records_form_a_loop)
{
	const unsigned long caller = (unsigned long)t_record_return;

	make_record(1, 0, caller);
	EXPECT_TRUE(chain_from(t_record_return, make_record(0, 1, caller), 0,
			       "forged [t_record] [t_record]"));
}

/* A 32-bit powerpc task cannot even name a kernel address. */
#if !defined(__powerpc__) || defined(__powerpc64__)
TEST_F(forgery, kernel_address_as_caller)
{
	REPEAT(i, JUNK_WORDS)
		junk[i] = kernel_address;
	EXPECT_TRUE(chain_from(t_load, (unsigned long)junk, kernel_address, "forged"));
	make_record(1, 2, kernel_address);
	EXPECT_TRUE(chain_from(t_record_return, make_record(0, 1, kernel_address), 0, "forged"));
}

TEST_F(forgery, kernel_memory_as_stack)
{
	REPEAT(i, 8)
		EXPECT_TRUE(chain_from(t_record_return, kernel_address + 16 * i, 0, "forged"));
}
#endif

static void note_registers(int signal, siginfo_t *info, void *context)
{
	get_registers(&forged, context);
}

static bool frame_is_its_own_caller;

/* Takes a sample while its own signal frame holds the forged registers. */
static FRAME void t_forge_signal_frame(int signal, siginfo_t *info, void *context)
{
	struct registers real;

	get_registers(&real, context);
	if (frame_is_its_own_caller)
		raise(SIGUSR2);
	set_registers(context, &forged);
	t_touch();
	set_registers(context, &real);
}

static bool signal_frame_matches(const char *path)
{
	handle_on_stack(SIGUSR1, t_forge_signal_frame);
	handle_on_stack(SIGUSR2, note_registers);
	return chains_match(run_forged, { path }, page_faults(), "t_touch");
}

#if !defined(__powerpc__) || defined(__powerpc64__)
TEST_F(forgery, signal_frame_leads_into_kernel)
{
	forged = (struct registers) { kernel_address, kernel_address, kernel_address };
	EXPECT_TRUE(signal_frame_matches("t_touch t_forge_signal_frame ?"));
}
#endif

TEST_F(forgery, signal_frame_leads_to_itself)
{
	frame_is_its_own_caller = true;
	EXPECT_TRUE(signal_frame_matches("t_touch t_forge_signal_frame ? !"));
}

TEST_HARNESS_MAIN
