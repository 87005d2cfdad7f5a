/* SPDX-License-Identifier: GPL-2.0 */
/* The P4 class's knowledge of the Pentium 4's events. */
#ifndef PMC_P4_H
#define PMC_P4_H

#include <asm/perf_event_p4.h>

#include "x86.h"

/*
 * ESCRs come in pairs, and each of a pair is wired to counters of its own. That
 * parts the hardware into two sides. With Hyper-Threading, each thread gets one.
 */
#define P4_SIDE0	(0x3333 | BIT(16))
#define P4_SIDE1	(0xcccc | BIT(17))

/**
 * enum p4_flag - what is special about an event
 * @P4_BOTH_THREADS: it cannot tell the threads apart
 * @P4_ONLY_SIDE0: only the first ESCR of its pair detects it
 * @P4_ONLY_SIDE1: only the second does
 */
enum p4_flag {
	P4_BOTH_THREADS	= BIT(0),
	P4_ONLY_SIDE0	= BIT(1),
	P4_ONLY_SIDE1	= BIT(2),
};

/**
 * struct p4_route - the way from an event to a counter
 * @counters: those wired to either ESCR
 * @escr: the MSR of the first ESCR; the second follows it
 * @opcode: the ESCR's event select and the CCCR's ESCR select
 * @flags: a set of enum p4_flag
 */
struct p4_route {
	u32 counters;
	u16 escr;
	u16 opcode;
	u8 flags;
};

/**
 * struct p4_metric - which micro-operations the replay event counts
 * @pebs_enable: for IA32_PEBS_ENABLE
 * @matrix_vert: for MSR_PEBS_MATRIX_VERT
 */
struct p4_metric {
	u32 pebs_enable;
	u32 matrix_vert;
};

/* A raw code, as Linux and libpfm4 have it: an ESCR, with an enum P4_EVENTS, above a CCCR. */
#define P4_CODE(event, mask) \
	p4_config_pack_escr(P4_ESCR_EVENT((u64)P4_EVENT_##event) | P4_ESCR_EMASK(mask))

#define P4_CYCLES	P4_CODE(GLOBAL_POWER_EVENTS, BIT(0))

/* Cycles again, through other ESCRs: those in which at most 15 micro-operations retire. */
#define P4_OTHER_CYCLES	(P4_CODE(EXECUTION_EVENT, GENMASK(7, 0)) | \
			 P4_CCCR_COMPARE | P4_CCCR_COMPLEMENT | P4_CCCR_THRESHOLD(15))

#define P4_NR_EVENTS	(P4_EVENT_INSTR_COMPLETED + 1)

extern const struct p4_route p4_routes[P4_NR_EVENTS];
extern const struct p4_metric p4_metrics[P4_PEBS_METRIC__max];
extern const struct pmc_event p4_events[];

#endif
