// SPDX-License-Identifier: GPL-2.0
/*
 * The stepping oracle: a plugin for "qemu-ARCH -singlestep" that keeps a shadow
 * stack at every instruction, and compares our chain with it at some or all.
 *
 * Arguments: report=FILE, every=N (the mean distance between samples), seed=N,
 * signals=N (the same for SIGUSR1, once the program has any handler), cfi=False and sketch=True.
 */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "lib/maps.h"
#include "lib/tally.h"
#include "qemu.h"
#include "shadow.h"

#ifndef __x86_64__
#error The registers are found in a way that needs an x86-64 host.
#endif

/* What is known of an instruction when it is translated, packed in a pointer. */
#define INSN_PC			GENMASK(47, 0)
#define INSN_LEN		GENMASK(55, 48)
#define INSN_HAS_DELAY_SLOT	BIT(56)

/* About as many as a CPU runs in one period of a walk. */
#define STEPS_PER_PERIOD	4000000000UL
#define MAX_NESTED_SIGNALS	3
/* The C library has handlers of its own from here on. */
#define FIRST_RT_SIGNAL		32

/**
 * struct thread - one of the program's threads
 * @steps: instructions run
 * @next_sample: the value of @steps at the next sample
 * @next_signal: the same for the next signal
 * @random: seeds both
 * @last: the latest instruction
 * @shadow: the true chain
 */
struct thread {
	u64 steps;
	u64 next_sample;
	u64 next_signal;
	u64 random;
	unsigned long last;
	struct shadow shadow;
};

int qemu_plugin_version = QEMU_PLUGIN_VERSION;

static unsigned long every = 1, signals, seed;
static bool has_handler, forked;
static struct process process;
static const char *report;
static pthread_mutex_t scoring = PTHREAD_MUTEX_INITIALIZER;
static __thread struct thread *self;

/* What to add to the program's addresses, to find them in QEMU's memory. */
static unsigned long host_offset;

static struct maps maps;
static unsigned long nr_syscalls = 1, maps_read_at;
/* QEMU maps no code executable, so writable memory counts as code once it has run. */
static unsigned long ran_pages[1 << 16];

static bool has_run(unsigned long addr)
{
	return ran_pages[addr / SPACE_PAGE % ARRAY_SIZE(ran_pages)] == round_down(addr, SPACE_PAGE);
}

static void find(struct ts_walk *walk, unsigned long addr, struct ts_region *region)
{
	const struct map *found = maps_find(&maps, addr + host_offset);
	struct map map = { round_down(addr, SPACE_PAGE), round_down(addr, SPACE_PAGE) + SPACE_PAGE };

	if (!found) {
		*region = (struct ts_region){ map.start, SPACE_PAGE };
		return;
	}
	if (!found->writable) {
		map = *found;
		map.start -= host_offset;
		map.end -= host_offset;
	}
	map_region(&map, !found->writable || has_run(addr), walk, region);
}

/* Another thread may have unmapped it, and a file may end before its mapping does. */
static bool copy_in(void *to, unsigned long addr, unsigned int len)
{
	static unsigned long readable_pages[256], readable_at[256];
	unsigned long page = round_down(addr + host_offset, SPACE_PAGE);
	unsigned int slot = page / SPACE_PAGE % ARRAY_SIZE(readable_pages);
	struct iovec local = { to, len }, remote = { (void *)(addr + host_offset), len };

	if (page && readable_pages[slot] == page && readable_at[slot] == nr_syscalls)
		return memcpy(to, remote.iov_base, len);
	if (process_vm_readv(getpid(), &local, 1, &remote, 1, 0) != len)
		return false;
	readable_pages[slot] = page;
	readable_at[slot] = nr_syscalls;
	return true;
}

static bool read_code(struct ts_walk *walk, const struct ts_region *region, unsigned long addr,
		      u8 *line)
{
	return copy_in(line, addr, TS_CODE_LINE);
}

static bool read_word(struct ts_walk *walk, unsigned long addr, unsigned int size, u64 *word)
{
	u8 bytes[sizeof(*word)];

	*word = 0;
	if (!copy_in(bytes, addr, size))
		return false;
	space_copy(word, bytes, size);
	return true;
}

/* As the kernel's worker does, but at once. */
static void wish(struct ts_walk *walk, const struct ts_region *region, unsigned long addr,
		 enum ts_wish wish)
{
	static struct ts_walk later;

	if (wish == TS_WISH_PART || walk == &later)
		return;
	memcpy(&later, walk, offsetof(struct ts_walk, frame));
	later.nr_regions = 0;
	ts_scan_at_length(&later, addr, wish == TS_WISH_SCAN_INTERRUPTED);
}

static const struct ts_memory memory = { find, read_code, read_word, .wish = wish };

static void locate_on_host(unsigned long addr, struct location *location)
{
	locate(addr + host_offset, location);
}

unsigned long emulated_word(unsigned long addr, unsigned int size)
{
	u64 word;

	read_word(NULL, addr, size, &word);
	return word;
}

static u64 next_time(unsigned long mean)
{
	return self->steps + 1 + next_random(&self->random) % (2 * mean - 1);
}

static void start_thread(const struct registers *regs)
{
	self = calloc(1, sizeof(*self));
	if (!self)
		err(2, "calloc");
	self->random = seed;
	self->next_signal = signals ? 0 : ULLONG_MAX;
	self->shadow.next = regs->pc;
	self->shadow.sp = regs->r[TS_REG_SP];
	if (!process.stack_top)
		process.stack_top = regs->r[TS_REG_SP];
}

