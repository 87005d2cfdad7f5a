// SPDX-License-Identifier: GPL-2.0
/*
 * usage: decode FILE <ADDRESSES
 *
 * Prints what the decoder makes of each address, for disassembly.py:
 * the length, the flow, the target and the set of registers written.
 */
#include <err.h>
#include <stdio.h>

#include "lib/image.h"

int main(int argc, char **argv)
{
	static const char *const flows[] = {
		[TS_FLOW_NEXT] = "next", [TS_FLOW_BRANCH] = "branch", [TS_FLOW_JUMP] = "jump",
		[TS_FLOW_CALL] = "call", [TS_FLOW_INDIRECT] = "indirect",
		[TS_FLOW_RETURN] = "return", [TS_FLOW_STOP] = "stop",
	};
	struct image image;
	struct ts_insn insn;
	unsigned long pc;

	if (argc != 2)
		errx(2, "usage: decode FILE <ADDRESSES");
	image_open(&image, argv[1]);
	while (scanf("%lx", &pc) == 1) {
		if (!space_decode(&image.space, pc, &insn))
			errx(2, "%s has nothing at %#lx", image.path, pc);
		printf("%u %s %lx %llx\n", insn.len, flows[insn.flow], insn.target,
		       ts_insn_writes(&insn));
	}
	return 0;
}
