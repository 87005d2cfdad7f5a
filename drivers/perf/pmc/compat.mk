# SPDX-License-Identifier: GPL-2.0
# The probes for compat.h. Each takes a name, its header, and perhaps the text
# that must follow the name there.

pmc-probe = $(shell grep -qs '$(1)$(3)' $(srctree)/$(2) && echo -DPMC_HAVE_$(1))

pmc-features := $(call pmc-probe,hrtimer_setup,include/linux/hrtimer.h,_on_stack)
pmc-features += $(call pmc-probe,filter_match,include/linux/perf_event.h)
pmc-features += $(call pmc-probe,perf_allow_cpu,include/linux/perf_event.h,.void)
pmc-features += $(call pmc-probe,perf_sample_save_callchain,include/linux/perf_event.h)
pmc-features += $(call pmc-probe,perf_sample_save_brstack,include/linux/perf_event.h)
pmc-features += $(call pmc-probe,br_stack_cntr,include/linux/perf_event.h)
pmc-features += $(call pmc-probe,task,include/linux/perf_event.h,. bool sched_in)
pmc-features += $(call pmc-probe,request_percpu_irq_affinity,include/linux/interrupt.h)
pmc-features += $(call pmc-probe,inc_perf_irq_stat,arch/x86/include/asm/hardirq.h)
pmc-features += $(call pmc-probe,cpuid,arch/x86/include/asm/cpuid/api.h)
pmc-features += $(call pmc-probe,wrmsrq,arch/x86/include/asm/msr.h)
pmc-features += $(call pmc-probe,register_syscore,include/linux/syscore_ops.h,.struct)
pmc-features += $(call pmc-probe,system_supports_pmuv3,arch/arm64/include/asm/cpufeature.h)
ccflags-y += $(pmc-features)
