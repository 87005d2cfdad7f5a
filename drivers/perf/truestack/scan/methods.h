/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the scan layer share.
 */
#ifndef _TRUESTACK_METHODS_H
#define _TRUESTACK_METHODS_H

#include "scan/scan.h"

/* Decoding from an arbitrary place falls into step within this many bytes. */
static inline unsigned int ts_lead_in(const struct ts_isa *isa)
{
	return isa->align_shift < 2 ? 32 : 8;
}

/* forward.c */
enum ts_confidence ts_scan_forward(struct ts_scan *scan, struct ts_rule *rule);

/* exit.c */
enum ts_confidence ts_exit_by_return(struct ts_scan *scan, unsigned int ra_reg,
				     struct ts_rule *rule);
enum ts_confidence ts_exit_by_tail_call(struct ts_scan *scan, struct ts_rule *rule);
enum ts_confidence ts_exit_by_rule(struct ts_scan *scan, const struct ts_rule *known,
				   struct ts_rule *rule);
bool ts_is_tail_call(struct ts_scan *scan);
bool ts_has_popped_frame(const struct ts_explorer *ex);

/* arguments.c */
bool ts_leaves_arguments(struct ts_explorer *ex, unsigned long call, unsigned long ra);

/* chain.c */
void ts_chain_at_call(struct ts_scan *scan, const struct ts_path *path);
void ts_chain_at_block(struct ts_scan *scan);
void ts_chain_weigh(struct ts_scan *scan, enum ts_confidence returns, struct ts_rule *rule);

/* sweep.c */
void ts_sweep_init(struct ts_sweep *sweep);
void ts_sweep_set_body(struct ts_sweep *sweep, const struct ts_explorer *ex);
void ts_sweep_note_gap(struct ts_sweep *sweep, const struct ts_explorer *ex);
bool ts_sweep_next(struct ts_sweep *sweep, struct ts_explorer *ex,
		   unsigned long near);

/* site.c: what stands before an address that is said to be a return address. */
enum ts_site {
	TS_SITE_UNREADABLE,
	TS_SITE_NONE,
	TS_SITE_PADDING,
	TS_SITE_CALL,
};

/* What the instructions shortly before an address do. A call ends the last three. */
#define TS_RUN_OUTERMOST	BIT(0)
#define TS_RUN_SWITCHES_STACK	BIT(1)
#define TS_RUN_RAISES_SP	BIT(2)
#define TS_RUN_LEAVES_RECORD	BIT(3)
#define TS_RUN_ENDS_IN_PUSH	BIT(4)	/* of those that move the stack pointer */

enum ts_site ts_call_site(struct ts_explorer *ex, unsigned long ra);
unsigned int ts_run_before(struct ts_explorer *ex, unsigned long pc);

static inline unsigned int ts_run_before_pc(struct ts_scan *scan)
{
	if (scan->before_pc == UINT_MAX)
		scan->before_pc = ts_run_before(&scan->ex, scan->pc);
	return scan->before_pc;
}

#endif /* _TRUESTACK_METHODS_H */
