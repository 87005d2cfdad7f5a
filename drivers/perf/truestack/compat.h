/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between kernels. compat.mk defines TS_HAVE_name
 * for each name that it finds in the kernel's headers.
 */
#ifndef _TRUESTACK_COMPAT_H
#define _TRUESTACK_COMPAT_H

#ifdef TS_HAVE_get_unaligned
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

/* The uprobe whose handlers are running. Without it the scanner sees a trap. */
#ifdef TS_HAVE_auprobe
#define ts_running_uprobe(utask)	((utask)->auprobe)
#else
#define ts_running_uprobe(...)		((struct arch_uprobe *)NULL)
#endif

#ifdef TS_HAVE_hrtimer_setup
#define ts_hrtimer_setup		hrtimer_setup
#else
#define ts_hrtimer_setup(timer, fn, clock, mode) \
	({ hrtimer_init(timer, clock, mode); (timer)->function = (fn); })
#endif

#if defined(TS_HAVE_ftrace_regs_set_instruction_pointer) && \
	defined(CONFIG_HAVE_DYNAMIC_FTRACE_WITH_ARGS)
#define TS_FTRACE_REGS			0
#define ts_ftrace_redirect(fregs, to)	ftrace_regs_set_instruction_pointer(fregs, to)
#define ts_ftrace_argument(fregs, n)	((void *)ftrace_regs_get_argument(fregs, n))
#else
#define TS_FTRACE_REGS			FTRACE_OPS_FL_SAVE_REGS
#define ts_ftrace_redirect(fregs, to)	instruction_pointer_set(ftrace_get_regs(fregs), to)
#define ts_ftrace_argument(fregs, n) \
	((void *)regs_get_kernel_argument(ftrace_get_regs(fregs), n))
#endif

#ifndef TS_HAVE_ftrace_get_regs
#define ftrace_regs			pt_regs
#define ftrace_get_regs(fregs)		(fregs)
#endif

/* Without this flag, an older ftrace skips a handler that has interrupted another. */
#ifdef TS_HAVE_FTRACE_OPS_FL_RECURSION_SAFE
#define TS_FTRACE_NESTS			FTRACE_OPS_FL_RECURSION_SAFE
#else
#define TS_FTRACE_NESTS			0
#endif

/* Whether BPF's helpers take the chain of the sample that their program runs for. */
#ifdef TS_HAVE_sample_flags
#define TS_BPF_REUSES_CHAINS
#endif

/* Older kernels add a sample's size up only as they write it. */
#ifdef TS_HAVE_dyn_size
#define ts_sample_grows(data, bytes)	((data)->dyn_size += (bytes))
#else
#define ts_sample_grows(data, bytes)	((void)(data), (void)(bytes))
#endif

#ifndef TS_HAVE_interrupt_context_level
#define interrupt_context_level()	(in_nmi() ? 3 : in_irq() ? 2 : !!in_serving_softirq())
#endif

#ifndef TS_HAVE_vmalloc_huge
#define vmalloc_huge			__vmalloc
#endif

#ifndef TS_HAVE_ptep_get_lockless
#define ptep_get_lockless		ptep_get
#endif

#ifndef __get_kernel_nofault
#define __get_kernel_nofault(to, from, type, fault)			\
	unsafe_op_wrap(copy_from_kernel_nofault(to, from, sizeof(type)), fault)
#endif

/* Only the module meets such kernels, and its architectures have no high memory. */
#ifndef TS_HAVE_kmap_local_pfn
#include <linux/highmem.h>
#define kmap_local_page(page)		page_address(page)
#define kmap_local_pfn(pfn)		page_address(pfn_to_page(pfn))
#define kunmap_local(bytes)		((void)(bytes))
#endif

/* Before folios, the page cache held the head of a compound page. */
#ifndef TS_HAVE_folio_nr_pages
#include <linux/mm.h>

struct folio {
	u8 before[offsetof(struct page, mapping)];
	struct address_space *mapping;
	pgoff_t index;
};

static_assert(offsetof(struct folio, index) == offsetof(struct page, index));

#define folio_page(folio, n)		((struct page *)(folio) + (n))
#define folio_nr_pages(folio)		compound_nr(folio_page(folio, 0))
#define folio_test_uptodate(folio)	PageUptodate(folio_page(folio, 0))
#endif

/*
 * What tells the media that have been in one device apart. Without it, images
 * with fixed times could not be: those are mounted by loop, or read-only.
 */
#ifdef TS_HAVE_diskseq
#define ts_medium(sb)			((sb)->s_bdev->bd_disk->diskseq)
#define ts_medium_is_known(sb)		((void)(sb), true)
#else
#define ts_medium(sb)			((void)(sb), 0)
#define ts_medium_is_known(sb)		(MAJOR((sb)->s_dev) != LOOP_MAJOR && !sb_rdonly(sb))
#endif

