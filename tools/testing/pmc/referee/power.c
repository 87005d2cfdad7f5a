// SPDX-License-Identifier: GPL-2.0
/*
 * The POWER class against Linux's own constraint checks and register values:
 * for its tables, for every event that perf lists, and for random codes and groups.
 */
#include "referee.h"

#define MAX_HWEVENTS			8
#define MAX_EVENT_ALTERNATIVES		8
#define PERF_EVENT_CONFIG_EBB_SHIFT	63
#define PPMU_HAS_ATTR_CONFIG1		1
#define PPMU_ONLY_COUNT_RUN		2
#define PPMU_LIMITED_PMC_REQD		4

struct mmcr_regs {
	unsigned long mmcr0, mmcr1, mmcr2, mmcr3, mmcra;
};

struct cpu_hw_events {
	u64 alternatives[MAX_HWEVENTS][MAX_EVENT_ALTERNATIVES];
	unsigned long amasks[MAX_HWEVENTS][MAX_EVENT_ALTERNATIVES];
	unsigned long avalues[MAX_HWEVENTS][MAX_EVENT_ALTERNATIVES];
};

static struct power_pmu {
	int n_counter;
	unsigned long add_fields, test_adder, group_constraint_mask, group_constraint_val;
	int (*get_constraint)(u64 code, unsigned long *mask, unsigned long *value, u64 config1);
	int (*get_alternatives)(u64 code, unsigned int flags, u64 alt[]);
	int (*limited_pmc_event)(u64 code);

	int generic[PERF_COUNT_HW_MAX], errata[32], nr_twins;
	u64 cache[C(MAX)][C(OP_MAX)][C(RESULT_MAX)];
	unsigned int twins[16][2];
} stock, *ppmu = &stock;

#define EVENT(name, code)		name = code,
#define PMU_FORMAT_ATTR(name, bits)	#name " " bits

#define COPY(field, table)	memcpy(pmu->field, table, sizeof(table))
#define TAKE(_generic, _cache, _twins) \
	(COPY(generic, _generic), COPY(cache, _cache), COPY(twins, _twins), \
	 pmu->nr_twins = ARRAY_SIZE(_twins))
#define TAKE_POWER8	TAKE(power8_generic_events, power8_cache_events, event_alternatives)
#define TAKE_POWER9	(TAKE(power9_generic_events, power9_cache_events, power9_event_alternatives), \
			 pvr == P9_DD21 ? COPY(errata, p9_dd21_bl_ev) : \
			 pvr == P9_DD22 ? COPY(errata, p9_dd22_bl_ev) : NULL)
#define TAKE_POWER10	(pvr == P10 ? \
	TAKE(power10_generic_events, power10_cache_events, power10_event_alternatives) : \
	TAKE(power10_generic_events_dd1, power10_cache_events_dd1, power10_event_alternatives))

#include "stock_power.inc"

static const u32 processors[] = { P8, P9, P9_DD21, P9_DD22, P10_DD1, P10 };
static const u64 *perf_codes;
static size_t nr_perf_codes;

static int alternatives(u64 code, u64 alt[])
{
	return isa207_get_alternatives(code, alt, stock.nr_twins,
				       rig_for_task ? PPMU_ONLY_COUNT_RUN : 0, stock.twins);
}

static void boot_both(u32 pvr)
{
	CHECK_EQ(boot(pvr), 0);
	stock = (struct power_pmu){
		.n_counter = 6, .add_fields = ISA207_ADD_FIELDS, .test_adder = ISA207_TEST_ADDER,
		.group_constraint_mask = hw.generation > 8 ? CNST_CACHE_PMC4_MASK : 0,
		.group_constraint_val = hw.generation > 8 ? CNST_CACHE_PMC4_VAL : 0,
		.get_constraint = isa207_get_constraint,
	};
	(hw.generation == 8 ? stock_power8 : hw.generation == 9 ? stock_power9 : stock_power10)
		(&stock, pvr);
	perf_codes = hw.generation == 8 ? perf_codes8 : hw.generation == 9 ? perf_codes9 : perf_codes10;
	for (nr_perf_codes = 0; perf_codes[nr_perf_codes] != -1;)
		nr_perf_codes++;
	CHECK(nr_perf_codes > 200);
}

static void on_each_processor(void (*check)(void))
{
	for (size_t i = 0; i < ARRAY_SIZE(processors); i++) {
		boot_both(processors[i]);
		check();
	}
}

