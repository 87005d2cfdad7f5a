/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The isa layer: instructions to effects, and the facts of an ABI as data.
 *
 * Each architecture provides it in arch/ARCH/truestack. Its arch.h numbers one
 * register file, which all of its instruction sets map onto. All else is a
 * value: the layers above get a &struct ts_abi for each walk, and ask it about
 * properties. This layer sees code through a &struct ts_code, and nothing more.
 */
#ifndef _TRUESTACK_ISA_H
#define _TRUESTACK_ISA_H

#include "isa/code.h"
#include "isa/insn.h"

/* Whether a saved return address can have a signature in its high bits. */
#ifndef TS_SIGNS_RETURNS
#define TS_SIGNS_RETURNS	false
#endif

/* Whether frame records are so common that the fast loops should look for them first. */
#ifndef TS_EXPECTS_RECORDS
#define TS_EXPECTS_RECORDS	false
#endif

/* Whether ts_needs_rules() holds for any instruction set of the architecture. */
#ifndef TS_HAS_SKETCHES
#define TS_HAS_SKETCHES		false
#endif

/* Whether any instruction set of the architecture has &ts_isa.mode_bits. */
#ifndef TS_HAS_MODES
#define TS_HAS_MODES		false
#endif

/**
 * enum ts_place - code that no scan can make sense of
 * @TS_PLACE_TRAMPOLINE: a signal handler returns to it
 * @TS_PLACE_HELPER: a routine whose call the decoder takes for one instruction
 *	of the caller, and which can be run again from its start
 * @TS_PLACE_EH_RETURN: an exception unwinder is overwriting its return address
 * @TS_PLACE_UNSUPPORTED: an instruction set that has no decoder
 */
enum ts_place {
	TS_PLACE_TRAMPOLINE,
	TS_PLACE_HELPER,
	TS_PLACE_EH_RETURN,
	TS_PLACE_UNSUPPORTED,
};

#define TS_NO_MATCH	(-1)

/**
 * struct ts_idiom - a way to recognise such code
 * @name: for traces. The table ends with an entry that has none.
 * @place: what it recognises
 * @match: given an interrupted pc or a return address, return %TS_NO_MATCH, or
 *	else 0 or for a trampoline the index of its &struct ts_sigframe
 */
struct ts_idiom {
	const char *name;
	enum ts_place place;
	int (*match)(struct ts_code *code, unsigned long pc, bool interrupted);
};

/**
 * struct ts_stretch - instructions to pass over
 * @at: the next one, which the decoder moves on. It has the mode bits of its pc.
 * @end: it stops at the first that starts here or later. %TS_CODE_SPAN bytes
 *	of each earlier one are valid.
 * @watched: it stops at one that writes any of these registers
 * @clobbers: it adds at least the registers that the others write
 * @count: and counts them
 * @coarse: it need stop only at what writes the stack pointer, and need not add to the last two
 *
 * Otherwise it also stops at any transfer of control, any instruction with TS_INSN_*
 * flags, any store of a word that is in a watched register, any copy of the link
 * register, and wherever it likes.
 */
struct ts_stretch {
	const u8 *at;
	const u8 *end;
	u64 watched;
	u64 clobbers;
	unsigned int count;
	bool coarse;
};

/**
 * enum ts_record - how frames are linked, in code that links them
 * @TS_RECORD_NONE: not at all: a frame pointer is a copy of the stack pointer
 * @TS_RECORD_AT_TOP: the frame pointer points at its saved value, with the
 *	return address above that and the CFA above both
 * @TS_RECORD_ANYWHERE: the same pair, at any place in the frame
 * @TS_RECORD_BELOW: the caller's frame pointer, its stack pointer and the return
 *	address lie just below where the ABI's first extra register points
 * @TS_RECORD_BACK_CHAIN: each frame starts with its caller's stack pointer
 */
