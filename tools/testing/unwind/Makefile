# SPDX-License-Identifier: GPL-2.0
# The unwinder and its tools, built for the host: one set for each architecture and byte order.
#
#   make [O=dir] [TARGET...]   build O/TARGET/{cfi,cases,...}
#   make check                 run the host tests
#
# docs/testing-unwinder.md describes the tools.
TOP := ../../..
O ?= $(shell $(TOP)/tools/python testing.unwind.paths)
override O := $(abspath $(O))

arch-amd64 := x86
arch-amd64-small := x86
arch-arm64 := arm64
arch-mipsel := mips
arch-mips := mips
arch-ppc64el := powerpc
arch-ppc64 := powerpc
flags-mipsel := -DCONFIG_MIPS=1
flags-mips := -DCONFIG_MIPS=1 -DCONFIG_CPU_BIG_ENDIAN=1
flags-ppc64 := -DCONFIG_CPU_BIG_ENDIAN=1
flags-amd64 := -DCONFIG_X86=1
flags-amd64-small := -DCONFIG_X86=1 -DCONFIG_TRUESTACK_SMALL=1
without-amd64-small := %32
TARGETS := amd64 amd64-small arm64 mipsel mips ppc64el ppc64

CORE := drivers/perf/truestack
sources = $(patsubst $(TOP)/%.c,%,$(wildcard $(addprefix $(TOP)/,$1)))
here = $(addprefix tools/testing/unwind/,$1)
# What the command needs too lies with the command.
LIB := tools/truestack/lib

# The layers that know only code, and what every tool has. They see no header of a higher layer.
scanner = $(call sources,$(addprefix $(CORE)/,isa/*.c scan/*.c table/*.c build/*.c)) \
	$(filter-out $(without-$1),$(call sources,$(addprefix arch/$(arch-$1)/truestack/,decode*.c frames*.c))) \
	$(addprefix $(LIB)/,space tables describe image row arch/$(arch-$1)) $(call here,arch/$(arch-$1))
SCAN_TOOLS := cfi cases costs sketches decode damaged
WALKER := $(call sources,$(CORE)/walk/*.c) $(LIB)/walking

# The kernel's own dialect of C
CFLAGS := -std=gnu11 -O2 -g -Wall -Werror -D_GNU_SOURCE -fno-strict-aliasing \
	-fno-strict-overflow -funsigned-char -fPIC -fvisibility=hidden $(EXTRA_CFLAGS)

programs = $(SCAN_TOOLS) shadow.so seeded $(if $(filter amd64%,$1),walker cap) \
	$(if $(filter amd64 arm64 ppc64el,$1),replay)
tables := cfi/compare cfi/facts cfi/listing
cfi-parts := cfi/cfi $(tables)
cases-parts := cfi/cases $(tables)
costs-parts := cfi/costs
sketches-parts := cfi/sketches
damaged-parts := fuzz/damaged fuzz/files
file-fuzzer-parts := fuzz/files
file-fuzzer-flags := -fsanitize=fuzzer
decode-parts := decode
cap-parts := kernel/cap
replay-parts := kernel/replay lib/score
walker-parts := walker/builder
walker-parts += walker/fixture walker/code walker/chains walker/records walker/cache \
	walker/generated walker/tables
seeded-parts := fuzz/seeded fuzz/input fuzz/properties
fuzzer-parts := fuzz/input fuzz/properties
fuzzer-flags := -fsanitize=fuzzer
shadow.so-parts = shadow/plugin shadow/shadow shadow/$(arch-$1) lib/score lib/locate lib/maps
shadow.so-flags := -shared
LDLIBS := -ldw -lelf
LAYERS := $(TOP)/$(CORE)

.PHONY: all check clean $(TARGETS)
all: $(TARGETS)

# $1: the target, $2: the program
define program
$(O)/$1/$2: $(patsubst %,$(O)/$1/obj/%.o,$(call scanner,$1) $(call here,$($2-parts)) \
		$(if $(filter $2,$(SCAN_TOOLS)),,$(WALKER)))
	$$(CC) $$(CFLAGS) $($2-flags) -o $$@ $$^ $$(LDLIBS)
endef

define target
$(patsubst %,$(O)/$1/obj/%.o,$(call scanner,$1) \
		$(call here,$(foreach p,$(SCAN_TOOLS),$($p-parts)))): LAYERS := $(O)/scan-only
$(O)/$1/obj/%.o: $(TOP)/%.c Makefile | $(O)/packages
	@mkdir -p $$(@D)
	$$(CC) $$(CFLAGS) $(flags-$1) -MMD -MP -I. -I$(TOP)/$(LIB) -I$(TOP)/$(LIB)/.. \
		-I$$(LAYERS) -I$(O)/empty -I$(TOP)/arch/$(arch-$1)/truestack -c -o $$@ $$<
$(O)/$1/obj/%.o: $(TOP)/%.S | $(O)/packages
	@mkdir -p $$(@D)
	$$(CC) -c -o $$@ $$<
$1: $(addprefix $(O)/$1/,$(call programs,$1))
$(foreach p,$(call programs,$1) fuzzer file-fuzzer,$(eval $(call program,$1,$p)))
endef

$(foreach t,$(TARGETS),$(eval $(call target,$t)))

$(O)/packages: Makefile
	$(TOP)/tools/need gcc libc6-dev libdw-dev libelf-dev
	@mkdir -p $(O)/scan-only
	@ln -sf $(abspath $(addprefix $(TOP)/$(CORE)/,isa scan table build)) $(O)/scan-only
	@for name in moduleparam sched/clock; do install -D /dev/null $(O)/empty/linux/$$name.h; done
	@touch $@

check:
	@TRUESTACK_UNWIND_BUILD=$(O) $(TOP)/tools/python testing.unwind.check

clean:
	rm -rf $(addprefix $(O)/,$(TARGETS))

-include $(shell find $(O) -name '*.d' 2>/dev/null)
