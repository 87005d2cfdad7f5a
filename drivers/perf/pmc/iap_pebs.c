// SPDX-License-Identifier: GPL-2.0
/*
 * The IAP and IAF classes: precise samples, by Intel's adaptive PEBS.
 *
 * When a precise counter overflows, the processor writes a record of the instruction,
 * sets the counter to zero, and interrupts. So the core can serve it like any other,
 * and the buffer holds one record for each counter at most.
 */
#include <linux/bitfield.h>
#include <linux/percpu.h>

#include <asm/cpu_entry_area.h>

#include "iap.h"

#define CAPABILITY_FORMAT	GENMASK_ULL(11, 8)
#define CAPABILITY_ADAPTIVE	BIT_ULL(14)
#define CAPABILITY_TIMING	BIT_ULL(17)
#define FIRST_FORMAT		4
#define LAST_FORMAT		6

#define RETIRE_LATENCY		GENMASK_ULL(47, 32)
#define INSTRUCTION_LATENCY	GENMASK_ULL(15, 0)
#define CACHE_LATENCY		GENMASK_ULL(47, 32)

#define MAX_RECORDS		16

/* Every record has the same groups, so that no event's start changes another's records. */
#define GROUPS			(PEBS_DATACFG_MEMINFO | PEBS_DATACFG_GP)

struct record {
	u64 format, eventing_ip, counters, tsc;
	u64 address, source, latency, transaction;
	u64 flags, ip, ax, cx, dx, bx, sp, bp, si, di, r8, r9, r10, r11, r12, r13, r14, r15;
};

/*
 * The debug store area, and then the buffer. Linux keeps a page for the area that stays
 * mapped under page table isolation, and the area takes only an eighth of it.
 */
struct store {
	u64 branch_trace[4];
	struct record *base, *next, *limit, *threshold;
	u64 restart_values[56];
	struct record records[MAX_RECORDS];
};

static_assert(sizeof(struct store) <= sizeof(struct debug_store));

/* What IA32_PEBS_ENABLE holds. No NMI changes it. */
DEFINE_PER_CPU(u64, iap_precise_counters);

/* The registers of the sample that is being taken */
static DEFINE_PER_CPU(struct pt_regs, sample_regs);

#define for_each_record(record, store) \
	for (struct record *record = (store)->records; record < READ_ONCE((store)->next); record++)

static struct store *this_store(void)
{
	return (struct store *)&get_cpu_entry_area(smp_processor_id())->cpu_debug_store;
}

/* Offer precise events, if the processor has the records that we know. */
void __init iap_pebs_probe(struct iap_pmu *pmu)
{
	const struct iap_pebs *pebs = pmu->model->pebs;
	u64 capabilities, format;

	if (!IS_ENABLED(CONFIG_CPU_SUP_INTEL) || !pebs || !boot_cpu_has(X86_FEATURE_PEBS) ||
	    !boot_cpu_has(X86_FEATURE_DTES64) || !boot_cpu_has(X86_FEATURE_PDCM))
		return;
	capabilities = x86_read_msr(MSR_IA32_PERF_CAPABILITIES);
	format = FIELD_GET(CAPABILITY_FORMAT, capabilities);
	if (!(capabilities & CAPABILITY_ADAPTIVE) || format < FIRST_FORMAT || format > LAST_FORMAT)
		return;

	pmu->pmc.max_precise = pebs->exact ? 3 : 2;
	pmu->pmc.events[PMC_MAX_TABLES - 1] = pebs->events;
	pmu->timed_records = capabilities & CAPABILITY_TIMING;
	pmu->exact_shape = pmu->pmc.shape;
	pmu->exact_shape.min_period = pebs->exact_period;
}

/* The counters are halted, here and below. */
void iap_pebs_reset(void)
{
	struct store *store = this_store();

	this_cpu_write(iap_precise_counters, 0);
	x86_write_msr(MSR_IA32_PEBS_ENABLE, 0);

	memset(store, 0, offsetof(struct store, records));
	store->base = store->records;
	store->next = store->records;
	store->limit = store->records + MAX_RECORDS;
	store->threshold = store->records + 1;
	x86_write_msr(MSR_IA32_DS_AREA, (unsigned long)store);
	x86_write_msr(MSR_PEBS_DATA_CFG, GROUPS);
}

