# SPDX-License-Identifier: GPL-2.0
CFLAGS += -O2 -Wall -Wno-unused-function -D_GNU_SOURCE= $(KHDR_INCLUDES)

TEST_GEN_PROGS := counting sampling groups interface hotplug
TEST_GEN_FILES := measure spin
LOCAL_HDRS := branch_loop.h counter.h loop.h pmus.h reader.h sampler.h x86_turn.h
LOCAL_HDRS += ../truestack/lib/harness.h ../truestack/lib/ring.h

machine := $(or $(ARCH),$(shell uname -m))
ifneq ($(filter x86 x86_64,$(machine)),)
TEST_GEN_PROGS += branches core_types user_reads watchdog
TEST_GEN_PROGS += x86_nmi x86_precise x86_topdown x86_tsc x86_uncore
endif
ifneq ($(filter powerpc ppc64 ppc64le,$(machine)),)
TEST_GEN_PROGS += branches
endif
ifneq ($(filter arm64 aarch64,$(machine)),)
TEST_GEN_PROGS += core_types user_reads watchdog arm64_kvm
endif

include ../lib.mk
