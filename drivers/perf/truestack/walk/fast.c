// SPDX-License-Identifier: GPL-2.0
/*
 * The fast loops, which handle nearly every frame of a user chain: one with a
 * plain rule in its table or in the cache, and past the cap one with a frame record.
 * They stop at anything else, and the walker proper checks where they have got to.
 *
 * Every frame is checked against the stack's region. Its base is also
 * masked, so that not even speculation gets further than 64 KiB from user space.
 */
#include "walk/parts.h"

#define peek_word(peek, var, at)					\
do {									\
	if (narrow) {							\
		u32 __word = var;					\
									\
		peek(walk, __word, at, fault);				\
		var = __word;						\
	} else {							\
		peek(walk, var, at, fault);				\
	}								\
} while (0)

/* More flags of a plain rule: it is from the cache, or is a frame record taken on trust. */
#define SCANNED		BIT(14)
#define GUESSED		BIT(15)

/**
 * struct hurry - a frame in the fast loops
 * @addr: its entry in the chain, which is also where its rule is looked up
 * @sp: its stack pointer
 * @fp: its frame pointer
 * @mode: the mode bits of its pc
 * @out: where that entry goes
 * @last_cfa: the highest CFA, or frame record, whose slots are on the stack
 * @needs: the flags that its rule must have
 * @callee: those of its callee's rule, or 0 after a table's loop. It has %TS_PLAIN_ON_FP if
 *	the callee had a record, whatever its rule is based on.
 * @root: it is the outermost frame
 */
struct hurry {
	unsigned long addr;
	unsigned long sp;
	unsigned long fp;
	unsigned long mode;
	u64 *out;
	unsigned long last_cfa;
	unsigned int needs;
	unsigned int callee;
	bool root;
};

/* Add the code at @addr to @digest. Return: false if it is not all within @region, or not read. */
static __always_inline bool digest_at(struct ts_walk *walk, const struct ts_region *region,
				      unsigned long addr, u64 *digest)
{
	const unsigned long at = ts_checked_at(addr) & walk->peek_mask;
	u64 first, middle, last;

	BUILD_BUG_ON(TS_CHECKED_BYTES != 3 * sizeof(u64));
	if (unlikely(at - region->start > region->size - TS_CHECKED_BYTES))
		return false;
	ts_peek(walk, first, at, fault);
	ts_peek(walk, last, at + 2 * sizeof(u64), fault);
	/* This is in the page of one of those, and needs no test of its own. */
	middle = first;
	*digest = ts_digest_code(*digest, middle);
	ts_peek_or_keep(walk, middle, at + sizeof(u64), fault);
	*digest = ts_digest_code(ts_digest_code(*digest, middle), last);
	return true;
fault:
	walk->slow = true;
	return false;
}

/* As ts_cache_find(), but for the plain rule alone. The caller has begun to peek. */
static __always_inline u64 in_cache(struct ts_walk *walk, const struct ts_region *region,
				    unsigned long pc, enum ts_subject subject)
{
	const u64 key = ts_cache_key(walk, pc, subject);
	const struct ts_cache_entry *entry = ts_cache_entry(walk, key);
	/* An index into the array itself would have UBSAN call out while we peek. */
	const s32 *offsets;
	unsigned int i, nr;
	u64 plain, digest;

	if (unlikely(!entry))
		return 0;
	offsets = entry->marks.offsets;
	nr = READ_ONCE(entry->marks.nr);
	plain = READ_ONCE(entry->plain.word);
	digest = ts_digest(walk->process + key, plain);
	if (!digest_at(walk, region, pc - 1, &digest))
		return 0;
#pragma GCC unroll 4
	for (i = 0; i < TS_MAX_MARKS; i++) {
		if (i == nr)
			break;
		if (!digest_at(walk, region, pc + READ_ONCE(offsets[i]), &digest))
			return 0;
	}
	return digest == READ_ONCE(entry->digest) ? plain : 0;
}

static __always_inline bool is_on_stack(unsigned long fp, unsigned long sp, unsigned long last,
					unsigned long word)
{
	if (unlikely(fp < sp))
		return false;
	/* Two branches take fewer steps than the one that gcc would make of them. */
	barrier();
	return fp <= last &&
	       (IS_ENABLED(CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS) || !(fp & (word - 1)));
}

