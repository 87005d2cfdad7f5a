# SPDX-License-Identifier: GPL-2.0
# In a Linux tree this builds truestack in. The top-level Kbuild includes it,
# with ts-dir set, to build the module.

ts-arch := ../../../arch/$(SRCARCH)/truestack
ts-here := $(dir $(lastword $(MAKEFILE_LIST)))

ts-objs := code.o path.o explore.o site.o sweep.o forward.o prove.o backward.o scan.o
ts-objs += cache.o lookup.o frame.o fast.o walk.o
ts-objs += main.o stats.o user.o
ts-objs += $(patsubst %.c,$(ts-arch)/%.o,$(notdir $(wildcard $(ts-here)$(ts-arch)/decode*.c)))
ts-objs += $(ts-arch)/frames.o $(ts-arch)/user.o

ifdef ts-dir
obj-m := truestack.o
truestack-y := $(addprefix $(ts-dir)/,$(ts-objs) attach.o)
truestack-$(CONFIG_PPC64) += $(ts-dir)/$(ts-arch)/toc.o
else
obj-y := truestack.o
truestack-y := $(ts-objs)
truestack-$(CONFIG_TRUESTACK_KERNEL_CHAINS) += kernel.o $(ts-arch)/kernel.o
truestack-$(CONFIG_TRUESTACK_ORC_PROBES) += $(ts-arch)/orc.o
obj-$(CONFIG_TRUESTACK_SELFTEST) += selftest.o
endif

ccflags-y += -I$(ts-here) -I$(ts-here)$(ts-arch) -I$(ts-here)../../../include

# A tracer in here would ask for a chain in the middle of a walk.
ccflags-remove-y += $(CC_FLAGS_FTRACE)
CFLAGS_selftest.o += $(CC_FLAGS_FTRACE)

include $(ts-here)compat.mk
