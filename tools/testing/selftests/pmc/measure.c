// SPDX-License-Identifier: GPL-2.0
/* Counts and samples the known loop, for machines that have no perf tool. */
#include <glob.h>
#include <inttypes.h>

#include "sampler.h"

static uint64_t count(struct perf_event_attr attr, uint64_t length)
{
	int fd = open_self(attr);
	uint64_t result;

	spin_with(fd, length);
	result = count_of(fd);
	close(fd);
	return result;
}

static uint64_t samples(uint64_t period, uint64_t length)
{
	struct sampler sampler = sampler_of(open_self(every(period, instructions())));

	spin_with(sampler.fd, length);
	return tally_of(sampler).in_spin;
}

int main(int argc, char **argv)
{
	uint64_t length = argc == 3 ? atol(argv[1]) * MILLION : 0;
	char class[32] = "";
	glob_t files;

	if (!length) {
		fprintf(stderr, "usage: %s MILLIONS PERIOD\n", argv[0]);
		return 2;
	}
	if (!glob("/sys/bus/event_source/devices/*/caps/pmc_class", 0, NULL, &files))
		read_line(files.gl_pathv[0], class, sizeof(class));

	printf("class %s\n", class);
	printf("instructions %" PRIu64 "\n", count(instructions(), length));
	printf("cycles %" PRIu64 "\n", count(generic(PERF_COUNT_HW_CPU_CYCLES), length));
	printf("samples %" PRIu64 "\n", samples(atol(argv[2]), length));
	return 0;
}