/* With no scans left, code that has no rule and has been come to by a record gets its own. */
static __always_inline u64 last_resort(const struct ts_walk *walk)
{
	const enum ts_record kind = walk->abi->isa->record;
	const struct ts_plain record = {
		.flags = TS_PLAIN | TS_PLAIN_CALLER | TS_PLAIN_ON_FP | TS_PLAIN_RECORD |
			 TS_PLAIN_INEXACT | GUESSED,
	};

	return TS_EXPECTS_RECORDS && ts_is_starved(walk) &&
	       (kind == TS_RECORD_AT_TOP || kind == TS_RECORD_ANYWHERE) ? record.word : 0;
}

/* Return: the plain rule for @addr from the table, the cache or a sketch, or @otherwise. */
static __always_inline u64 ask_any(struct ts_walk *walk, const struct ts_region *region,
				   struct ts_part *const *parts, unsigned long addr,
				   unsigned long mode, bool interrupted, u64 otherwise)
{
	const unsigned long offset = addr + region->bias;
	const struct ts_part *part = parts ? READ_ONCE(parts[offset >> TS_PART_SHIFT]) : NULL;
	const unsigned long number = part ? ts_part_find(part, offset) : 0;
	struct ts_plain plain;

	if (part && part->rules[number].kind) {
		plain = part->plains[number];
		if (plain.flags & TS_PLAIN_INEXACT)
			plain.flags |= TS_PLAIN | TS_PLAIN_CALLER;
		return plain.word;
	}
	plain.word = in_cache(walk, region, addr + mode + !interrupted, interrupted);
	if (TS_HAS_SKETCHES && !plain.word && part && !interrupted && !walk->slow &&
	    part->plains[number].flags & TS_PLAIN_SKETCH && ts_takes_sketches(walk)) {
		walk->guessed = true;
		plain = part->plains[number];
		plain.flags |= TS_PLAIN_CALLER;
		return plain.word;
	}
	if (!plain.word)
		return walk->slow ? 0 : otherwise;
	plain.flags |= SCANNED;
	return plain.word;
}

/*
 * Whether @plain serves a frame that @needs some flags, and has the mode bits @mode. A stack
 * pointer that is only a lower bound will do if it puts the saved frame pointer just where
 * the present one points, which is @fp_offset above it.
 */
static __always_inline bool suits(const struct ts_plain *plain, unsigned int needs,
				  unsigned long mode, unsigned long fp_offset)
{
	if (plain->flags & TS_PLAIN_OTHER_MODE && !mode)
		return false;
	return likely(!(~plain->flags & needs)) ||
	       ((~plain->flags & (needs | TS_PLAIN_FP_SAVED)) == TS_PLAIN_ON_FP &&
		plain->fp == fp_offset);
}

static __always_inline bool has_table(const struct ts_walk *walk, const struct ts_region *region)
{
	return region->table && !(region->flags & TS_REGION_PATCHED) &&
	       region->table->abi == walk->abi;
}

/*
 * Emit and leave frames while they are in @region, in one mode, and have plain rules: exact
 * ones in its table, or @any. Every instruction here counts a hundred times in a deep chain.
 */
