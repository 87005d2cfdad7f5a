/* SPDX-License-Identifier: GPL-2.0 */
/* Coprocessor 0's counters, and the ways in which a board wires their interrupt. */
#ifndef MODEL_MIPS_H
#define MODEL_MIPS_H

#define MIPS_PERFCTRL_EXL	BIT(0)
#define MIPS_PERFCTRL_K		BIT(1)
#define MIPS_PERFCTRL_S		BIT(2)
#define MIPS_PERFCTRL_U		BIT(3)
#define MIPS_PERFCTRL_IE	BIT(4)
#define MIPS_PERFCTRL_EVENT_S	5
#define MIPS_PERFCTRL_W		BIT(30)
#define MIPS_PERFCTRL_M		BIT(31)
#define CAUSEF_PCI		BIT(26)
#define MIPS_CPU_IRQ_BASE	16

enum {
	CPU_24K, CPU_74K, CPU_5KC, CPU_5KE, CPU_I6400, CPU_I6500, CPU_CAVIUM_OCTEON,
	CPU_CAVIUM_OCTEON_PLUS, CPU_CAVIUM_OCTEON2, CPU_CAVIUM_OCTEON3,
	CPU_34K, CPU_1004K, CPU_1074K, CPU_PROAPTIV, CPU_INTERAPTIV, CPU_P5600, CPU_P6600,
	CPU_BMIPS5000, CPU_LOONGSON64,
};

struct mips_hardware {
	int type, counters;
	bool wide;
	u32 control[4];
	u64 count[4];
	int irq, irq_works;
	int (*handler)(int irq, void *data);
};

extern struct mips_hardware hw;
extern int cp0_perfcount_irq;
extern int (*get_c0_perfcount_int)(void);
extern int (*perf_irq)(void);

#define boot_cpu_type()			hw.type
#define cpu_has_perf			(hw.counters > 0)
#define cpu_has_perf_cntr_intr_bit	true
#define get_irq_regs()			(&(struct pt_regs){})
#define irq_work_run()			hw.irq_works++
#define request_irq(_irq, _handler, ...) (hw.irq = (_irq), hw.handler = (_handler), 0)
#define free_irq(...)	(hw.handler = NULL)

u32 read_c0_cause(void);
u32 read_control(int n);

/* Fails the test if there is no such pair, or it has another width. */
int pair(int n, bool wide);

#define ACCESSORS(n)								\
static inline u32 read_c0_perfctrl##n(void) { return read_control(n); }	\
static inline void write_c0_perfctrl##n(u32 v) { hw.control[pair(n, hw.wide)] = v; } \
static inline int read_c0_perfcntr##n(void) { return hw.count[pair(n, false)]; } \
static inline void write_c0_perfcntr##n(u32 v) { hw.count[pair(n, false)] = v; } \
static inline u64 read_c0_perfcntr##n##_64(void) { return hw.count[pair(n, true)]; } \
static inline void write_c0_perfcntr##n##_64(u64 v) { hw.count[pair(n, true)] = v; }

ACCESSORS(0)
ACCESSORS(1)
ACCESSORS(2)
ACCESSORS(3)

int boot(int type, int counters, bool wide);

#endif
