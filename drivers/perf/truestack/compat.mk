# SPDX-License-Identifier: GPL-2.0
# The probes for compat.h. Each takes a name, its headers, and perhaps the text
# that must follow the name there.

ts-probe = $(shell grep -qs '$(1)$(3)' $(addprefix $(srctree)/,$(2)) && echo -DTS_HAVE_$(1))

ts-features := $(call ts-probe,auprobe,include/linux/uprobes.h,;)
ts-features += $(call ts-probe,dyn_size,include/linux/perf_event.h,;)
ts-features += $(call ts-probe,FTRACE_OPS_FL_RECURSION_SAFE,include/linux/ftrace.h)
ts-features += $(call ts-probe,ftrace_get_regs,include/linux/ftrace.h)
ts-features += $(call ts-probe,ftrace_regs_set_instruction_pointer,include/linux/ftrace.h)
ts-features += $(call ts-probe,get_unaligned,include/linux/unaligned.h)
ts-features += $(call ts-probe,hrtimer_setup,include/linux/hrtimer.h,_on_stack)
ts-features += $(call ts-probe,inode_get_ctime,include/linux/fs.h)
ts-features += $(call ts-probe,interrupt_context_level,include/linux/preempt.h)
ts-features += $(call ts-probe,kmap_local_pfn,include/linux/highmem-internal.h)
ts-features += $(call ts-probe,mm_mt,include/linux/mm_types.h,;)
ts-features += $(call ts-probe,ptrauth_strip_kernel_insn_pac,arch/arm64/include/asm/compiler.h)
ts-features += $(call ts-probe,sample_flags,include/linux/perf_event.h,;)
ts-features += $(call ts-probe,unwind_find_stack,arch/arm64/include/asm/stacktrace/common.h)
ts-features += $(call ts-probe,validate_sp_size,arch/powerpc/include/asm/processor.h)
ts-features += $(call ts-probe,FSNOTIFY_GROUP_DUPS,include/linux/fsnotify_backend.h)
ts-features += $(call ts-probe,FUSE_SUPER_MAGIC,include/uapi/linux/magic.h)
ts-features += $(call ts-probe,IRQ_WORK_INIT_HARD,include/linux/irq_work.h)
ts-features += $(call ts-probe,MOD_TEXT,include/linux/module.h)
ts-features += $(call ts-probe,nth_page,include/linux/mm.h)
ts-features += $(call ts-probe,shrinker_alloc,include/linux/shrinker.h)
ts-features += $(call ts-probe,shrinker_debugfs_rename,include/linux/shrinker.h)
ts-features += $(call ts-probe,perf_nr_task_contexts,include/linux/sched.h,];)
ccflags-y += $(ts-features)

ifneq ($(filter -std=gnu89,$(KBUILD_CFLAGS)),)
ccflags-y += -std=gnu11
endif
