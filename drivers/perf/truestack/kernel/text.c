// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a process's code and stack, with no fault and no waiting.
 *
 * A file's code comes from the page cache. So it does not matter whether this
 * process has mapped the page, as a forked child has not, and what a shared rule
 * rests on cannot be a private copy.
 */
#include <linux/highmem.h>
#include <linux/pagemap.h>
#include <linux/uprobes.h>

#include "kernel/kernel.h"

#define LINE_WORDS	(TS_CODE_LINE / sizeof(long))

/* Page faults are disabled, so a page that is not mapped now fails the read. */
static bool copy_mapped_line(unsigned long addr, unsigned long *line)
{
	const unsigned long __user *from = (const unsigned long __user *)addr;
	unsigned int i;

	if (!user_read_access_begin(from, TS_CODE_LINE))
		return false;
#pragma GCC unroll 8
	for (i = 0; i < LINE_WORDS; i++)
		unsafe_get_user(line[i], from + i, fault);
	user_read_access_end();
	return true;
fault:
	user_read_access_end();
	return false;
}

static __always_inline bool holds(struct folio *folio, const struct address_space *mapping,
				  pgoff_t index)
{
	return READ_ONCE(folio->mapping) == mapping && folio_test_uptodate(folio) &&
	       index - READ_ONCE(folio->index) < folio_nr_pages(folio);
}

/* Make @context->page the page at @index of @mapping. Return: false if there is none to read. */
static noinline_for_stack bool find_page(struct ts_context *context, struct address_space *mapping,
					 pgoff_t index)
{
	struct folio *folio = context->folio;
	XA_STATE(xas, &mapping->i_pages, index);

	context->folio = NULL;
	if (!folio || !holds(folio, mapping, index)) {
		folio = xas_load(&xas);
		if (!folio || xa_is_value(folio) || xa_is_internal(folio) ||
		    !holds(folio, mapping, index))
			return false;
	}
	context->page = folio_page(folio, index & (folio_nr_pages(folio) - 1));
	if (PageHWPoison(context->page))
		return false;
	context->folio = folio;
	context->page_of = mapping;
	context->page_index = index;
	return true;
}

static bool copy_line(const void *from, void *line)
{
	unsigned int i;

#pragma GCC unroll 8
	for (i = 0; i < TS_CODE_LINE; i += sizeof(long))
		__get_kernel_nofault(line + i, (void *)from + i, unsigned long, fault);
	return true;
fault:
	return false;
}

static bool digest_page(const void *from, void *digest)
{
	const u64 *word, secret = ts_secret[0];
	u64 a, b, sum = *(u64 *)digest;
	unsigned int i;

	for (word = from; word < (const u64 *)(from + PAGE_SIZE); word += 32) {
#pragma GCC unroll 16
		for (i = 0; i < 32; i += 2) {
			__get_kernel_nofault(&a, (void *)&word[i], u64, fault);
			__get_kernel_nofault(&b, (void *)&word[i + 1], u64, fault);
			sum = ts_fold(a ^ secret, b ^ sum);
		}
	}
	*(u64 *)digest = sum;
	return true;
fault:
	return false;
}

/*
 * We hold no reference, since dropping the last one is not safe in an NMI. The
 * folio may be freed and reused meanwhile, but it leaves its mapping first.
 */
static __always_inline bool read_cached(struct ts_walk *walk, const struct ts_region *region,
					unsigned long addr,
					bool (*read)(const void *from, void *to), void *to)
{
	pgoff_t index = region->offset + (addr - region->start) / PAGE_SIZE;
	struct ts_context *context = ts_context_of(walk);
	void *bytes;
	bool done;

	if ((!context->folio || context->page_index != index ||
	     context->page_of != region->source) &&
	    !find_page(context, region->source, index))
		return false;
	bytes = kmap_local_page(context->page);
	done = read(bytes + offset_in_page(addr), to);
	kunmap_local(bytes);
	/* The read comes before the check. */
	smp_rmb();
	return done && holds(context->folio, region->source, index);
}