static bool stock_takes_code(struct perf_event *event)
{
	u64 code = event->attr.config;

	for (int *bad = stock.errata; *bad; bad++)
		if (code == *bad)
			return false;
	return hw.generation == 8 ||
	       (!isa3XX_check_attr_config(event) &&
		(code >> EVENT_SAMPLE_SHIFT & EVENT_SAMPLE_MASK) != (hw.generation == 9 ? 0xc : 0x10));
}

/*
 * The stock code's own search among alternatives mishandles POWER9's rule about
 * PMC4, in both directions. So try each choice here, from event @n on.
 */
static bool stock_takes_some_choice(struct perf_event **events, u64 *codes, int n, int count)
{
	u64 choices[MAX_EVENT_ALTERNATIVES];
	unsigned int flags[MAX_HWEVENTS] = {};
	static struct cpu_hw_events scratch;

	if (n == count)
		return !power_check_constraints(&scratch, codes, flags, count, events);

	for (int i = alternatives(events[n]->attr.config, choices); i--;) {
		codes[n] = choices[i];
		if (stock_takes_some_choice(events, codes, n + 1, count))
			return true;
	}
	return false;
}

static bool stock_takes_group(const struct perf_event_attr *attrs, int count)
{
	struct perf_event events[MAX_HWEVENTS], *pointers[MAX_HWEVENTS];
	u64 codes[MAX_HWEVENTS];

	for (int i = 0; i < count; i++) {
		events[i].attr = attrs[i];
		pointers[i] = &events[i];
		if (!stock_takes_code(&events[i]))
			return false;
	}
	return stock_takes_some_choice(pointers, codes, 0, count);
}

static bool is_alternative(u64 code, u64 of)
{
	u64 codes[MAX_EVENT_ALTERNATIVES];

	for (int n = alternatives(of, codes); n--;)
		if (codes[n] == code)
			return true;
	return false;
}

/* Given our choice of counters, the stock code must compute the registers that we wrote. */
static void check_registers(void)
{
	struct perf_event *events[MAX_HWEVENTS];
	unsigned int counters[MAX_HWEVENTS];
	u64 codes[MAX_HWEVENTS], unused_freeze = 0;
	struct mmcr_regs regs;
	int count = 0;

	for (int pmc = 1; pmc <= 6; pmc++) {
		const struct pmc_option *option = rig_cpu.option[pmc - 1];

		if (!option) {
			unused_freeze |= MMCR2_FCS(pmc) | MMCR2_FCP(pmc) | MMCR2_FCH(pmc);
			continue;
		}
		events[count] = rig_cpu.event[pmc - 1];
		CHECK(is_alternative(option->config, events[count]->attr.config));
		codes[count++] = option->config | pmc << EVENT_PMC_SHIFT;
	}

	isa207_compute_mmcr(codes, count, counters, &regs, events, PPMU_HAS_ATTR_CONFIG1);
	for (int i = 0; i < count; i++)
		CHECK_EQ(events[i]->hw.idx, counters[i]);
	CHECK_EQ(hw.spr[SPRN_MMCR0], regs.mmcr0 | MMCR0_PMXE | MMCR0_FCECE |
				     (hw.generation == 10 ? MMCR0_C56RUN : 0));
	CHECK_EQ(hw.spr[SPRN_MMCR1], regs.mmcr1);
	CHECK_EQ(hw.spr[SPRN_MMCR2], regs.mmcr2 | unused_freeze);
	CHECK_EQ(hw.spr[SPRN_MMCRA], regs.mmcra);
	if (hw.generation == 10)
		CHECK_EQ(hw.spr[SPRN_MMCR3], regs.mmcr3);
}

/* Returns whether both drivers take the group, whose start they are known to take. */
static bool check_group(const struct perf_event_attr *attrs, int count)
{
	struct perf_event *leader = NULL, *event = NULL;

	rig_clear();
	for (int i = 0; i < count; i++) {
		event = rig_open(attrs[i], leader);
		leader = leader ?: event;
	}
	CHECK_EQ(!!event, stock_takes_group(attrs, count));
	if (!event)
		return false;

	for (event = leader; event; event = event->next_sibling)
		CHECK(rig_add(event));
	check_registers();
	return true;
}

static bool check_alone(struct perf_event_attr attr)
{
	tap_context("PVR %#llx, code %#llx", hw.spr[SPRN_PVR], attr.config);
	return check_group(&attr, 1);
}