/* A record whose interrupt is still on its way must not go to the counter's next event. */
void iap_pebs_switch(unsigned int counter, bool on)
{
	u64 counters = (this_cpu_read(iap_precise_counters) & ~BIT_ULL(counter)) |
		(u64)on << counter;
	struct store *store = this_store();

	this_cpu_write(iap_precise_counters, counters);
	x86_write_msr(MSR_IA32_PEBS_ENABLE, counters);
	for_each_record(record, store)
		record->counters &= ~BIT_ULL(counter);
}

/* The counters that have records. */
u64 iap_pebs_overflowed(void)
{
	struct store *store = this_store();
	u64 counters = 0;

	for_each_record(record, store)
		counters |= record->counters;
	return counters & this_cpu_read(iap_precise_counters);
}

void iap_pebs_served(void)
{
	struct store *store = this_store();

	store->next = store->records;
}

static void add_memory(const struct iap_pmu *pmu, enum iap_access access,
		       const struct record *record, u64 sample_type, struct perf_sample_data *data)
{
	const struct iap_memory *memory = pmu->model->pebs->memory;
	bool two = memory && memory->two_latencies;
	u64 latency = two ? FIELD_GET(CACHE_LATENCY, record->latency) : record->latency;

	if (sample_type & PERF_SAMPLE_WEIGHT_STRUCT) {
		data->weight.var1_dw = latency;
		data->weight.var2_w = two ? FIELD_GET(INSTRUCTION_LATENCY, record->latency) : 0;
		data->weight.var3_w = pmu->timed_records ?
				      FIELD_GET(RETIRE_LATENCY, record->format) : 0;
	} else {
		data->weight.full = latency;
	}
	data->addr = record->address;
	data->data_src.val = iap_data_source(memory, access, record->source);
	data->sample_flags |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_TYPE;
}

/* With :p alone, the address is that of the next instruction, as the other registers are. */
static struct pt_regs *regs_of(const struct record *record, bool exact)
{
	struct pt_regs *regs = this_cpu_ptr(&sample_regs);
	u64 ip = exact ? record->eventing_ip : record->ip;
	bool in_kernel = (s64)ip < 0;

	*regs = (struct pt_regs){
		.ip = ip,
		.flags = exact ? record->flags | PERF_EFLAGS_EXACT : record->flags,
		.cs = in_kernel ? __KERNEL_CS : __USER_CS,
		.ss = in_kernel ? __KERNEL_DS : __USER_DS,
		.orig_ax = -1,
		.ax = record->ax, .cx = record->cx, .dx = record->dx, .bx = record->bx,
		.sp = record->sp, .bp = record->bp, .si = record->si, .di = record->di,
		.r8 = record->r8, .r9 = record->r9, .r10 = record->r10, .r11 = record->r11,
		.r12 = record->r12, .r13 = record->r13, .r14 = record->r14, .r15 = record->r15,
	};
	return regs;
}

static const struct record *record_of(unsigned int counter)
{
	struct store *store = this_store();

	for_each_record(record, store)
		if (record->counters & BIT_ULL(counter))
			return record;
	return NULL;
}

/* The stack has moved on since the record, so the call chain starts from the interrupt. */
struct pt_regs *iap_pebs_sample(struct perf_event *event, struct perf_sample_data *data,
				struct pt_regs *interrupted)
{
	const struct pmc_cpu *cpu = pmc_this_cpu(event->pmu);
	const struct record *record = record_of(event->hw.idx);
	struct pt_regs *regs;

	if (!record)
		return NULL;
	regs = regs_of(record, event->attr.precise_ip > 1);
	if (event->attr.exclude_kernel && !user_mode(regs))
		return NULL;

	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		pmc_save_callchain(data, event, interrupted);
	add_memory(to_iap_pmu(cpu->pmu), cpu->option[event->hw.idx]->extra, record,
		   event->attr.sample_type, data);
	return regs;
}