enum ts_record {
	TS_RECORD_NONE,
	TS_RECORD_AT_TOP,
	TS_RECORD_ANYWHERE,
	TS_RECORD_BELOW,
	TS_RECORD_BACK_CHAIN,
};

/**
 * struct ts_isa - an instruction set
 * @decode: decode the instruction at @pc into @insn, which arrives with no
 *	effects. It may look at nearby code. Return false if it is unreadable.
 * @skip: pass quickly over instructions that do not concern the frame
 * @data_of: optional, where compilers put data among code. Return the address of
 *	what the instruction at @pc loads from there and set @size, or return 0.
 * @may_be_data: optional. Whether what is at @pc looks more like such data than like code.
 * @guess_mode: with @mode_bits, return those that the code at @addr seems to have
 * @idioms: the places that it has
 * @watched: registers that prologues and epilogues usually work with
 * @call_lengths: the lengths that a call can have, commonest first, then 0
 * @align_shift: log2 of the alignment of instructions
 * @mode_bits: the bits of a pc that choose another encoding
 * @mode_in_status: if not 0, an interrupted pc lacks those, and this bit of the
 *	status register stands for them. A signal frame has that after the pc.
 * @syscall_len: the length of a system call
 * @clone_reach: instructions from clone() to its return, or to its child's code
 * @record: an &enum ts_record
 * @call_pushes: a call pushes its return address. %TS_REG_LR is then no real
 *	register, but where a return puts the address that it pops.
 * @cold_sections: compilers move the unlikely parts of functions far away
 * @pushes_arguments: they push a call's arguments before it, and pop them after
 */
struct ts_isa {
	bool (*decode)(struct ts_code *code, unsigned long pc, struct ts_insn *insn);
	void (*skip)(const struct ts_abi *abi, struct ts_stretch *stretch);
	unsigned long (*data_of)(struct ts_code *code, unsigned long pc, unsigned int *size);
	bool (*may_be_data)(struct ts_code *code, unsigned long pc);
	unsigned int (*guess_mode)(struct ts_code *code, unsigned long addr);
	const struct ts_idiom *idioms;
	u64 watched;
	u8 call_lengths[11];
	u8 align_shift;
	u8 mode_bits;
	u8 mode_in_status;
	u8 syscall_len;
	u8 clone_reach;
	u8 record;
	bool call_pushes;
	bool cold_sections;
	bool pushes_arguments;
};

/**
 * struct ts_sigframe - a kind of signal frame. Offsets are in bytes.
 * @slots: the slot of each register, or NULL if they are in order
 * @pointer: if not 0, the offset from the stack pointer at the trampoline of a
 *	pointer, which the next two offsets start from in its place
 * @regs: the offset of the slots
 * @pc: the offset of the interrupted pc
 * @slot_size: the size of a slot, and of the pc
 * @nr_regs: how many registers it has
 * @vdso_start: where its trampoline starts, from the vDSO's first
 * @vdso_size: the size of that, or 0 if the vDSO has none
 */
struct ts_sigframe {
	const u8 *slots;
	u16 pointer;
	u16 regs;
	u16 pc;
	u8 slot_size;
	u8 nr_regs;
	u8 vdso_start;
	u8 vdso_size;
};

/**
 * struct ts_abi - a calling convention
 * @isa: its instruction set
 * @sigframes: its kinds of signal frame
 * @dwarf: the register for each of DWARF's numbers, or NULL if the numbers are ours
 * @preserved: registers that survive a call, the stack pointer among them
 * @nr_sigframes: entries in @sigframes
 * @nr_dwarf: how many of DWARF's numbers stand for general registers
 * @extras: registers besides the frame pointer that a few functions base their
 *	frame on or keep their return address in, and which rules therefore recover
 * @eh_data: a scratch register that only an exception unwinder saves
 * @word: bytes in a register saved on the stack
 * @align: alignment of the stack pointer at a call
 * @link_slot: with a back chain, the offset of the return address from the CFA
 * @link_carrier: and the register through which a prologue stores it there
 * @entry_reg: if not 0, a register in which an indirect call leaves its target
 * @variant: for the architecture's own use
 * @args_on_stack: nearly every call pushes arguments, and a callee may pop some
 */
