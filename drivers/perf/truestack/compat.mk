# SPDX-License-Identifier: GPL-2.0
# The probes for compat.h. Each takes a name, its header, and perhaps the text
# that must follow the name there.

ts-probe = $(shell grep -qs '$(1)$(3)' $(srctree)/$(2) && echo -DTS_HAVE_$(1))

ts-features := $(call ts-probe,auprobe,include/linux/uprobes.h,;)
ts-features += $(call ts-probe,ftrace_regs_set_instruction_pointer,include/linux/ftrace.h)
ts-features += $(call ts-probe,get_unaligned,include/linux/unaligned.h)
ts-features += $(call ts-probe,hrtimer_setup,include/linux/hrtimer.h,_on_stack)
ts-features += $(call ts-probe,inode_get_ctime,include/linux/fs.h)
ts-features += $(call ts-probe,maple_status,include/linux/maple_tree.h)
ts-features += $(call ts-probe,mm_lock_seqcount_begin,include/linux/mmap_lock.h)
ts-features += $(call ts-probe,unwind_find_stack,arch/arm64/include/asm/stacktrace/common.h)
ccflags-y += $(ts-features)