static bool copy_cached_line(struct ts_walk *walk, const struct ts_region *region,
			     unsigned long addr, void *line)
{
	return read_cached(walk, region, addr, copy_line, line);
}

/* Return: false unless all of a %TS_REGION_PAGE_CACHE is in memory, and affordable. */
bool ts_digest_region(struct ts_walk *walk, const struct ts_region *region, u64 *digest)
{
	unsigned long offset;

	walk->budget -= region->size / TS_CODE_LINE;
	*digest = ts_secret[1];
	for (offset = 0; offset < region->size; offset += PAGE_SIZE)
		if (walk->budget < 0 ||
		    !read_cached(walk, region, region->start + offset, digest_page, digest))
			return false;
	return true;
}

#ifdef CONFIG_UPROBES
/* Any tracer's breakpoints are in a private copy. Show the file, if it differs in nothing else. */
static void hide_breakpoints(struct ts_walk *walk, const struct ts_region *region,
			     unsigned long addr, u8 *line)
{
	const uprobe_opcode_t *mine = (const uprobe_opcode_t *)line;
	const uprobe_opcode_t *file = (void *)ts_context_of(walk)->file_line;
	unsigned int i;

	if (!copy_cached_line(walk, region, addr, ts_context_of(walk)->file_line) ||
	    !memcmp(mine, file, TS_CODE_LINE))
		return;
	for (i = 0; i < TS_CODE_LINE / sizeof(*mine); i++)
		if (mine[i] != file[i] && mine[i] != (uprobe_opcode_t)UPROBE_SWBP_INSN)
			return;
	memcpy(line, file, TS_CODE_LINE);
}
#else
static void hide_breakpoints(struct ts_walk *walk, const struct ts_region *region,
			     unsigned long addr, u8 *line)
{
}
#endif

/* The read_code() of user walks. */
bool ts_read_user_code(struct ts_walk *walk, const struct ts_region *region,
		       unsigned long addr, u8 *line)
{
	if (region->flags & TS_REGION_PAGE_CACHE)
		return copy_cached_line(walk, region, addr, line);
	/* The mapping has a private copy of some page, but perhaps not of this one. */
	if (!copy_mapped_line(addr, (unsigned long *)line) &&
	    !ts_read_idle_page(addr, line, TS_CODE_LINE))
		return region->source && ts_page_is_untouched(addr) &&
		       copy_cached_line(walk, region, addr, line);
	if (region->source)
		hide_breakpoints(walk, region, addr, line);
	return true;
}

static bool copy_mapped_word(unsigned long addr, unsigned int size, void *word)
{
	const void __user *from = (const void __user *)addr;

	if (!user_read_access_begin(from, size))
		return false;
	if (size == sizeof(u32))
		unsafe_get_user(*(u32 *)word, (const u32 __user *)from, fault);
	else
		unsafe_get_user(*(u64 *)word, (const u64 __user *)from, fault);
	user_read_access_end();
	return true;
fault:
	user_read_access_end();
	return false;
}

/* Their read_word(). After one fault, the rest of an idle page is read without another. */
bool ts_read_user_word(struct ts_walk *walk, unsigned long addr, unsigned int size, u64 *word)
{
	struct ts_context *context = ts_context_of(walk);
	union { u32 narrow; u64 wide; } value;

	if (unlikely((addr & PAGE_MASK) == context->idle_page ||
		     !copy_mapped_word(addr, size, &value))) {
		if (!ts_read_idle_page(addr, &value, size))
			return false;
		walk->budget -= (addr & PAGE_MASK) == context->idle_page ? TS_COST_DECODE :
									   TS_COST_FAULT;
		context->idle_page = addr & PAGE_MASK;
	}
	*word = size == sizeof(u32) ? value.narrow : value.wide;
	return true;
}
