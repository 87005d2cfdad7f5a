# SPDX-License-Identifier: GPL-2.0
# The unwinder and its tools, built for the host: one set for each architecture and byte order.
#
#   make [O=dir] [TARGET...]   build O/TARGET/{rule,cfi,...}
#   make check                 run the host tests
TOP := ../../..
O ?= $(shell $(TOP)/tools/python testing.unwind.paths)
O := $(O)

arch-amd64 := x86
arch-arm64 := arm64
arch-mipsel := mips
arch-mips := mips
arch-ppc64el := powerpc
arch-ppc64 := powerpc
flags-mipsel := -DCONFIG_MIPS=1
flags-mips := -DCONFIG_MIPS=1 -DCONFIG_CPU_BIG_ENDIAN=1
flags-ppc64 := -DCONFIG_CPU_BIG_ENDIAN=1
TARGETS := $(foreach t,amd64 arm64 mipsel mips ppc64el ppc64,\
	$(if $(wildcard $(TOP)/arch/$(arch-$t)/truestack/frames.c),$t))

PORTABLE := $(addprefix drivers/perf/truestack/,\
	code path explore site sweep forward prove backward scan cache lookup frame fast walk)
port = $(patsubst $(TOP)/%.c,%,\
	$(wildcard $(foreach f,decode* idioms frames,$(TOP)/arch/$1/truestack/$f.c)))
here = $(addprefix tools/testing/unwind/,$1)

# The kernel's own dialect of C
CFLAGS := -std=gnu11 -O2 -g -Wall -Werror -D_GNU_SOURCE -fno-strict-aliasing \
	-fno-strict-overflow -funsigned-char -fPIC -fvisibility=hidden $(EXTRA_CFLAGS)

PROGRAMS := rule cfi shadow.so
rule-parts := rule cfi/row lib/image
cfi-parts := cfi/cfi cfi/compare cfi/facts cfi/listing cfi/row lib/image
shadow.so-parts = shadow/plugin shadow/shadow shadow/$(arch-$1) lib/score lib/locate
shadow.so-flags := -shared
LDLIBS := -ldw -lelf

.PHONY: all clean $(TARGETS)
all: $(TARGETS)

# $1: the target, $2: the program
define program
$1: $(O)/$1/$2
$(O)/$1/$2: $(patsubst %,$(O)/$1/obj/%.o,$(PORTABLE) $(call port,$(arch-$1)) \
		$(call here,$($2-parts) lib/space lib/describe arch/$(arch-$1)))
	$$(CC) $$(CFLAGS) $($2-flags) -o $$@ $$^ $$(LDLIBS)
endef

define target
$(O)/$1/obj/%.o: $(TOP)/%.c Makefile | $(O)/packages
	@mkdir -p $$(@D)
	$$(CC) $$(CFLAGS) $(flags-$1) -MMD -MP -I. -I$(TOP)/drivers/perf/truestack \
		-I$(TOP)/arch/$(arch-$1)/truestack -c -o $$@ $$<
$(foreach p,$(PROGRAMS),$(eval $(call program,$1,$p)))
endef

$(foreach t,$(TARGETS),$(eval $(call target,$t)))

$(O)/packages: Makefile
	$(TOP)/tools/need gcc libc6-dev libdw-dev libelf-dev
	@mkdir -p $(@D) && touch $@

clean:
	rm -rf $(addprefix $(O)/,$(TARGETS))

-include $(shell find $(O) -name '*.d' 2>/dev/null)
