// SPDX-License-Identifier: GPL-2.0
/*
 * Looking at the instructions just before an address.
 */
#include "scan.h"
#include "walk.h"

/* Bytes in which a run is examined: enough for an epilogue. */
#define RUN_REACH	64

/* Find what ends at @ra. If it is a call, it is left in @ex->other. */
enum ts_site ts_call_site(struct ts_explorer *ex, unsigned long ra)
{
	static const u8 lengths[] = { TS_SITE_LENGTHS };
	enum ts_site site = TS_SITE_NONE;
	unsigned int i;

	if ((ra & ~TS_PC_MODE) % TS_INSN_ALIGN)
		return TS_SITE_NONE;
	for (i = 0; i < ARRAY_SIZE(lengths); i++) {
		const struct ts_insn *call = ts_explore_look(ex, ra - lengths[i]);

		if (!call) {
			if (!i)
				return TS_SITE_UNREADABLE;
		} else if (call->len == lengths[i]) {
			if (call->flow == TS_FLOW_CALL)
				return TS_SITE_CALL;
			if (call->flags & TS_INSN_PADDING)
				site = TS_SITE_PADDING;
		}
	}
	return site;
}

/* Return: where a call or indirect jump goes, or 0 if the code does not say. */
unsigned long ts_destination(struct ts_explorer *ex, const struct ts_insn *insn)
{
	struct ts_walk *walk = ex->code.walk;
	unsigned long target;

	if (insn->flags & TS_INSN_DIRECT)
		return insn->target;
	if (!(insn->flags & TS_INSN_VIA_SLOT) || !IS_ALIGNED(insn->target, sizeof(target)))
		return 0;
	if (walk->memory->read_code(walk, insn->target, &target, sizeof(target)))
		return target;
	ts_faulted(walk);
	return 0;
}

/*
 * Whether an instruction that satisfies @match comes shortly before @pc, with
 * no jump or return in between.
 */
bool ts_run_has(struct ts_explorer *ex, unsigned long pc,
		bool (*match)(const struct ts_insn *insn))
{
	unsigned long at = pc - RUN_REACH - TS_LEAD_IN;
	bool found = false;

	while (pc - at - 1 < RUN_REACH + TS_LEAD_IN) {
		const struct ts_insn *insn = ts_explore_look(ex, at);

		if (!insn) {
			at = round_up(at + 1, TS_CODE_LINE) | (pc & TS_PC_MODE);
			continue;
		}
		if (insn->flow == TS_FLOW_NEXT)
			found |= pc - at <= RUN_REACH && match(insn);
		else if (insn->flow != TS_FLOW_BRANCH &&
			 (insn->flow != TS_FLOW_CALL || !match(insn)))
			found = false;
		at += insn->len;
	}
	return found && at == pc;
}
