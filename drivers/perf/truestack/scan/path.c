// SPDX-License-Identifier: GPL-2.0
/*
 * The abstract machine.
 */
#include "scan/path.h"

/* Stands for an unknown amount, so that slots on its two sides get different names. */
#define FAR_BELOW	(1L << (TS_OFFSET_BITS - 4))

/* A path has one LOADED and one OPAQUE symbol. Before one is reused, forget what refers to it. */
static void retire_base(struct ts_path *path, unsigned int base)
{
	unsigned int reg;

	for (reg = 0; reg < TS_NR_REGS; reg++)
		if (path->regs[reg].base == base && reg != TS_REG_SP)
			path->regs[reg] = TS_UNKNOWN;
	if (path->call_sp.base == base)
		path->call_sp = TS_UNKNOWN;
}

static bool is_frame_base(const struct ts_machine *machine, unsigned int base)
{
	return base < TS_NR_REGS && machine->abi->preserved & BIT_ULL(base);
}

/* Turn a word read from the frame into a base, so that it can be added to. */
static struct ts_value rebase(const struct ts_machine *machine,
			      struct ts_path *path, struct ts_value value)
{
	if (!is_frame_base(machine, value.base))
		return TS_UNKNOWN;
	if (!ts_same(value, path->loaded)) {
		if (path->loaded.loaded)
			retire_base(path, TS_BASE_LOADED);
		path->loaded = value;
	}
	return ts_sum(TS_BASE_LOADED, 0);
}

/* Popping the arguments of later calls does not pay for the first. */
static void count_later_words(const struct ts_machine *machine, struct ts_path *path,
			      struct ts_value sp)
{
	struct ts_value old = ts_path_sp(path);
	int words = path->later_words + (old.offset - sp.offset) / machine->abi->word;

	path->later_words = min_t(int, words, U8_MAX);
	if (words < 0 || sp.base != old.base)
		path->flags &= ~TS_PATH_OWES_POP;
}

static void set_sp(const struct ts_machine *machine, struct ts_path *path,
		   struct ts_value sp)
{
	struct ts_value old = ts_path_sp(path);

	if (sp.loaded)
		sp = rebase(machine, path, sp);
	/* In a realigned frame, alloca() must leave the frame pointer its base. */
	if (sp.base >= TS_BASE_STALE && old.base == TS_BASE_OPAQUE &&
	    ts_path_reg(path, TS_REG_FP).base == TS_BASE_OPAQUE)
		sp = ts_plus(old, -FAR_BELOW);
	if (unlikely(path->flags & TS_PATH_OWES_POP))
		count_later_words(machine, path, sp);
	if (sp.base >= TS_BASE_STALE || ts_is_constant(sp)) {
		retire_base(path, TS_BASE_OPAQUE);
		sp = ts_sum(TS_BASE_OPAQUE, 0);
		path->flags &= ~TS_PATH_POPPED;
	} else if (sp.base != old.base || sp.offset > old.offset) {
		path->flags |= TS_PATH_POPPED | TS_PATH_UNWOUND;
		path->flags &= ~TS_PATH_PUSHED;
		if (sp.base != old.base)
			path->flags &= ~TS_PATH_UNPOPPED;
	} else if (sp.offset < old.offset) {
		path->flags &= ~TS_PATH_POPPED;
		/* Room that is made between calls is for arguments, such as a structure. */
		if (machine->abi->isa->pushes_arguments &&
		    (path->flags & (TS_PATH_CALLED | TS_PATH_UNWOUND)) == TS_PATH_CALLED)
			path->flags |= TS_PATH_PUSHED;
	}
	if (sp.base == TS_REG_SP && sp.offset & (machine->abi->align - 1))
		path->flags |= TS_PATH_UNALIGNED;
	path->flags |= TS_PATH_MOVED | (path->pc == machine->start ? TS_PATH_MOVED_FIRST : 0);
	path->regs[TS_REG_SP] = sp;
}

static void set_reg(const struct ts_machine *machine, struct ts_path *path,
		    unsigned int reg, struct ts_value value)
{
	if (reg == TS_REG_SP) {
		set_sp(machine, path, value);
	} else {
		path->regs[reg] = value;
		path->known |= BIT_ULL(reg);
	}
}

static const struct ts_store *find_store(struct ts_machine *machine,
					 const struct ts_path *path,
					 struct ts_value addr)
{
	const struct ts_store *store;

