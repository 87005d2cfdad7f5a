// SPDX-License-Identifier: GPL-2.0
#define _FILE_OFFSET_BITS 64
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/pci_regs.h>
#include <linux/virtio_config.h>
#include <linux/virtio_ids.h>
#include <linux/virtio_pci.h>
#include <linux/virtio_ring.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "knobs.h"
#include "latch.h"
#include "mappings.h"

#define DEVICES		"/sys/bus/pci/devices/"
#define TRANSPORT	"/sys/bus/pci/drivers/virtio-pci/"
#define VIRTIO_VENDOR	0x1af4
#define RING_ALIGN	64
#define ISR_QUEUE	1

/* The device's PCI address, in memory that the parent of a test sees too. */
static char *slot;

static int memory;
static uint64_t latch_address;
static volatile uint8_t *latch;
static volatile uint16_t *doorbell;
static struct vring ring;

static __attribute__((constructor)) void share_slot(void)
{
	slot = mmap(NULL, NAME_MAX, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (slot == MAP_FAILED)
		err(1, "mmap");
}

static const char *attribute(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), DEVICES "%s/%s", slot, name);
	return path;
}

static bool is_free_entropy_device(void)
{
	return knob_read("%s", attribute("vendor")) == VIRTIO_VENDOR &&
	       knob_read("%s", attribute("subsystem_device")) == VIRTIO_ID_RNG &&
	       glob(attribute("virtio*/driver"), 0, NULL, &(glob_t) {}) == GLOB_NOMATCH;
}

static bool find_device(void)
{
	glob_t devices = {};
	bool found = false;

	glob(DEVICES "*", 0, NULL, &devices);
	for (size_t i = 0; !found && i < devices.gl_pathc; i++) {
		snprintf(slot, NAME_MAX, "%s", devices.gl_pathv[i] + sizeof(DEVICES) - 1);
		found = is_free_entropy_device();
	}
	globfree(&devices);
	return found;
}

static uint64_t bar_address(unsigned int bar)
{
	FILE *file = fopen(attribute("resource"), "r");
	uint64_t start;

	for (unsigned int i = 0; i <= bar; i++)
		if (!file || fscanf(file, "%" SCNx64 " %*s %*s", &start) != 1)
			err(1, "%s", attribute("resource"));
	fclose(file);
	return start;
}

/* Return the physical address of one of the device's groups of registers. */
static uint64_t find_registers(const uint8_t *config, unsigned int type)
{
	for (unsigned int at = config[PCI_CAPABILITY_LIST]; at;
	     at = config[at + PCI_CAP_LIST_NEXT]) {
		const struct virtio_pci_cap *cap = (const void *)(config + at);

		if (cap->cap_vndr == PCI_CAP_ID_VNDR && cap->cfg_type == type)
			return bar_address(cap->bar) + le32toh(cap->offset);
	}
	errx(1, "the device has no registers of type %u", type);
}

/* Through /dev/mem, since nothing in sysfs can be mapped for execution. */
static void *map_registers(uint64_t address, void *page, int protection, int flags)
{
	size_t offset = address % getpagesize();

	page = mmap(page, getpagesize(), protection, flags, memory, address - offset);
	if (page == MAP_FAILED)
		err(1, "mmap of the device");
	return page + offset;
}

static void *map_for_driver(uint64_t address)
{
	return map_registers(address, NULL, PROT_READ | PROT_WRITE, MAP_SHARED);
}

static uint64_t physical(const void *address)
{
	return (page_state(address) & PAGEMAP_FRAME) * getpagesize() +
	       (unsigned long)address % getpagesize();
}

static void set_address(volatile uint32_t *low_and_high, const void *address)
{
	low_and_high[0] = htole32(physical(address));
	low_and_high[1] = htole32(physical(address) >> 32);
}

/* One queue of one request, for one byte. It is the first, so its doorbell is too. */
static void start_queue(volatile struct virtio_pci_common_cfg *common)
{
	char *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	vring_init(&ring, 1, page, RING_ALIGN);
	ring.desc[0] = (struct vring_desc) {
		.addr = htole64(physical(page + vring_size(1, RING_ALIGN))),
		.len = htole32(1),
		.flags = htole16(VRING_DESC_F_WRITE),
	};

	common->device_status = 0;
	common->device_status = VIRTIO_CONFIG_S_ACKNOWLEDGE | VIRTIO_CONFIG_S_DRIVER;
	common->guest_feature_select = htole32(VIRTIO_F_VERSION_1 / 32);
	common->guest_feature = htole32(1 << VIRTIO_F_VERSION_1 % 32);
	common->device_status |= VIRTIO_CONFIG_S_FEATURES_OK;
	common->queue_select = 0;
	common->queue_size = htole16(1);
	set_address(&common->queue_desc_lo, ring.desc);
	set_address(&common->queue_avail_lo, ring.avail);
	set_address(&common->queue_used_lo, ring.used);
	common->queue_enable = htole16(1);
	common->device_status |= VIRTIO_CONFIG_S_DRIVER_OK;
}

bool latch_take(void)
{
	uint16_t command =
		htole16(PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE);
	uint8_t config[PCI_CFG_SPACE_SIZE] __attribute__((aligned(4)));
	int fd;

	memory = open("/dev/mem", O_RDWR | O_SYNC);
	if (memory < 0 || !find_device())
		return false;
	knob_write(TRANSPORT "unbind", "%s", slot);
	fd = open(attribute("config"), O_RDWR);
	if (read(fd, config, sizeof(config)) != sizeof(config) ||
	    pwrite(fd, &command, sizeof(command), PCI_COMMAND) != sizeof(command))
		err(1, "%s", attribute("config"));
	close(fd);

	latch_address = find_registers(config, VIRTIO_PCI_CAP_ISR_CFG);
	latch = map_for_driver(latch_address);
	doorbell = map_for_driver(find_registers(config, VIRTIO_PCI_CAP_NOTIFY_CFG));
	start_queue(map_for_driver(find_registers(config, VIRTIO_PCI_CAP_COMMON_CFG)));
	return true;
}

/* The kernel's driver resets the device. */
void latch_give_back(void)
{
	knob_write(TRANSPORT "bind", "%s", slot);
}

char *latch_map(void *page, int protection, int flags)
{
	return map_registers(latch_address, page, protection, flags | MAP_FIXED);
}

void latch_set(void)
{
	uint16_t requests = htole16(le16toh(ring.avail->idx) + 1);

	ring.avail->idx = requests;
	__sync_synchronize();
	*doorbell = 0;
	while (*(volatile uint16_t *)&ring.used->idx != requests)
		usleep(100);
}

bool latch_is_set(void)
{
	return *latch & ISR_QUEUE;
}