#ifdef TS_HAVE_inode_get_ctime
#define ts_inode_ctime(inode)		inode_get_ctime(inode)
#else
#define ts_inode_ctime(inode)		((inode)->i_ctime)
#endif

/*
 * Whether the tree of mappings can be read now. Older kernels kill a node before
 * they replace it, so a reader that has interrupted the writer would spin for ever.
 */
#ifdef TS_HAVE_maple_status
#define ts_mappings_hold_still()	true
#else
#define ts_mappings_hold_still()	(!rwsem_is_locked(&current->mm->mmap_lock))
#endif

/*
 * ts_find_vma(addr, start, size): under RCU, the current task's mapping at
 * @addr or NULL, and the range of that mapping or gap.
 */
#ifdef TS_HAVE_mm_mt
#define ts_find_vma(addr, start, size) ({				\
	unsigned long __addr = (addr);					\
	MA_STATE(__mas, &current->mm->mm_mt, __addr, __addr);		\
	struct vm_area_struct *__vma = mas_walk(&__mas);		\
									\
	*(start) = __mas.index;						\
	*(size) = __mas.last - __mas.index + 1;				\
	__vma;								\
})
#else
#include <linux/mm.h>

/*
 * Another CPU may be changing the red-black tree, whose nodes are not kept for
 * RCU. So each is read as memory that could hold anything, and a search may miss.
 */
static inline struct vm_area_struct *ts_find_vma(unsigned long addr, unsigned long *start,
						 unsigned long *size)
{
	struct rb_node *node = READ_ONCE(current->mm->mm_rb.rb_node);
	unsigned long low = 0, high = TASK_SIZE_MAX, from, to;
	struct vm_area_struct *vma, *found = NULL;
	struct mm_struct *mm;
	unsigned int left;

	for (left = BITS_PER_LONG; node && left && !found; left--) {
		vma = rb_entry(node, struct vm_area_struct, vm_rb);
		if (!virt_addr_valid(vma))
			break;
		__get_kernel_nofault(&mm, &vma->vm_mm, unsigned long, out);
		__get_kernel_nofault(&from, &vma->vm_start, unsigned long, out);
		__get_kernel_nofault(&to, &vma->vm_end, unsigned long, out);
		if (mm != current->mm)
			break;
		if (addr < from) {
			high = from;
			__get_kernel_nofault(&node, &vma->vm_rb.rb_left, unsigned long, out);
		} else if (addr >= to) {
			low = to;
			__get_kernel_nofault(&node, &vma->vm_rb.rb_right, unsigned long, out);
		} else {
			low = from;
			high = to;
			found = vma;
		}
	}
out:
	*start = low;
	*size = high - low;
	return found;
}
#endif

/* A count of changes to the mappings, which spares a second look at them. */
#if defined(TS_HAVE_mm_lock_seqcount_begin) && defined(CONFIG_PER_VMA_LOCK)
#define ts_mappings_begin(seq) \
	(!((*(seq) = raw_read_seqcount(&current->mm->mm_lock_seq)) & 1))
#define ts_mappings_changed(seq)	read_seqcount_retry(&current->mm->mm_lock_seq, seq)
#else
#define ts_mappings_begin(seq)		((void)(seq), false)
#define ts_mappings_changed(seq)	((void)(seq), true)
#endif

#ifndef TS_HAVE_ptrauth_strip_kernel_insn_pac
#define ptrauth_strip_kernel_insn_pac	ptrauth_strip_insn_pac
#endif

/* powerpc: an interrupt's frame once had one layout under both ABIs. */
#ifndef TS_HAVE_validate_sp_size
#define validate_sp_size		validate_sp
#define STACK_INT_FRAME_REGS		STACK_FRAME_OVERHEAD
#define STACK_INT_FRAME_MARKER_LONGS	STACK_FRAME_MARKER
#define STACK_USER_INT_FRAME_SIZE	STACK_FRAME_WITH_PT_REGS
#endif

/* arm64: returns an errno unless the object is on a stack that the walk has not left. */
#ifdef TS_HAVE_unwind_find_stack
#define ts_consume_stack(state, addr, size) ({				\
	unsigned long __addr = (addr), __size = (size);			\
	struct unwind_state *__state = (state);				\
	struct stack_info *__info;					\
									\
	__info = unwind_find_stack(__state, __addr, __size);		\
	if (__info)							\
		unwind_consume_stack(__state, __info, __addr, __size);	\
	__info ? 0 : -EINVAL;						\
})
#else
#define ts_consume_stack		unwind_consume_stack
#endif

#endif /* _TRUESTACK_COMPAT_H */