static __always_inline void walk_in(struct ts_walk *walk, const struct ts_region *region,
				    struct hurry *at, const bool any, const bool narrow,
				    const long sp_distance)
{
	const unsigned long word = narrow ? 4 : 8, mask = walk->peek_mask;
	const bool modal = narrow && TS_HAS_MODES;
	const unsigned long mode_bits = modal ? walk->abi->isa->mode_bits : 0;
	const unsigned long mode = modal ? at->mode : 0;
	struct ts_part *const *const parts = !any || has_table(walk, region) ?
					     region->table->parts : NULL;
	unsigned long addr = at->addr, sp = at->sp, fp = at->fp;
	const unsigned long start = region->start, size = region->size, last_cfa = at->last_cfa;
	const unsigned long first_offset = start + region->bias;
	const u64 record = any ? last_resort(walk) : 0;
	const unsigned int other_mode = modal && !mode ? TS_PLAIN_OTHER_MODE : 0;
	unsigned long base, ra, number = 0, within = addr - start, asked = 0;
	u64 *out = at->out, *const out_end = walk->out_end;
	unsigned int needs = at->needs, callee = any ? at->callee : 0, nr_records = 0, flags;
	const struct ts_plain *plain;
	const struct ts_part *part;
	struct ts_plain answer = {};
	bool linked;

	if (!ts_peek_begin(walk))
		return;
	do {
		if (sp_distance)
			out[sp_distance] = sp;
		if (any) {
			/* An interpreter's frames often come in a run. */
			if (addr != asked)
				answer.word = ask_any(walk, region, parts, addr, mode,
						      needs & TS_PLAIN,
						      callee & TS_PLAIN_ON_FP ? record : 0);
			asked = needs & TS_PLAIN ? 0 : addr;
			plain = &answer;
		} else {
			base = within + first_offset;
			part = READ_ONCE(parts[base >> TS_PART_SHIFT]);
			if (unlikely(!part))
				break;
			plain = part->plains;
			number = ts_part_find(part, base);
			if (!TS_INDEXES_FREELY) {
				plain += number;
				number = 0;
				OPTIMIZER_HIDE_VAR(plain);
			}
		}

		flags = plain[number].flags;
		if (TS_EXPECTS_RECORDS &&
		    likely((flags & (TS_PLAIN_RECORD | other_mode)) == TS_PLAIN_RECORD)) {
			linked = true;
			if (unlikely(!is_on_stack(fp, sp, last_cfa, word)))
				break;
			fp &= mask;
			OPTIMIZER_HIDE_VAR(fp);
			sp = fp + 2 * word;
			OPTIMIZER_HIDE_VAR(sp);
			ra = 0;
			peek_word(ts_peek_or_keep, ra, sp - word);
			/* The old one is below the stack pointer now, and so will not be used. */
			peek_word(ts_peek_or_keep, fp, sp - 2 * word);
		} else {
			/* Left to itself gcc would add these for records too. */
			if (TS_INDEXES_FREELY && !any)
				OPTIMIZER_HIDE_VAR(number);
			plain += number;
			if (any || unlikely((flags & (TS_PLAIN_CALLER | other_mode)) !=
					    TS_PLAIN_CALLER)) {
				barrier();
				if (!any)
					needs = out == at->out ? at->needs : TS_PLAIN_CALLER;
				if (!suits(plain, needs, mode, fp - sp)) {
					at->root = flags & TS_PLAIN_ROOT;
					break;
				}
			}
			linked = false;
			base = sp;
			if (unlikely(flags & TS_PLAIN_ON_FP)) {
				if (unlikely(!is_on_stack(fp, sp, last_cfa, word)))
					break;
				base = fp;
			}
			if (unlikely(base + plain->cfa > last_cfa))
				break;
			sp = base + plain->cfa;
			base &= mask;
			ra = 0;
			peek_word(ts_peek_or_keep, ra, base + plain->ra);
			if (flags & TS_PLAIN_FP_SAVED) {
				linked = fp == base + plain->fp;
				peek_word(ts_peek, fp, base + plain->fp);
			}
		}
		if (any) {
			callee = flags | (linked ? TS_PLAIN_ON_FP : 0);
			needs = TS_PLAIN_CALLER | (callee & TS_PLAIN_INEXACT ? TS_PLAIN_ON_FP : 0);
			nr_records += !!(callee & GUESSED);
		}
		*out++ = addr;
		addr = (TS_SIGNS_RETURNS && !narrow ? ra & mask : ra) - (mode + 1);
		if (unlikely((ra & mode_bits) != mode)) {
			at->mode = ra & mode_bits;
			addr = ra - at->mode - 1;
			break;
		}
		within = addr - start;
		if (unlikely(within >= (TS_INDEXES_FREELY ? region->size : size)))
			break;
		barrier();
	} while (likely(out != out_end));
stop:
	ts_peek_end(walk);
	if (out == at->out)
		return;
	at->addr = addr;
	at->sp = sp;
	at->fp = fp;
	at->out = out;
	at->needs = any ? needs : TS_PLAIN_CALLER;
	at->callee = callee;
	if (nr_records) {
		walk->nr_records += nr_records;
		walk->guessed = true;
	}
	return;
fault:
	/* A load that faults may leave its register 0, so this frame cannot be trusted. */
	walk->slow = true;
	out = at->out;
	goto stop;
}

