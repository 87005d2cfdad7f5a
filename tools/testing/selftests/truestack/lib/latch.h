/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A device register that shows whether anything has read it: the interrupt status of a virtio
 * entropy device that has no driver. A request sets it, and a read clears it. In QEMU, which gives
 * a guest the device with "-device virtio-rng-pci", each of LATCH_BYTES addresses is that register.
 */
#ifndef SELFTESTS_TRUESTACK_LATCH_H
#define SELFTESTS_TRUESTACK_LATCH_H

#include <stdbool.h>

#define LATCH_BYTES 4096

/* Find the device and take it from the kernel. Return false if there is none. */
bool latch_take(void);

/* Any process may do this. */
void latch_give_back(void);

/* Map the register's page over @page, as mmap() would. Return the register's first address. */
char *latch_map(void *page, int protection, int flags);

void latch_set(void);

/* This reads it, and so clears it. */
bool latch_is_set(void);

#endif
