# SPDX-License-Identifier: GPL-2.0
# Builds truestack.ko against a kernel's headers: see "make module".

ts-dir := drivers/perf/truestack
include $(src)/$(ts-dir)/Makefile

ccflags-y += -DTRUESTACK_MODULE
