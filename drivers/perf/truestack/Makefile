# SPDX-License-Identifier: GPL-2.0
# In a Linux tree this builds truestack in. The top-level Kbuild includes it,
# with ts-dir set, to build the module.

ts-arch := ../../../arch/$(SRCARCH)/truestack
ts-here := $(dir $(lastword $(MAKEFILE_LIST)))

include $(ts-here)compat.mk

ts-objs := isa/code.o $(ts-arch)/frames.o
ts-port = $(patsubst %.c,$(ts-arch)/%.o,$(notdir $(wildcard $(ts-here)$(ts-arch)/$(1).c)))
ts-objs += $(filter-out $(call ts-port,*32*),$(call ts-port,decode*))
ts-objs += $(if $(CONFIG_IA32_EMULATION)$(and $(CONFIG_ARM64),$(CONFIG_COMPAT)),$(call ts-port,*32*))
ts-objs += $(patsubst $(ts-here)%.c,%.o,$(sort $(wildcard $(addprefix $(ts-here),scan/*.c table/*.c \
	build/*.c walk/*.c))))
ts-objs += $(addprefix kernel/,main.o stats.o share.o user.o page.o text.o stacks.o)
ts-objs += $(addprefix kernel/,demand.o process.o map.o file.o memory.o source.o work.o rescan.o)
ts-objs += kernel/turn.o
ts-objs += kernel/trace.o $(if $(CONFIG_CGROUPS),kernel/scope.o)
ts-objs += $(ts-arch)/user.o
ifneq ($(CONFIG_X86_64)$(CONFIG_ARM64),)
ts-objs += $(addprefix interp/,layout.o read.o names.o merge.o)
ts-objs += $(addprefix kernel/,session.o subject.o range.o queue.o mixed.o)
endif

ifdef ts-dir
obj-m := truestack.o
truestack-y := $(addprefix $(ts-dir)/,$(ts-objs) kernel/attach.o)
truestack-$(CONFIG_PPC64) += $(ts-dir)/$(ts-arch)/toc.o
else
obj-y := truestack.o
truestack-y := $(ts-objs)
truestack-$(CONFIG_TRUESTACK_KERNEL_CHAINS) += kernel/chain.o kernel/image.o $(ts-arch)/kernel.o
truestack-$(CONFIG_TRUESTACK_ORC_PROBES) += $(ts-arch)/orc.o
obj-$(CONFIG_TRUESTACK_SELFTEST) += kernel/selftest.o
endif

ccflags-y += -I$(ts-here) -I$(ts-here)$(ts-arch) -I$(ts-here)../../../include

# This keeps gcc from inlining the smallest helpers of the builder and the scan.
ccflags-remove-y += -fconserve-stack

# A tracer in here would ask for a chain in the middle of a walk.
ccflags-remove-y += $(CC_FLAGS_FTRACE)
CFLAGS_kernel/selftest.o += $(CC_FLAGS_FTRACE)
