// SPDX-License-Identifier: GPL-2.0
/*
 * No walk reads a device that the process has mapped, wherever pointers to it lie. Only our walks
 * are tried: the stock one reads wherever the frame pointer points.
 */
#include "lib/blobs.h"
#include "lib/forge.h"
#include "lib/jit.h"
#include "lib/latch.h"
#include "lib/shot.h"
#include "test.h"

/* The device replaces one page of the area for generated code. */
#define DEVICE_PAGE	(JIT_START + 2 * STRIDE)
#define DEAD_END	(JIT_START + 1024)
#define SPARE_CODE	(JIT_START + 2048)

static struct forged_stack stack;

/* An address in the middle of the latch */
static char *device;

FIXTURE(mapped) {};

FIXTURE_VARIANT(mapped) {
	int protection, flags;
};

FIXTURE_VARIANT_ADD(mapped, as_by_a_driver) { PROT_READ | PROT_WRITE, MAP_SHARED };
FIXTURE_VARIANT_ADD(mapped, executable) { PROT_READ | PROT_EXEC, MAP_SHARED };
FIXTURE_VARIANT_ADD(mapped, as_a_library) { PROT_READ | PROT_EXEC, MAP_PRIVATE };

#define map_device() \
	(device = latch_map(DEVICE_PAGE, variant->protection, variant->flags) + LATCH_BYTES / 2)

/* Return the blob's site. */
static unsigned long install(char *at, const struct blob *blob)
{
	jit_write(at - JIT_START, blob->code, blob->size);
	return (unsigned long)at + blob->site;
}

FIXTURE_SETUP(mapped)
{
	REQUIRE(!geteuid() && latch_take(), "root, and a virtio entropy device with no driver");
	jit_map();
	map_device();
	install(DEAD_END, &dead_end);
	forge_prepare();
	shot_action = run_forged;
}

FIXTURE_TEARDOWN_PARENT(mapped)
{
	latch_give_back();
}

static bool walk_spares_device(void)
{
	long long walks = counter("user_walks");

	latch_set();
	t_shoot();
	return latch_is_set() && shot.ip == forged.pc && counter("user_walks") > walks;
}

static bool spared_from(unsigned long pc, const void *sp, const void *fp)
{
	forged.pc = pc;
	forged.sp = (unsigned long)sp;
	forged.fp = (unsigned long)fp;
	return walk_spares_device();
}

static void fill_stack(const void *value)
{
	forge_call(&stack, (unsigned long)value, (unsigned long)value);
}

/* The other tests mean something only if this passes. */
TEST_F(mapped, any_read_shows)
{
	fill_stack(NULL);
	EXPECT_TRUE(walk_spares_device());
	for (int offset = -LATCH_BYTES / 2; offset < LATCH_BYTES / 2; offset += 584) {
		latch_set();
		sink += *(volatile unsigned long *)(device + offset);
		EXPECT_FALSE(latch_is_set());
	}
}

TEST_F(mapped, on_a_stack_that_is_searched)
{
	fill_stack(device);
	forged.link = 0;
	EXPECT_TRUE(spared_from((unsigned long)DEAD_END, &stack, NULL));
}

TEST_F(mapped, as_return_address)
{
	fill_stack(device);
	EXPECT_TRUE(walk_spares_device());
	EXPECT_TRUE(spared_from((unsigned long)t_record_return, &stack, &stack));
}

/* A stack below the device, so that a record there would be an outer one. */
static void *low_stack(const void *filler)
{
	struct forged_stack *low = (void *)(JIT_START + STRIDE);

	forge_call(low, (unsigned long)t_record_return, (unsigned long)filler);
	return low;
}

TEST_F(mapped, as_frame_pointer)
{
	EXPECT_TRUE(spared_from((unsigned long)t_record_return, low_stack(device), device));
	EXPECT_TRUE(spared_from((unsigned long)DEAD_END, low_stack(device), device));
}

TEST_F(mapped, as_saved_frame_pointer)
{
	SAVED_REGISTER *record = low_stack(t_record_return);

	record[0] = (unsigned long)device;
	EXPECT_TRUE(spared_from((unsigned long)t_record_return, record, record));
}

TEST_F(mapped, as_stack_pointer)
{
	fill_stack(t_record_return);
	EXPECT_TRUE(spared_from((unsigned long)t_load, device, NULL));
	EXPECT_TRUE(spared_from((unsigned long)t_record_return, device, device));
	EXPECT_TRUE(spared_from((unsigned long)DEAD_END, device, NULL));
}

/* A word, a search and a signal frame each start in memory, and run on into the device. */
TEST_F(mapped, above_the_stack)
{
	struct forged_stack *top = (void *)(DEVICE_PAGE - sizeof(*top));

	forge_call(top, 0, 0);
	EXPECT_TRUE(spared_from((unsigned long)t_load, DEVICE_PAGE - 2, NULL));
	EXPECT_TRUE(spared_from((unsigned long)DEAD_END, DEVICE_PAGE - 64, NULL));
	forge_call(top, signal_trampoline, signal_trampoline);
	EXPECT_TRUE(spared_from((unsigned long)t_load, DEVICE_PAGE - 64, NULL));
}

/* The scans forward and backward each leave their page. */
TEST_F(mapped, next_to_code)
{
	size_t load_size = t_load_done - t_load;

	fill_stack(NULL);
	jit_write(DEVICE_PAGE - load_size - JIT_START, t_load, load_size);
	EXPECT_TRUE(spared_from((unsigned long)DEVICE_PAGE - load_size, &stack, NULL));
	EXPECT_TRUE(spared_from(install(DEVICE_PAGE + getpagesize(), &dead_end), &stack, NULL));
}

/* The site is the pc, then a return address, then a candidate in a search of the stack. */
static bool transfers_spare_device(unsigned long site)
{
	bool spared;

	fill_stack((void *)site);
	spared = spared_from(site, &stack, NULL);
	spared &= spared_from((unsigned long)t_load, &stack, NULL);
	return spared_from((unsigned long)DEAD_END, &stack, NULL) && spared;
}

TEST_F(mapped, as_target_of_a_call)
{
	EXPECT_TRUE(transfers_spare_device(install(device - STRIDE, &direct_transfers)));
}

#if HAS_SLOTS
TEST_F(mapped, as_slot_of_a_call)
{
	EXPECT_TRUE(transfers_spare_device(install(device - STRIDE, &slot_transfers)));
}

TEST_F(mapped, as_target_in_a_slot)
{
	*(char **)(SPARE_CODE + STRIDE) = device;
	EXPECT_TRUE(transfers_spare_device(install(SPARE_CODE, &slot_transfers)));
}
#endif

/* What a walk has learned of a page does not hold for the next mapping there. */
TEST_F(mapped, in_place_of_code_and_stack)
{
	jit_map();
	fill_stack((void *)install(device - compact_narrow.site, &compact_narrow));
	EXPECT_TRUE(walk_spares_device());
	EXPECT_TRUE(spared_from((unsigned long)t_load, device, NULL));
	map_device();
	EXPECT_TRUE(spared_from((unsigned long)t_load, device, NULL));
	EXPECT_TRUE(spared_from((unsigned long)t_load, &stack, NULL));
}

TEST_HARNESS_MAIN
