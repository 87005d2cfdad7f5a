// SPDX-License-Identifier: GPL-2.0
/*
 * Making a process from arbitrary bytes.
 */
#include "input.h"
#include "lib/tables.h"
#include "lib/tally.h"

#define CODE		0x400000UL
#define STACK		0x70000000UL
#define CALL_REACH	256
#define LINKED_FRAMES	24

static const struct ts_abi *choose_abi(unsigned int choice)
{
	enum { MIPS_N32 = 0x20, MIPS_MICRO = 0x02000000, MIPS_R6 = 0x90000000 };
	static const u16 machines[] = { EM_X86_64, EM_AARCH64, EM_MIPS, EM_PPC64, EM_PPC };
	const struct ts_abi *abi = NULL;
	unsigned int i;

	if (choice & BIT(1))
		abi = target_abi(EM_386, ELFCLASS32, 0) ?: target_abi(EM_ARM, ELFCLASS32, 0);
	for (i = choice; !abi; i++)
		abi = target_abi(machines[i % ARRAY_SIZE(machines)],
				 choice & BIT(0) ? ELFCLASS32 + i % 2 : ELFCLASS64,
				 (choice & BIT(2) ? MIPS_N32 : 0) |
				 (choice & BIT(3) ? MIPS_R6 : 0) |
				 (choice >= 0xf0 ? MIPS_MICRO : 0));
	return abi;
}

static unsigned long next_return_address(const struct input *input, unsigned long from)
{
	unsigned long pc = from;
	struct ts_insn insn;

	while (pc - from < CALL_REACH && space_decode(&input->space, pc, &insn)) {
		pc += insn.len;
		if (insn.flow == TS_FLOW_CALL)
			break;
	}
	return pc;
}

static unsigned long make_word(const struct input *input, struct input_word word,
			       unsigned int kind)
{
	const struct ts_isa *isa = input->space.abi->isa;
	unsigned int size = input->space.abi->word;
	u64 n = get_unaligned_le16(word.bytes);
	unsigned long in_code = input->code + n % input->code_size;

	/* The odd address is the exception, where the architecture has one at all, but for Thumb. */
	if (isa->align_shift && word.kind < 0xe0)
		in_code = round_down(in_code, 4) | (isa->mode_in_status && !(input->header.abi & BIT(4)));

	switch (kind) {
	case ZERO:
		return 0;
	case SMALL:
		return n;
	case WILD:
		return next_random(&n) >> (64 - 8 * size);
	case NEAR_THE_TOP:
		return ~n >> (64 - 8 * size);
	case IN_CODE:
		return in_code;
	case IN_STACK:
	case IN_STACK_TOO:
		return STACK + n % (2 * INPUT_STACK_WORDS) * size;
	default:
		return next_return_address(input, in_code);
	}
}

static unsigned long any_word(const struct input *input, struct input_word word)
{
	return make_word(input, word, word.kind % (NR_OTHER_KINDS + 3));
}

/* The stack is the header's words over and over. */
static void make_stack(struct input *input)
{
	unsigned int size = input->space.abi->word, i;
	u8 *stack = space_map(&input->space, STACK, SPACE_PAGE, REGION_DATA);

	for (i = 0; i < INPUT_STACK_WORDS; i++) {
		unsigned long word = any_word(input, input->header.stack[i]);

		space_copy(stack + i * size, &word, size);
	}
	for (i *= size; i < SPACE_PAGE; i += size)
		memcpy(stack + i, stack + i - INPUT_STACK_WORDS * size, size);
}

static unsigned int code_kind(const struct input *input)
{
	return input->header.signatures / 2 % NR_INPUT_CODE_KINDS;
}

/* Return: where @rule keeps the return address of a frame at @sp, or NULL if not on the stack. */
static u8 *return_slot(const struct input *input, const struct ts_rule *rule, unsigned long sp)
{
	unsigned long slot = sp + rule->sp.offset + rule->ra.offset;

	if (rule->kind != TS_RULE_FRAME || rule->sp.base != TS_REG_SP || rule->sp.loaded ||
	    rule->ra.base != TS_BASE_CFA || slot - STACK >= SPACE_PAGE)
		return NULL;
	return space_at(&input->space, slot, input->space.abi->word);
}

/*
 * Few stacks lead anywhere by chance. Make this one a chain of those calls that have rules.
 * Return: its length.
 */
static unsigned int link_frames(struct input *input)
{
	unsigned long sp = input->regs[TS_REG_SP], ra;
	u8 *slot = NULL, *next;
	unsigned int nr = 0, i;
	struct ts_rule rule;

	for (i = 0; i < LINKED_FRAMES; i++) {
		ra = make_word(input, input->header.stack[i], NR_OTHER_KINDS);
		space_scan(&input->space, ra, false, &rule);
		next = return_slot(input, &rule, sp);
		if (!next)
			continue;
		if (slot)
			space_copy(slot, &ra, input->space.abi->word);
		else
			input->pc = ra;
		slot = next;
		sp += rule.sp.offset;
		nr++;
	}
	return nr;
}

/* Give the code its table, and the stack its chain of calls, if they are to have them. */
void input_prepare_walk(struct input *input)
{
	struct region *code = &input->space.regions[0];
	unsigned int shape = input->header.subject / NR_INPUT_SUBJECTS % 4;
	unsigned int linked = shape ? link_frames(input) : 0;

	/* What lies beyond those frames often takes the whole budget, and then less can be checked. */
	if (linked && shape > 1)
		input->header.depth = linked;
	code->patched = code_kind(input) == INPUT_PATCHED;
	if (code->patched || code_kind(input) == INPUT_TABLE)
		code->table = table_build(code->bytes, code->size, code->start, input->space.abi,
					  ts_needs_rules(input->space.abi->isa) &&
					  input->header.depth % 2 ? TS_SKETCH : TS_THOROUGH);
}

void input_free(struct input *input)
{
	table_free((struct ts_table *)input->space.regions[0].table);
	space_free(&input->space);
}

/* Return: false if there is too little data. Otherwise the input must be freed. */
bool input_parse(struct input *input, const u8 *data, size_t size)
{
	const struct input_header *header = &input->header;
	unsigned int reg;

	if (size <= sizeof(*header))
		return false;
	*input = (struct input){ .code_size = min(size - sizeof(*header), INPUT_MAX_CODE) };
	memcpy(&input->header, data, sizeof(*header));
	input->space.abi = choose_abi(header->abi);
	input->code = header->flags & INPUT_CODE_AT_END ?
		      round_down(CODE - input->code_size, 4) : CODE;
	memcpy(space_map(&input->space, input->code, input->code_size,
			 code_kind(input) == INPUT_GENERATED ? REGION_GENERATED : REGION_CODE),
	       data + sizeof(*header), input->code_size);
	make_stack(input);

	for (reg = 0; reg < TS_NR_REGS; reg++)
		input->regs[reg] = any_word(input, header->regs[reg]);
	if (!(header->flags & INPUT_WILD_SP))
		input->regs[TS_REG_SP] = STACK;
	input->pc = header->flags & INPUT_WILD_PC ? any_word(input, header->pc) :
						    make_word(input, header->pc, IN_CODE);
	input->valid = GENMASK_ULL(TS_NR_REGS - 1, 0);
	if (header->flags & INPUT_SOME_REGISTERS)
		input->valid &= get_unaligned_le64(header->valid);
	return true;
}
