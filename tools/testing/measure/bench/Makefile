# SPDX-License-Identifier: GPL-2.0
# The host's benchmarks, on the rules of the unwinder's host build. "make bench" runs them.
# This file is read in tools/testing/unwind, by "make -C DIRECTORY -f THIS-FILE".
#
#   O/amd64/replay.so   preloaded into a program, times walks of its stacks
#   O/TARGET/worst      searches for the code that takes longest to scan
override EXTRA_CFLAGS += -DTS_HOST_DIRECT
include Makefile

replay.so-parts := $(addprefix ../measure/bench/,record replay ours peers) lib/maps
replay.so-flags := -shared
worst-parts := ../measure/bench/worst

$(O)/amd64/replay.so: LDLIBS += -lunwind
$(eval $(call program,amd64,replay.so))
$(foreach t,$(TARGETS),$(eval $(call program,$t,worst)))
