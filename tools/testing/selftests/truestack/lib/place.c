// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <ftw.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "place.h"

#define DISK "/var/tmp"

static bool disk_is_ext(void)
{
	struct statfs disk;

	return !statfs(DISK, &disk) && disk.f_type == EXT4_SUPER_MAGIC;
}

static bool mount_here(const char *type, const char *options)
{
	if (unshare(CLONE_NEWNS))
		err(1, "unshare");
	/* This fails in an initramfs or a chroot, whose root is no mount point. */
	mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL);
	if (!mount(type, "here", type, 0, options))
		return true;
	if (errno != ENODEV)
		err(1, "mount of %s", type);
	return false;
}

bool place_enter(struct place *place, enum file_system kind)
{
	if (kind == EXT && !disk_is_ext())
		return false;
	snprintf(place->top, sizeof(place->top), "%s/truestack.XXXXXX",
		 disk_is_ext() ? DISK : "/tmp");
	place->source = kind == OVERLAYFS ? "../lower" : ".";
	if (!mkdtemp(place->top) || chdir(place->top) || mkdir("here", 0700) ||
	    mkdir("lower", 0700) || mkdir("upper", 0700) || mkdir("work", 0700))
		err(1, "%s", place->top);

	if ((kind == TMPFS && !mount_here("tmpfs", NULL)) ||
	    (kind == OVERLAYFS &&
	     !mount_here("overlay", "lowerdir=lower,upperdir=upper,workdir=work"))) {
		place_remove(place);
		return false;
	}
	if (chdir("here"))
		err(1, "%s", place->top);
	return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

void place_remove(const struct place *place)
{
	/* After a failed assertion the harness can call this in the process that has entered. */
	if (!chdir(place->top))
		umount2("here", MNT_DETACH);
	if (chdir("/") || nftw(place->top, remove_entry, 8, FTW_DEPTH | FTW_PHYS))
		err(1, "%s", place->top);
}