static void sample(const struct ts_abi *abi, struct registers *regs)
{
	static struct chain truth;
	unsigned long branch = FIELD_GET(INSN_PC, self->last);

	/* An exception in a delay slot reports the branch, which has already linked. */
	if (self->last & INSN_HAS_DELAY_SLOT && regs->pc == branch + 4)
		regs->pc = branch;
	pthread_mutex_lock(&scoring);
	if (maps_read_at != nr_syscalls) {
		maps_read_at = nr_syscalls;
		maps_read(&maps, "/proc/self/maps");
	}
	process.abi = abi;
	process.period = max(process.period, self->steps / STEPS_PER_PERIOD);
	shadow_chain(&self->shadow, regs->pc, &truth);
	score_sample(&process, regs, &truth, NULL);
	pthread_mutex_unlock(&scoring);
}

/*
 * This version of the interface shows no registers. But translated code calls
 * this function directly, with the CPU's state in rbp, and at the start of a
 * block that state is up to date.
 */
static void step(unsigned int vcpu, void *data)
{
	const void *env = *(const void **)__builtin_frame_address(0);
	unsigned long insn = (unsigned long)data;
	const struct ts_abi *abi;
	struct registers regs;

	if (forked)
		return;
	regs.pc = FIELD_GET(INSN_PC, insn);
	abi = emulated_registers(process.abi, env, &regs);
	if (!self)
		start_thread(&regs);
	shadow_step(&self->shadow, abi, &regs, FIELD_GET(INSN_LEN, insn));

	if (++self->steps >= self->next_sample) {
		sample(abi, &regs);
		self->next_sample = next_time(every);
	}
	if (self->steps >= self->next_signal) {
		if (has_handler && self->shadow.nr_signals < MAX_NESTED_SIGNALS)
			raise(SIGUSR1);
		self->next_signal = next_time(signals);
	}
	self->last = insn;
}

static void translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	const struct qemu_plugin_insn *first = qemu_plugin_tb_get_insn(tb, 0);
	unsigned long pc = qemu_plugin_insn_vaddr(first), insn;

	if (qemu_plugin_tb_n_insns(tb) != 1)
		errx(2, "the stepping oracle needs -singlestep");
	host_offset = (unsigned long)qemu_plugin_insn_haddr(first) - pc;
	ran_pages[pc / SPACE_PAGE % ARRAY_SIZE(ran_pages)] = round_down(pc, SPACE_PAGE);
	insn = pc | FIELD_PREP(INSN_LEN, qemu_plugin_insn_size(first));
	if (emulated_has_delay_slot(pc))
		insn |= INSN_HAS_DELAY_SLOT;
	qemu_plugin_register_vcpu_tb_exec_cb(tb, step, QEMU_PLUGIN_CB_R_REGS, (void *)insn);
}

/* From here, so that the timing of earlier threads does not move the signals. */
static void start_signals(void)
{
	has_handler = true;
	if (signals) {
		self->random = seed;
		self->next_signal = next_time(signals);
	}
}

static void enter_syscall(uint64_t id, unsigned int vcpu, int64_t nr, uint64_t a1, uint64_t a2)
{
	unsigned long handler = emulated_handler(process.abi, nr, a2);

	if (handler > (unsigned long)SIG_IGN) {
		shadow_add_handler(a1, handler);
		if (a1 < FIRST_RT_SIGNAL && !has_handler)
			start_signals();
	}
}

static void leave_syscall(uint64_t id, unsigned int vcpu, int64_t nr, int64_t result)
{
	nr_syscalls++;
}

static void in_child(void)
{
	forked = true;
}

static void finish(uint64_t id, void *data)
{
	FILE *out;

	if (forked)
		return;
	pthread_mutex_lock(&scoring);
	out = fopen(report, "w");
	if (!out)
		err(2, "%s", report);
	score_report(out);
	fclose(out);
	pthread_mutex_unlock(&scoring);
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
	while (argc--) {
		const char *arg = *argv++;

		if (!strncmp(arg, "report=", strlen("report=")))
			report = strdup(arg + strlen("report="));
		else if (!strncmp(arg, "cfi=", strlen("cfi=")))
			maps_with_cfi = strcmp(arg, "cfi=False");
		else if (!strncmp(arg, "sketch=", strlen("sketch=")))
			maps_effort = strcmp(arg, "sketch=True") ? TS_THOROUGH : TS_SKETCH;
		else if (sscanf(arg, "every=%lu", &every) != 1 &&
			 sscanf(arg, "signals=%lu", &signals) != 1 &&
			 sscanf(arg, "seed=%lu", &seed) != 1)
			errx(2, "unknown argument %s", arg);
	}
	if (!report || !every)
		errx(2, "report= is required, and every= cannot be 0");

	process = (struct process){
		.locate = locate_on_host,
		.memory = &memory,
		.abi = emulated_abi(info->target_name),
	};
	pthread_atfork(NULL, NULL, in_child);
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	qemu_plugin_register_vcpu_syscall_cb(id, enter_syscall);
	qemu_plugin_register_vcpu_syscall_ret_cb(id, leave_syscall);
	qemu_plugin_register_atexit_cb(id, finish, NULL);
	return 0;
}
