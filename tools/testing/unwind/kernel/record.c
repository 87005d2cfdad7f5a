// SPDX-License-Identifier: GPL-2.0
/*
 * usage: record FILE COMMAND...
 *
 * Samples a command's first thread. Each sample has both the kernel's user chain
 * and a copy of the registers and stack, which perf never asks for together.
 * The paths of the mapped files go to standard output.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../selftests/truestack/lib/ring.h"
#include "recording.h"

#define PERIOD_NS	150001
#define RING_BYTES	(16 << 20)

/* The general registers, the pc, and whatever lies between them. */
#if defined(__x86_64__)
#define REGS_MASK	0xff0fffULL
#elif defined(__aarch64__)
#define REGS_MASK	((1ULL << 33) - 1)
#else
#define REGS_MASK	((1ULL << 37) - 1)
#endif

static FILE *out;

static void save_mapping(const uint64_t *words)
{
	const char *path = (const char *)(words + 4);
	struct item item = {
		ITEM_MAPPING, (strlen(path) | 7) + 1, .mapping = { words[1], words[2], words[3] }
	};

	if (access(path, R_OK))
		return;
	fwrite(&item, sizeof(item), 1, out);
	fwrite(path, item.payload, 1, out);
	puts(path);
}

static void save_sample(const uint64_t *words)
{
	const unsigned int nr_regs = __builtin_popcountll(REGS_MASK);
	const uint64_t nr = words[0], *chain = words + 1, *abi = chain + nr;
	const uint64_t *stack = abi + 1 + nr_regs + 1;
	struct item item = { ITEM_SAMPLE, .sample = { nr } };
	uint64_t copied;

	if (*abi == PERF_SAMPLE_REGS_ABI_NONE || !stack[-1])
		return;
	copied = stack[stack[-1] / 8] & -8;
	item.payload = 8 * nr + copied;
	memcpy(item.sample.regs, abi + 1, 8 * nr_regs);
	fwrite(&item, sizeof(item), 1, out);
	fwrite(chain, 8, nr, out);
	fwrite(stack, 1, copied, out);
}

static void drain(struct ring *ring)
{
	const struct perf_event_header *header;

	while ((header = ring_next(ring))) {
		if (header->type == PERF_RECORD_MMAP)
			save_mapping((const uint64_t *)(header + 1));
		else if (header->type == PERF_RECORD_SAMPLE)
			save_sample((const uint64_t *)(header + 1));
		ring_release(ring);
	}
}

static int open_event(pid_t pid)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD_NS,
		.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER,
		.sample_regs_user = REGS_MASK,
		.sample_stack_user = RECORDED_STACK,
		.exclude_kernel = 1,
		.disabled = 1,
		.enable_on_exec = 1,
		.mmap = 1,
	};

	return syscall(SYS_perf_event_open, &attr, pid, -1, -1, 0);
}

/* Return: a child that has stopped just before its exec. */
static pid_t start(char **command)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		raise(SIGSTOP);
		execvp(command[0], command);
		err(1, "%s", command[0]);
	}
	waitpid(pid, NULL, WUNTRACED);
	return pid;
}

int main(int argc, char **argv)
{
	struct pollfd event = { .events = POLLIN };
	struct ring ring;
	int status;
	pid_t pid;

	if (argc < 3)
		errx(2, "usage: record FILE COMMAND...");
	pid = start(argv + 2);
	event.fd = open_event(pid);
	if (event.fd < 0)
		err(1, "perf_event_open");
	if (!ring_map(&ring, event.fd, RING_BYTES))
		err(1, "mmap of the sample buffer");
	out = fopen(argv[1], "w");
	if (!out)
		err(1, "%s", argv[1]);

	kill(pid, SIGCONT);
	while (poll(&event, 1, -1) > 0 && !(event.revents & POLLHUP))
		drain(&ring);
	drain(&ring);
	if (ferror(out) || fclose(out))
		err(1, "%s", argv[1]);
	return waitpid(pid, &status, 0) < 0 || status;
}
