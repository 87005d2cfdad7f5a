# SPDX-License-Identifier: GPL-2.0
CFLAGS += -O2 -Wall -Wno-unused-function -D_GNU_SOURCE= $(KHDR_INCLUDES)

TEST_GEN_PROGS := counting sampling groups interface hotplug
TEST_GEN_FILES := measure spin
LOCAL_HDRS := counter.h loop.h sampler.h x86.h ../truestack/lib/ring.h

ifneq ($(filter x86 x86_64,$(or $(ARCH),$(shell uname -m))),)
TEST_GEN_PROGS += x86_nmi x86_tsc x86_uncore
endif

include ../lib.mk
