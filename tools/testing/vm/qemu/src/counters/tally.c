// SPDX-License-Identifier: GPL-2.0
/*
 * The number of accesses that the CPUs have made to their counters' registers.
 *
 * It is the first word, little-endian, of the memory backend with the id below.
 * If that is a file which the guest shares, then a program there can read it in
 * the same way on every architecture.
 */
#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "qom/object.h"
#include "sysemu/hostmem.h"
#include "counters/hooks.h"

#define BACKEND_ID "counter-accesses"

static void *find_tally(void)
{
	static uint64_t unwatched;
	Object *backend = object_resolve_path_component(object_get_objects_root(), BACKEND_ID);

	if (!backend)
		return &unwatched;
	return memory_region_get_ram_ptr(host_memory_backend_get_memory(MEMORY_BACKEND(backend)));
}

void counters_tally(void)
{
	static void *tally;

	if (!tally)
		tally = find_tally();
	stq_le_p(tally, ldq_le_p(tally) + 1);
}