/* Each shape has a loop of its own, in a function with registers to spare. */
static noinline void by_table(struct ts_walk *walk, const struct ts_region *region,
			      struct hurry *at)
{
	walk_in(walk, region, at, false, sizeof(long) == 4, 0);
}

static noinline void by_table_narrow(struct ts_walk *walk, const struct ts_region *region,
				     struct hurry *at)
{
	walk_in(walk, region, at, false, true, 0);
}

static noinline void by_table_with_sps(struct ts_walk *walk, const struct ts_region *region,
				       struct hurry *at)
{
	walk_in(walk, region, at, false, sizeof(long) == 4, walk->sp_distance);
}

static noinline void by_any(struct ts_walk *walk, const struct ts_region *region, struct hurry *at)
{
	walk_in(walk, region, at, true, sizeof(long) == 4, walk->sp_distance);
}

static noinline void by_any_narrow(struct ts_walk *walk, const struct ts_region *region,
				   struct hurry *at)
{
	walk_in(walk, region, at, true, true, 0);
}

/*
 * Emit and leave as many frames as the fast loops can.
 *
 * Return: %TS_END_ROOT if that is all of them, or else %TS_END_NONE.
 */
enum ts_end ts_walk_fast(struct ts_walk *walk)
{
	const struct ts_abi *abi = walk->abi;
	struct ts_frame *frame = &walk->frame;
	const struct ts_region *region;
	u64 *const first = walk->out, *out;
	struct hurry at;

	/* A stack on a tagged heap lies beyond the mask. */
	if (walk->slow || frame->bare || frame->calling || first == walk->out_end ||
	    frame->sp > walk->peek_mask || frame->sp & (abi->word - 1) ||
	    !ts_enter_stack(walk, frame->sp))
		return TS_END_NONE;
	at.mode = abi->word == 4 ? frame->pc & abi->isa->mode_bits : 0;
	at.addr = frame->pc - at.mode - !frame->interrupted;
	at.sp = frame->sp;
	at.fp = frame->fp;
	at.out = first;
	at.root = false;
	at.callee = frame->linked ? TS_PLAIN_ON_FP : 0;
	at.last_cfa = walk->stack_start + walk->stack_size - abi->link_slot - 2 * abi->word;
	at.needs = (frame->interrupted ? TS_PLAIN : TS_PLAIN_CALLER) |
		   (frame->inexact ? TS_PLAIN_ON_FP : 0);
	do {
		out = at.out;
		region = ts_region(walk, at.addr);
		if (likely(has_table(walk, region) && !(at.needs & TS_PLAIN_ON_FP))) {
			if (sizeof(long) != 4 && abi->word == 4)
				by_table_narrow(walk, region, &at);
			else if (unlikely(walk->sp_distance))
				by_table_with_sps(walk, region, &at);
			else
				by_table(walk, region, &at);
		}
		if (out != at.out || at.root || walk->slow || !(region->flags & TS_REGION_CODE))
			continue;
		if (sizeof(long) != 4 && abi->word == 4)
			by_any_narrow(walk, region, &at);
		else
			by_any(walk, region, &at);
	} while (!at.root && out != at.out && at.out != walk->out_end && !walk->slow);

	if (at.root)
		*at.out++ = at.addr;
	if (at.out == first)
		return TS_END_NONE;
	walk->out = at.out;
	if (frame->interrupted)
		*first = ts_sample_address(abi, frame->pc);
	if (at.root)
		return TS_END_ROOT;
	*frame = (struct ts_frame){
		.pc = at.addr + 1 + at.mode, .sp = at.sp, .fp = at.fp, .hurried = true,
		.inexact = at.needs & TS_PLAIN_ON_FP, .linked = at.callee & TS_PLAIN_ON_FP,
		.unlinked = (at.callee & (SCANNED | TS_PLAIN_CALLER | TS_PLAIN_ON_FP)) ==
			    (SCANNED | TS_PLAIN_CALLER),
	};
	return TS_END_NONE;
}
