// SPDX-License-Identifier: GPL-2.0
/*
 * From the current task's mappings to the walker's regions: what may be read,
 * and what the code there is.
 *
 * No lock is taken, since the sample may have interrupted its holder. The tree
 * of mappings is read under RCU. A mapping and its file need not outlast that,
 * so they are read as memory that could hold anything, and count only if the
 * tree still has them afterwards. The inode is then good until RCU's end.
 */
#include <linux/blkdev.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "kernel/kernel.h"

/* No file system's clock is coarser. */
#define SETTLING_SECONDS	2
/* Reading this much code takes about as long as checking the rules of one chain. */
#define SMALL_PROGRAM		SZ_64K

#define peek(to, from)	__get_kernel_nofault(&(to), (void *)&(from), unsigned long, fault)

static bool take_snapshot(struct vm_area_struct *vma, struct ts_snapshot *seen)
{
	peek(seen->flags, vma->vm_flags);
	peek(seen->start, vma->vm_start);
	peek(seen->end, vma->vm_end);
	peek(seen->pgoff, vma->vm_pgoff);
	peek(seen->anon_vma, vma->anon_vma);
	peek(seen->file, vma->vm_file);
	seen->mapping = NULL;
	if (seen->file && seen->flags & VM_EXEC)
		peek(seen->mapping, seen->file->f_mapping);
	return true;
fault:
	return false;
}

static noinline_for_stack struct vm_area_struct *look_up(unsigned long addr, unsigned long *start,
							 unsigned long *size)
{
	return ts_find_vma(addr, start, size);
}

/* Whether @vma was in the tree, and had that file, all the while that it was read. */
static __always_inline bool has_held(struct ts_context *context, struct vm_area_struct *vma)
{
	struct ts_snapshot *seen = &context->seen, *later = &context->later;

	/* The snapshots must lie on the two sides of the second look. */
	smp_rmb();
	if (look_up(seen->start, &later->start, &later->end) != vma)
		return false;
	/* As above. */
	smp_rmb();
	return take_snapshot(vma, later) && later->file == seen->file &&
	       later->mapping == seen->mapping && later->pgoff == seen->pgoff;
}

/* Return: the inode behind a mapping that has held, if its pages are in the page cache. */
static struct inode *file_of(const struct ts_snapshot *seen, const struct ts_region *region)
{
	struct inode *inode = seen->mapping->host;

	if (seen->start != region->start || seen->end - seen->start != region->size)
		return NULL;
	return !(seen->flags & VM_HUGETLB) && S_ISREG(inode->i_mode) && !IS_DAX(inode) ?
	       inode : NULL;
}

/*
 * Whether any change to the file from now on will show in its change time.
 *
 * A writer that has the file open can go on changing it through a mapping. A new
 * one must first make a clean page dirty, which a file system on a disk records,
 * and tmpfs does not. And the clock must have moved since the last change.
 */
static bool is_settled(struct inode *inode, time64_t changed)
{
	return inode->i_sb->s_type->fs_flags & FS_REQUIRES_DEV && ts_medium_is_known(inode->i_sb) &&
	       atomic_read(&inode->i_writecount) <= 0 &&
	       changed + SETTLING_SECONDS < ts_real_seconds();
}

static bool is_own_program(const struct ts_snapshot *seen, struct inode *inode)
{
	return seen->file == rcu_access_pointer(current->mm->exe_file) &&
	       atomic_read(&inode->i_writecount) < 0;
}

/* Images with fixed times take turns on one loop device, so the medium counts too. */
static u64 name_of(const struct ts_walk *walk, struct inode *inode, const struct ts_snapshot *seen)
{
	const struct super_block *sb = inode->i_sb;
	u64 medium = sb->s_bdev ? ts_medium(sb) : 0;
	u64 name = ts_mix(inode->i_ino, (u64)inode->i_generation << 32 | sb->s_dev);

	name = ts_mix(name ^ medium, (unsigned long)walk->abi);
	return ts_mix(name ^ seen->pgoff, seen->end - seen->start);
}

/*
 * A process's own program cannot change while it runs, though it may have since
 * another ran it. So it is sealed for this process. A small one is read whole,
 * once, and sealed by its content for all.
 */
static void seal_own_program(struct ts_walk *walk, u64 name, u64 version, struct ts_region *region)
{
	u64 key = ts_mix(version, walk->process), digest = key;

	if (region->size <= SMALL_PROGRAM && !ts_find_plain(walk->rules, key, &digest)) {
		if (!ts_digest_region(walk, region, &digest))
			digest = key;
		ts_keep_plain(walk->rules, key, digest);
	}
	region->seal = ts_mix(name, digest) - region->start;
	if (digest != key)
		region->flags |= TS_REGION_COMMON;
}

static void name_file(struct ts_walk *walk, struct inode *inode, const struct ts_snapshot *seen,
		      struct ts_region *region)
{
	struct timespec64 changed = ts_inode_ctime(inode);
	u64 name = name_of(walk, inode, seen);
	u64 version = ts_mix(name ^ changed.tv_sec, changed.tv_nsec);

	region->id = name - seen->start;
	/* Keys are sums, so a huge mapping could be made to cover another's. */
	if (region->size > SZ_2G)
		return;
	if (is_settled(inode, changed.tv_sec)) {
		region->seal = version - seen->start;
		region->flags |= TS_REGION_COMMON;
	} else if (is_own_program(seen, inode)) {
		seal_own_program(walk, name, version, region);
	}
}

static void describe_code(struct ts_walk *walk, bool held, struct ts_region *region)
{
	const struct ts_snapshot *seen = &ts_context_of(walk)->seen;
	struct inode *inode = held ? file_of(seen, region) : NULL;

	region->flags |= TS_REGION_CODE;
	if (!seen->file || seen->flags & (VM_WRITE | VM_SHARED))
		region->flags |= TS_REGION_GENERATED;
	region->id = walk->process;
	if (!inode)
		return;
	region->source = seen->mapping;
	region->offset = seen->pgoff;
	/* Without an anon_vma it has no private copy of any page. */
	if (!seen->anon_vma) {
		region->flags |= TS_REGION_PAGE_CACHE;
		name_file(walk, inode, seen, region);
	}
}

/* The find() of user walks. */
void ts_find_mapping(struct ts_walk *walk, unsigned long addr, struct ts_region *region)
{
	struct ts_context *context = ts_context_of(walk);
	struct ts_snapshot *seen = &context->seen;
	/* A stack on a tagged heap has tagged addresses. */
	unsigned long plain = untagged_addr(addr);
	struct vm_area_struct *vma;
	unsigned int count = 0;
	bool counted;

	if (!walk->peek_mask || plain >= TASK_SIZE_MAX) {
		*region = (struct ts_region){ addr, 1 };
		return;
	}
	if (!ts_mappings_hold_still()) {
		ts_find_page(walk, plain, region);
	} else {
		counted = ts_mappings_begin(&count);
		vma = look_up(plain, &region->start, &region->size);
		if (vma && take_snapshot(vma, seen) &&
		    seen->flags & (VM_READ | VM_WRITE | VM_EXEC) &&
		    !(seen->flags & (VM_IO | VM_PFNMAP | VM_MIXEDMAP))) {
			region->flags = TS_REGION_MEMORY;
			if (seen->flags & VM_EXEC && plain == addr)
				describe_code(walk, seen->mapping &&
					      ((counted && !ts_mappings_changed(count)) ||
					       has_held(context, vma)), region);
		}
	}
	region->start += addr - plain;
}
