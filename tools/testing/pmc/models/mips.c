// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

struct mips_hardware hw;
int cp0_perfcount_irq = 6;
int (*get_c0_perfcount_int)(void);
int (*perf_irq)(void);

int pair(int n, bool wide)
{
	CHECK(n < hw.counters);
	CHECK_EQ(wide, hw.wide);
	return n;
}

u32 read_control(int n)
{
	return hw.control[pair(n, hw.wide)] | (hw.wide ? MIPS_PERFCTRL_W : 0) |
	       (n + 1 < hw.counters ? MIPS_PERFCTRL_M : 0);
}

u32 read_c0_cause(void)
{
	for (int n = 0; n < hw.counters; n++)
		if (hw.control[n] & MIPS_PERFCTRL_IE && hw.count[n] >> (hw.wide ? 63 : 31))
			return CAUSEF_PCI;
	return 0;
}

/* The boot loader has left the counters running and interrupting. */
int boot(int type, int counters, bool wide)
{
	hw = (struct mips_hardware){ type, counters, wide };
	for (int n = 0; n < counters; n++) {
		hw.control[n] = 0x1f;
		hw.count[n] = wide ? U64_MAX : UINT32_MAX;
	}
	return pmc_arch_probe();
}
