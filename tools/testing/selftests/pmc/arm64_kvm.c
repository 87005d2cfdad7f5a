// SPDX-License-Identifier: GPL-2.0
/* exclude_guest and exclude_host, against a KVM guest that runs the known loop. */
#include <linux/kvm.h>
#include <stddef.h>
#include <sys/mman.h>

#include "counter.h"

#define IN_HOST		(20 * MILLION)
#define IN_GUEST	(40 * MILLION)

#define MEMORY_BYTES	0x10000
#define PSTATE_EL0	0x3c0	/* both with interrupts masked */
#define PSTATE_EL1	0x3c5

#define NOP		0xd503201f
#define DECREMENT	0xf1000400	/* subs x0, x0, #1 */
#define BRANCH_BACK	0x54fff081	/* b.ne to 124 instructions before */
#define STORE		0xf9000020	/* str x0, [x1] */

/* The known loop, x0 times, and then a store to x1, where the guest has no memory. */
static const uint32_t guest_code[] = {
	[0 ... LOOP_INSNS - 3] = NOP, DECREMENT, BRANCH_BACK, STORE
};

FIXTURE(guests) {
	int kvm, vm;
	struct kvm_vcpu_init init;
};

FIXTURE_VARIANT(guests) {
	uint64_t pstate;
};

FIXTURE_VARIANT_ADD(guests, kernel) { PSTATE_EL1 };
FIXTURE_VARIANT_ADD(guests, user) { PSTATE_EL0 };

FIXTURE_SETUP(guests)
{
	struct kvm_userspace_memory_region region = { .memory_size = MEMORY_BYTES };
	void *memory;

	need_counters(_metadata);
	self->kvm = open("/dev/kvm", O_RDWR);
	if (self->kvm < 0)
		SKIP_NOW("no KVM");

	self->vm = ioctl(self->kvm, KVM_CREATE_VM, 0);
	ASSERT_GE(self->vm, 0);
	memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		      0);
	ASSERT_TRUE(memory != MAP_FAILED);
	memcpy(memory, guest_code, sizeof(guest_code));
	region.userspace_addr = (uintptr_t)memory;
	ASSERT_EQ(0, ioctl(self->vm, KVM_SET_USER_MEMORY_REGION, &region));
	ASSERT_EQ(0, ioctl(self->vm, KVM_ARM_PREFERRED_TARGET, &self->init));
}

FIXTURE_TEARDOWN(guests) {}

#define SET_REGISTER(vcpu, name, value)							\
	must(!ioctl(vcpu, KVM_SET_ONE_REG, &(struct kvm_one_reg){			\
		KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE |			\
		KVM_REG_ARM_CORE_REG(regs.name), (uintptr_t)&(uint64_t){ value } }), #name)

static int new_vcpu(int vm, struct kvm_vcpu_init *init, uint64_t pstate)
{
	int vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);

	must(vcpu >= 0 && !ioctl(vcpu, KVM_ARM_VCPU_INIT, init), "making a virtual CPU");
	SET_REGISTER(vcpu, pc, 0);
	SET_REGISTER(vcpu, pstate, pstate);
	SET_REGISTER(vcpu, regs[0], IN_GUEST / LOOP_INSNS);
	SET_REGISTER(vcpu, regs[1], MEMORY_BYTES);
	return vcpu;
}

/* Counting only the guest's mode leaves out most of what KVM itself does. */
static int count_in(uint64_t pstate, bool exclude_host, bool exclude_guest, int leader)
{
	struct perf_event_attr attr = instructions();

	attr.exclude_kernel = pstate == PSTATE_EL0;
	attr.exclude_host = exclude_host;
	attr.exclude_guest = exclude_guest;
	return leader < 0 ? open_self(attr) : open_member(attr, leader);
}

TEST_F(guests, filters_part_host_from_guest)
{
	int vcpu = new_vcpu(self->vm, &self->init, variant->pstate);
	int both = count_in(variant->pstate, false, false, -1);
	int host = count_in(variant->pstate, false, true, both);
	int guest = count_in(variant->pstate, true, false, both);

	ASSERT_GE(both, 0);
	ASSERT_GE(host, 0);
	ASSERT_GE(guest, 0);
	enable(both);
	ASSERT_EQ(0, ioctl(vcpu, KVM_RUN, 0));
	spin(IN_HOST);
	disable(both);

	EXPECT_WITHIN(IN_GUEST, count_of(guest), 0.1);
	EXPECT_GE(count_of(host), IN_HOST);
	EXPECT_LT(count_of(host), IN_HOST + IN_GUEST / 4);
	EXPECT_WITHIN(count_of(both), count_of(host) + count_of(guest), 0.1);
}

TEST_F(guests, pmu_is_offered_only_if_it_can_be_had)
{
	bool offered = ioctl(self->kvm, KVM_CHECK_EXTENSION, KVM_CAP_ARM_PMU_V3) > 0;
	int vcpu = ioctl(self->vm, KVM_CREATE_VCPU, 0);

	self->init.features[0] |= 1 << KVM_ARM_VCPU_PMU_V3;
	EXPECT_EQ(offered ? 0 : EINVAL, ioctl(vcpu, KVM_ARM_VCPU_INIT, &self->init) ? errno : 0);
}

TEST_HARNESS_MAIN
