// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's own code and its modules', as files of a process that has no memory.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/random.h>
#include <asm/sections.h>

#include "kernel/kernel.h"

struct ts_process ts_kernel = { .lock = __MUTEX_INITIALIZER(ts_kernel.lock) };

/* Show the instructions that kprobes have replaced by breakpoints. */
static void hide_kprobes(unsigned long addr, kprobe_opcode_t *code, unsigned int len)
{
#ifdef CONFIG_KPROBES
	const struct kprobe *probe;
	unsigned int i;

	preempt_disable();
	for (i = 0; i < len / sizeof(*code); i++) {
		probe = ts_may_be_kprobe(code[i]) ? get_kprobe((kprobe_opcode_t *)addr + i) : NULL;
		if (probe && !kprobe_ftrace((struct kprobe *)probe))
			memcpy(&code[i], &probe->opcode, sizeof(*code));
	}
	preempt_enable();
#endif
}

bool ts_read_kernel_code(unsigned long addr, void *to, unsigned int len)
{
	if (copy_from_kernel_nofault(to, (void *)addr, len))
		return false;
	hide_kprobes(addr, to, len);
	return true;
}

static void add_code(unsigned long start, unsigned long size)
{
	struct ts_mapping mapping = {
		start, start + size, -start, ts_file_map_kernel(start, size, ts_arch_native_abi()),
		TS_REGION_CODE
	};
	bool added;

	if (!mapping.file)
		return;
	mutex_lock(&ts_kernel.lock);
	added = ts_map_set(&ts_kernel, &mapping, true);
	mutex_unlock(&ts_kernel.lock);
	if (!added)
		ts_file_retire(mapping.file);
	ts_file_unmap(mapping.file);
}

/* If the map has no room to change, the file stays in it, and is only retired. */
static void remove_code(unsigned long start, unsigned long size)
{
	const struct ts_mapping range = { start, start + size };
	const struct ts_map *map;
	unsigned int i;

	mutex_lock(&ts_kernel.lock);
	map = rcu_dereference_protected(ts_kernel.map, true);
	i = ts_map_search(map, start);
	if (i < map->nr && map->mappings[i].start == start &&
	    !test_bit(TS_FILE_GONE, &map->mappings[i].file->flags)) {
		ts_file_retire(map->mappings[i].file);
		ts_map_set(&ts_kernel, &range, false);
	}
	mutex_unlock(&ts_kernel.lock);
}

static int at_module(struct notifier_block *block, unsigned long state, void *data)
{
#ifdef CONFIG_MODULES
	const struct module *module = data;

	if (state == MODULE_STATE_LIVE && ts_module_text_size(module))
		add_code(ts_module_text(module), ts_module_text_size(module));
	else if (state == MODULE_STATE_GOING)
		remove_code(ts_module_text(module), ts_module_text_size(module));
#endif
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = at_module };

int __init ts_image_init(void)
{
	unsigned long start = round_down((unsigned long)_stext, TS_CODE_LINE);

	ts_kernel.secret = get_random_u64();
	RCU_INIT_POINTER(ts_kernel.map, ts_map_new(0));
	if (!rcu_access_pointer(ts_kernel.map))
		return -ENOMEM;
	add_code(start, round_up((unsigned long)_etext - start, TS_CODE_LINE));
	return register_module_notifier(&module_notifier);
}