	ts_for_each_store(store, machine, path) {
		if (ts_same(store->addr, addr))
			return store;
		machine->searched++;
	}
	return NULL;
}

static bool is_address(struct ts_value addr)
{
	return !addr.loaded && !ts_is_constant(addr) && addr.base < TS_BASE_STALE;
}

struct ts_value ts_path_load(struct ts_machine *machine, const struct ts_path *path,
			     struct ts_value addr)
{
	const struct ts_store *store;

	if (!is_address(addr))
		return TS_UNKNOWN;
	store = find_store(machine, path, addr);
	if (store)
		return store->value;
	if (addr.base == TS_BASE_OPAQUE)
		return TS_UNKNOWN;
	return ts_word_at(addr.base, addr.offset);
}

/* A large frame's registers may be saved through the copy that has become its back chain. */
static bool is_in_frame(struct ts_machine *machine, const struct ts_path *path,
			struct ts_value addr)
{
	struct ts_value sp = ts_path_sp(path);
	const struct ts_store *chain;

	if (addr.base == sp.base || addr.base == TS_REG_SP || addr.base == TS_REG_FP)
		return true;
	chain = ts_has_back_chain(machine->abi->isa) ? find_store(machine, path, sp) : NULL;
	return chain && ts_same(chain->value, ts_sum(addr.base, 0));
}

/*
 * Only what might come back as a return address, stack pointer or saved
 * register is listed. A long path may fill the list with copies of locals, so
 * half of it is kept for the prologue of a function reached by a tail call.
 */
static void store(struct ts_machine *machine, struct ts_path *path,
		  struct ts_value addr, struct ts_value value)
{
	unsigned int share = path->flags & TS_PATH_UNWOUND ? 1 : 2;

	/* That is a prologue: the path has run into the next function. */
	if (value.base == TS_BASE_STALE)
		path->flags |= TS_PATH_IMPOSSIBLE;

	if (!is_in_frame(machine, path, addr)) {
		if (ts_same(value, ts_sum(TS_REG_LR, 0)))
			path->flags |= TS_PATH_LR_ASTRAY;
		return;
	}
	if (addr.loaded || value.base >= TS_NR_REGS)
		return;
	if (path->nr_stores >= TS_MAX_PATH_STORES / share ||
	    machine->nr_stores >= TS_MAX_STORES / share)
		return;

	machine->stores[machine->nr_stores] = (struct ts_store){
		addr, value, path->last_store
	};
	path->last_store = machine->nr_stores++;
	path->nr_stores++;
}

/* An epilogue may restore @reg through the old stack pointer, which is in the frame. */
static bool may_be_old_sp(const struct ts_machine *machine, const struct ts_path *path,
			  struct ts_value base, unsigned int reg)
{
	struct ts_value sp = ts_path_sp(path);

	if (ts_same(base, path->loaded))
		return true;
	return sp.base != TS_BASE_LOADED &&
	       (reg == TS_REG_FP ||
		(ts_has_back_chain(machine->abi->isa) &&
		 ts_same(base, ts_word_at(sp.base, sp.offset))));
}

void ts_path_apply(struct ts_machine *machine, struct ts_path *path,
		   const struct ts_op *op)
{
	struct ts_value base = ts_path_reg(path, op->base), value;

	switch (op->kind) {
	case TS_OP_LOAD:
		if (base.loaded && may_be_old_sp(machine, path, base, op->reg))
			base = rebase(machine, path, base);
		value = base.loaded ? TS_UNKNOWN :
				      ts_path_load(machine, path, ts_plus(base, op->imm));
		break;
	case TS_OP_STORE:
		if (op->reg == TS_REG_LR && machine->abi->isa->call_pushes)
			machine->pushed = ts_path_reg(path, op->reg);
		store(machine, path, ts_plus(base, op->imm),
		      ts_path_reg(path, op->reg));
		return;
	default:
		if (op->kind == TS_OP_ADD && base.loaded && op->reg == TS_REG_SP)
			base = rebase(machine, path, base);
		value = ts_compute(op, base, ts_path_reg(path, ts_op_other(op)));
	}
	if (op->reg == TS_REG_SP &&
	    (op->kind != TS_OP_ADD || (op->base != TS_REG_SP && op->base != TS_REG_FP)))
		path->flags |= TS_PATH_COMPUTED;
	set_reg(machine, path, op->reg, value);
}