static void check_portable(struct perf_event_attr attr, u64 code)
{
	const struct pmc_event *row = pmc_find_event(rig_pmu, attr.type, attr.config);

	tap_context("PVR %#llx, type %u, config %#llx", hw.spr[SPRN_PVR], attr.type, attr.config);
	CHECK_EQ(row ? row->code : 0, code == -1 ? 0 : code);
	CHECK(!row || check_alone(RAW(code)));
}

static void check_tables(void)
{
	for (int id = 0; id < PERF_COUNT_HW_MAX; id++)
		check_portable(GENERIC_ATTR(id), stock.generic[id]);
	for (int n = 0; n < NR_CACHE_EVENTS; n++)
		check_portable(CACHE_ATTR(n), CACHE_ENTRY(stock.cache, n));
	for (int *bad = stock.errata; *bad; bad++)
		CHECK(!check_alone(RAW(*bad)));
}

static bool has_term(const char *text)
{
	for (int i = 0; i < PMC_MAX_FORMATS; i++) {
		for (const struct pmc_format *term = rig_pmu->formats[i]; term->name; term++) {
			int low = __ffs64(term->mask), high = low + hweight64(term->mask) - 1;
			char ours[64];

			snprintf(ours, sizeof(ours), high > low ? "%s config%s:%d-%d" : "%s config%s:%d",
				 term->name, term->word ? "1" : "", low, high);
			if (!strcmp(ours, text))
				return true;
		}
	}
	return false;
}

static void check_formats(void)
{
	const char * const *term = hw.generation == 8 ? stock_formats8 :
				   hw.generation == 9 ? stock_formats9 : stock_formats10;

	for (; *term; term++) {
		tap_context("%s", *term);
		CHECK(has_term(*term));
	}
}

static void check_perf_codes(void)
{
	for (size_t i = 0; i < nr_perf_codes; i++)
		check_alone(RAW(perf_codes[i]));
}

/* On bare metal the stock driver clears exclude_hv before it computes registers. */
static void check_random_codes(void)
{
	int taken = 0;

	for (int i = 0; i < 20000; i++) {
		u64 code = rig_random() & rig_random() & GENMASK_ULL(i % 2 ? 59 : 49, 0);
		u64 bits = rig_random();

		hw.bare_metal = bits & 16;
		taken += check_alone(RAW(code, .config1 = rig_random() >> (46 + i % 18),
					 .exclude_user = !!(bits & 1),
					 .exclude_kernel = !!(bits & 2),
					 .exclude_idle = !!(bits & 4),
					 .exclude_hv = bits & 8 && !hw.bare_metal));
	}
	CHECK(taken > 1000);
}

/* Half of them from perf's list, and half with twins. */
static u64 likely_code(void)
{
	u64 pick = rig_random();

	if (pick & 1)
		return perf_codes[(pick >> 8) % nr_perf_codes];
	if (pick & 2)
		return pick & 4 ? 0x1e : 0x02;
	return stock.twins[(pick >> 8) % stock.nr_twins][pick >> 2 & 1];
}

static void check_random_groups(void)
{
	int full = 0;

	for (int i = 0; i < 3000; i++) {
		struct perf_event_attr attrs[7] = {};
		int count = 0;

		rig_for_task = i % 2;
		for (int tries = 0; tries < 12; tries++) {
			attrs[count] = RAW(likely_code());
			tap_context("PVR %#llx, first %d of %llx %llx %llx %llx %llx %llx",
				    hw.spr[SPRN_PVR], count + 1, attrs[0].config, attrs[1].config,
				    attrs[2].config, attrs[3].config, attrs[4].config, attrs[5].config);
			count += check_group(attrs, count + 1);
		}
		full += count == 6;
	}
	CHECK(full > 100);
}

static void tables(void)		{ on_each_processor(check_tables); }
static void formats(void)		{ on_each_processor(check_formats); }
static void events_perf_lists(void)	{ on_each_processor(check_perf_codes); }
static void random_codes(void)		{ on_each_processor(check_random_codes); }
static void random_groups(void)		{ on_each_processor(check_random_groups); }

int main(void)
{
	static const struct tap_test tests[] = {
		TEST(tables), TEST(formats), TEST(events_perf_lists), TEST(random_codes),
		TEST(random_groups),
	};

	return tap_run("power_as_stock", tests, ARRAY_SIZE(tests));
}
