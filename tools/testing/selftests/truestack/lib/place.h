/* SPDX-License-Identifier: GPL-2.0 */
/* A temporary working directory on some kind of file system. */
#ifndef SELFTESTS_TRUESTACK_PLACE_H
#define SELFTESTS_TRUESTACK_PLACE_H

#include <stdbool.h>

/* EXT is whichever of ext2, ext3 and ext4 holds /var/tmp. */
enum file_system { EXT, TMPFS, OVERLAYFS };

/**
 * struct place - the directory
 * @top: holds all of it
 * @source: where to make a file so that it appears in the working directory. Under overlayfs this
 *	is the lower layer, as in a container, and the first write moves the file to the upper one.
 */
struct place {
	char top[32];
	const char *source;
};

/* Return false if the machine lacks that file system. The mounts are this process's own. */
bool place_enter(struct place *place, enum file_system kind);

void place_remove(const struct place *place);

#endif
