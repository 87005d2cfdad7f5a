// SPDX-License-Identifier: GPL-2.0
/* 32-bit ARM and x86 tasks get every frame that the stock walker gives them. */
#include <elf.h>
#include <signal.h>
#include <stddef.h>

#include "test.h"

#define LOAD_ADDRESS 0x100000

struct program {
	Elf32_Ehdr file;
	Elf32_Phdr segment;
	char code[sizeof(COMPAT_CODE)];
};

#define CODE_ADDRESS (LOAD_ADDRESS + offsetof(struct program, code))

/* Written here, so that the test needs no second toolchain. */
static int make_program(void)
{
	int fd = memfd_create("compat", 0);
	struct program program = {
		.file = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB,
				     EV_CURRENT },
			.e_type = ET_EXEC,
			.e_machine = COMPAT_MACHINE,
			.e_version = EV_CURRENT,
			.e_entry = CODE_ADDRESS,
			.e_phoff = offsetof(struct program, segment),
			.e_flags = COMPAT_FLAGS,
			.e_ehsize = sizeof(program.file),
			.e_phentsize = sizeof(program.segment),
			.e_phnum = 1,
		},
		.segment = {
			.p_type = PT_LOAD,
			.p_vaddr = LOAD_ADDRESS,
			.p_filesz = sizeof(program),
			.p_memsz = sizeof(program),
			.p_flags = PF_R | PF_X,
		},
	};

	memcpy(program.code, COMPAT_CODE, sizeof(program.code));
	return write(fd, &program, sizeof(program)) == sizeof(program) ? fd : -1;
}

static pid_t start_program(void)
{
	int fd = make_program();
	pid_t child = fork();

	if (!child)
		_exit(fexecve(fd, (char *[]) { "compat", NULL }, environ) ? errno : 0);
	return child;
}

/* Return false if the child ends first. */
static bool sample_loop(pid_t child, struct sample *sample)
{
	struct sampler sampler;
	bool found = false;

	while (!found && !waitpid(child, NULL, WNOHANG)) {
		if (!sampler_start(&sampler, user_clock(), child))
			continue;
		usleep(5000);
		sampler_stop(&sampler);
		while (!found && sampler_read(&sampler, sample))
			found = sample->ip == CODE_ADDRESS + COMPAT_LOOP;
		sampler_close(&sampler);
	}
	return found;
}

TEST(frame_pointer_chain)
{
	static const unsigned long returns[] = COMPAT_RETURNS;
	static struct sample sample;
	pid_t child;

	pin_to_cpu();
	child = start_program();
	REQUIRE(sample_loop(child, &sample), "a kernel and CPU that run 32-bit tasks");
	kill(child, SIGKILL);

	ASSERT_EQ(1 + ARRAY_SIZE(returns), sample.nr)
		sample_print(&sample);
	EXPECT_EQ(sample.ip, sample.entries[0]);
	REPEAT(i, ARRAY_SIZE(returns))
		EXPECT_EQ(CODE_ADDRESS + returns[i] - 1, sample.entries[1 + i]);
}

TEST_HARNESS_MAIN
