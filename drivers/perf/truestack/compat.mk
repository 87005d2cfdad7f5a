# SPDX-License-Identifier: GPL-2.0
# The probes for compat.h. Each takes a name, its header, and perhaps the text
# that must follow the name there.

ts-probe = $(shell grep -qs '$(1)$(3)' $(srctree)/$(2) && echo -DTS_HAVE_$(1))

ts-features := $(call ts-probe,auprobe,include/linux/uprobes.h,;)
ts-features += $(call ts-probe,ftrace_regs_set_instruction_pointer,include/linux/ftrace.h)
ts-features += $(call ts-probe,get_unaligned,include/linux/unaligned.h)
ts-features += $(call ts-probe,hrtimer_setup,include/linux/hrtimer.h,_on_stack)
ts-features += $(call ts-probe,perf_allow_cpu,include/linux/perf_event.h,.void)
ts-features += $(call ts-probe,request_percpu_irq_affinity,include/linux/interrupt.h)
ts-features += $(call ts-probe,unwind_find_stack,arch/arm64/include/asm/stacktrace/common.h)
ts-features += $(call ts-probe,inc_perf_irq_stat,arch/x86/include/asm/hardirq.h)
ts-features += $(call ts-probe,cpuid,arch/x86/include/asm/cpuid/api.h)
ts-features += $(call ts-probe,wrmsrq,arch/x86/include/asm/msr.h)
ccflags-y += $(ts-features)