/* A prologue pushes only what registers held before it, and before any call. */
static bool pushes_argument(const struct ts_path *path, const struct ts_insn *insn)
{
	const struct ts_op *op = insn->ops;

	if (op->kind != TS_OP_STORE)
		return true;
	/* This may be the prologue of a function reached by a tail call. */
	if (path->flags & TS_PATH_UNWOUND)
		return false;
	return path->flags & TS_PATH_CALLED ||
	       !ts_same(ts_path_reg(path, op->reg), ts_sum(op->reg, 0));
}

static void note_flags(struct ts_path *path, const struct ts_insn *insn)
{
	if (insn->flags & TS_INSN_PUSH && pushes_argument(path, insn))
		path->flags |= TS_PATH_PUSHED;
	if (insn->flags & TS_INSN_POPS_ARGUMENTS)
		path->flags |= TS_PATH_INEXACT;
	if (insn->flags & TS_INSN_SAVES_LINK && !(path->flags & TS_PATH_CALLED))
		path->flags |= TS_PATH_LR_ASTRAY;
	if (insn->flags & TS_INSN_ZEROS)
		path->flags |= TS_PATH_IMPOSSIBLE;
	if (insn->flags & TS_INSN_SYSCALL)
		path->flags |= TS_PATH_SYSCALL;
}

/*
 * Note that the path's rule rests on the code at @addr. Of many such places the
 * first ones and the last are kept: where the frame is changed, and where it ends.
 */
void ts_path_mark(const struct ts_machine *machine, struct ts_path *path, unsigned long addr)
{
	struct ts_marks *marks = &path->marks;
	long offset = addr - machine->start;

	if (offset != (s32)offset ||
	    (marks->nr && (unsigned long)(offset - marks->offsets[marks->nr - 1]) < TS_MARK_REACH))
		return;
	marks->nr += marks->nr < TS_MAX_MARKS;
	marks->offsets[marks->nr - 1] = offset;
}

/* Apply the effects of @insn, which stands at the path's pc, and move past it. */
void ts_path_execute(struct ts_machine *machine, struct ts_path *path,
		     const struct ts_insn *insn)
{
	const struct ts_value sp = ts_path_sp(path), fp = path->regs[TS_REG_FP];
	unsigned int i;

	machine->searched = 0;
	if (insn->flags & ~TS_INSN_DIRECT)
		note_flags(path, insn);
	for (i = 0; i < insn->nr_ops; i++)
		ts_path_apply(machine, path, &insn->ops[i]);
	if (insn->clobbers & BIT_ULL(TS_REG_SP))
		set_sp(machine, path, TS_UNKNOWN);
	path->known &= ~insn->clobbers | BIT_ULL(TS_REG_SP);
	if (!ts_same(sp, ts_path_sp(path)) || !ts_same(fp, path->regs[TS_REG_FP]) ||
	    insn->flow >= TS_FLOW_INDIRECT)
		ts_path_mark(machine, path, path->pc);
	path->pc += insn->len;
	if (insn->flow == TS_FLOW_INDIRECT && insn->flags & TS_INSN_DIRECT)
		path->pc = insn->target;
}

/* Apply what a function may do between its call and its return. */
void ts_path_call(const struct ts_machine *machine, struct ts_path *path)
{
	struct ts_value sp = ts_path_sp(path);

	if (sp.base != path->call_sp.base || sp.offset > path->call_sp.offset)
		path->call_sp = sp;
	if ((path->flags & (TS_PATH_PUSHED | TS_PATH_OWES_POP)) == TS_PATH_PUSHED) {
		path->flags |= TS_PATH_OWES_POP;
		path->later_words = 0;
	}
	path->nr_calls += path->nr_calls < U8_MAX;
	path->known &= machine->abi->preserved;
	if (!machine->abi->isa->call_pushes)
		set_reg(machine, path, TS_REG_LR, ts_sum(TS_BASE_STALE, 0));
	path->flags = (path->flags | TS_PATH_CALLED) &
		      ~(TS_PATH_POPPED | TS_PATH_UNWOUND);
}

void ts_path_init(struct ts_path *path, unsigned long pc)
{
	unsigned int reg;

	memset(path, 0, offsetof(struct ts_path, regs));
	path->pc = pc;
	path->known = GENMASK_ULL(TS_NR_REGS - 1, 0);
	path->loaded = TS_UNKNOWN;
	path->call_sp = TS_UNKNOWN;
#pragma GCC unroll 64
	for (reg = 0; reg < TS_NR_REGS; reg++)
		path->regs[reg] = ts_sum(reg, 0);
}
