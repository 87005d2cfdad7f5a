/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Asking the cap for time, and paying for it.
 */
#ifndef _TRUESTACK_SHARE_H
#define _TRUESTACK_SHARE_H

struct ts_context;
struct ts_walk;

/**
 * enum ts_urgency - why some building is wanted. As the cap nears, the first stop first.
 * @TS_UNWANTED: it is not
 * @TS_SPARE: samples may come to the file
 * @TS_NEARBY: they have, but not yet to that code
 * @TS_USEFUL: they have come to that too, and would be cheaper with it
 * @TS_LACKED: a sample has been cut short or has found no part at all, or a task is waiting
 * @TS_FIRST: a task is about to be sampled in a file that takes little to build
 */
enum ts_urgency { TS_UNWANTED, TS_SPARE, TS_NEARBY, TS_USEFUL, TS_LACKED, TS_FIRST };

/**
 * struct ts_stopwatch - when a task last took its time
 * @clock: the clock then
 * @ran: its run time
 * @switches: and how often it had left the CPU
 */
struct ts_stopwatch {
	u64 clock;
	u64 ran;
	unsigned long switches;
};

u64 ts_lap(struct ts_stopwatch *watch);
bool ts_may_scan(struct ts_walk *walk);
void ts_charge_scans(const struct ts_context *context);
bool ts_may_build(enum ts_urgency urgency);
bool ts_cap_will_lift(void);
void ts_charge_build(u64 spent, enum ts_urgency urgency);

#endif /* _TRUESTACK_SHARE_H */