struct ts_abi {
	const struct ts_isa *isa;
	const struct ts_sigframe *sigframes;
	const u8 *dwarf;
	u64 preserved;
	u8 nr_sigframes;
	u8 nr_dwarf;
	u8 extras[TS_NR_EXTRAS];
	u8 eh_data;
	u8 word;
	u8 align;
	u8 link_slot;
	u8 link_carrier;
	u8 entry_reg;
	u8 variant;
	bool args_on_stack;
};

/**
 * ts_elf_abi() - find the ABI of an ELF file in this machine's byte order
 * @near: any ABI of this machine, which tells what the CPU's encodings are
 * @machine: e_machine
 * @wide: it is of the 64-bit class
 * @flags: e_flags
 *
 * Return: the ABI, or NULL if the file's code cannot run here.
 */
const struct ts_abi *ts_elf_abi(const struct ts_abi *near, unsigned int machine, bool wide,
				u32 flags);

/* Those of the kernel's own instruction set, which are called directly. */
bool ts_arch_decode(struct ts_code *code, unsigned long pc, struct ts_insn *insn);
void ts_arch_skip(const struct ts_abi *abi, struct ts_stretch *stretch);

static __always_inline bool ts_decode(struct ts_code *code, unsigned long pc,
				      struct ts_insn *insn)
{
	memset(insn, 0, offsetof(struct ts_insn, ops));
	if (likely(code->isa->decode == ts_arch_decode))
		return ts_arch_decode(code, pc, insn);
	return code->isa->decode(code, pc, insn);
}

static __always_inline void ts_skip(const struct ts_code *code, struct ts_stretch *stretch)
{
	if (likely(code->isa->skip == ts_arch_skip))
		ts_arch_skip(code->abi, stretch);
	else
		code->isa->skip(code->abi, stretch);
}

/*
 * Return: the first instruction from @pc on that has to be decoded, or @end or just
 * beyond it. It also stops once it has passed as many as the budget has units.
 */
static __always_inline unsigned long ts_skip_to(struct ts_code *code, unsigned long pc,
						unsigned long end, struct ts_stretch *stretch)
{
	unsigned long room;
	const u8 *first;

	do {
		first = ts_code_at(code, pc, TS_CODE_SPAN);
		if (!first)
			break;
		/* Up to where an instruction could reach beyond the lines just read. */
		room = TS_CODE_LINE - (pc + TS_CODE_SPAN - 1) % TS_CODE_LINE;
		stretch->at = first;
		stretch->end = first + min(room, end - pc);
		ts_skip(code, stretch);
		if (room >= end - pc || stretch->at < stretch->end)
			return pc + (stretch->at - first);
		pc += stretch->at - first;
	} while (pc - end > TS_CODE_SPAN && code->budget > (int)stretch->count);
	return pc;
}

/* Whether the frame pointer, where code keeps one, points at a frame record. */
static inline bool ts_has_records(const struct ts_isa *isa)
{
	return isa->record != TS_RECORD_NONE && isa->record != TS_RECORD_BACK_CHAIN;
}

/* Whether compilers link no frames by default, so that nothing but rules carries a chain on. */
static inline bool ts_needs_rules(const struct ts_isa *isa)
{
	return isa->record == TS_RECORD_NONE || isa->record == TS_RECORD_BELOW;
}

static inline bool ts_has_back_chain(const struct ts_isa *isa)
{
	return isa->record == TS_RECORD_BACK_CHAIN;
}

/* The bytes that a call takes from the stack pointer. */
static inline int ts_call_bytes(const struct ts_abi *abi)
{
	return abi->isa->call_pushes ? abi->word : 0;
}

#endif /* _TRUESTACK_ISA_H */
