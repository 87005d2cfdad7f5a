// SPDX-License-Identifier: GPL-2.0
/*
 * What the current task's page tables say about an address.
 */
#include <linux/highmem.h>
#include <linux/mm.h>

#include "kernel/kernel.h"

/* For a huge page, @pte has only its flags. */
struct leaf {
	pte_t pte;
	unsigned long pfn;
};

static struct leaf walk_tables(unsigned long addr)
{
	pgd_t *pgdp = pgd_offset(current->mm, addr), pgd = READ_ONCE(*pgdp);
	const struct leaf none = { __pte(0) };
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;
	pmd_t pmd;
	pte_t pte;

	if (pgd_none(pgd))
		return none;
	p4dp = p4d_offset_lockless(pgdp, pgd, addr);
	p4d = READ_ONCE(*p4dp);
	if (!p4d_present(p4d))
		return none;
	pudp = pud_offset_lockless(p4dp, p4d, addr);
	pud = READ_ONCE(*pudp);
	if (!pud_present(pud) || pud_leaf(pud))
		return none;
	pmd = READ_ONCE(*pmd_offset_lockless(pudp, pud, addr));
	if (!pmd_present(pmd))
		return none;
	if (pmd_leaf(pmd))
		return (struct leaf){ __pte(pmd_val(pmd)), pmd_pfn(pmd) + pte_index(addr) };
	/* ptep_get_lockless() can wait for a writer, and that may be what we have interrupted. */
	pte = READ_ONCE(*pte_offset_kernel(&pmd, addr));
	return (struct leaf){ pte, pte_pfn(pte) };
}

/* With interrupts off no table is freed. */
static struct leaf leaf_of(unsigned long addr)
{
	unsigned long flags;
	struct leaf leaf;

	local_irq_save(flags);
	leaf = walk_tables(addr);
	local_irq_restore(flags);
	return leaf;
}

static bool is_memory(struct leaf leaf)
{
	return pte_present(leaf.pte) && !pte_special(leaf.pte) && pfn_valid(leaf.pfn);
}

/* Whether there is no page at @addr: neither in memory, nor swapped out, nor on the move. */
bool ts_page_is_untouched(unsigned long addr)
{
	return pte_none(leaf_of(addr).pte);
}

/**
 * ts_read_idle_page() - read what is mapped, but faults to show that it is used
 * @addr: where, in a %TS_REGION_MEMORY
 * @to: the result
 * @len: how much, within the page
 *
 * Such are the pages that NUMA balancing watches and, where the CPU does not
 * mark pages as accessed, all those of a forked child.
 *
 * Return: false if there is no such page, or it has gone meanwhile.
 */
bool ts_read_idle_page(unsigned long addr, void *to, unsigned int len)
{
	unsigned long plain = untagged_addr(addr);
	struct leaf leaf = leaf_of(plain);
	void *bytes;
	bool done;

	if (!is_memory(leaf) || ts_dcache_aliases() || PageHWPoison(pfn_to_page(leaf.pfn)))
		return false;
	bytes = kmap_local_pfn(leaf.pfn);
	done = !copy_from_kernel_nofault(to, bytes + offset_in_page(plain), len);
	kunmap_local(bytes);
	/* The read comes before the check. */
	smp_rmb();
	return done && pte_same(leaf.pte, leaf_of(plain).pte);
}
