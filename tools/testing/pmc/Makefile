# SPDX-License-Identifier: GPL-2.0
# The PMU core and its classes, built for the host. All targets print TAP.
#
#   check    property tests, and each class against a model of its registers
#   referee  each class against the stock driver's own code, taken from KSRC
#   fuzz     the properties under libFuzzer, for FUZZ_SECONDS

O ?= ../../../build/pmc
FUZZ_SECONDS ?= 600
DRIVER := ../../../drivers/perf/pmc

CFLAGS := -std=gnu11 -O1 -g -Wall -Werror -fsanitize=address,undefined -fno-sanitize-recover=all
CPPFLAGS := -D_GNU_SOURCE -include kernel.h -I. -I$(DRIVER) -I$(O) -idirafter $(O)/empty
CPPFLAGS += -D__initconst= '-DEXPORT_SYMBOL_GPL(symbol)='

CORE := branches.c counters.c event.c hotplug.c plan.c rig.c
PROPERTIES := property_plan.c property_period.c property_counters.c
HEADERS := $(wildcard *.h models/*.h $(DRIVER)/*.h) Makefile

# A class has models/CLASS.[ch] and test_CLASS.c, and perhaps referee/CLASS.c.
CLASSES := armv8 mips power
REFEREED := $(filter $(basename $(notdir $(wildcard referee/*.c))),$(CLASSES))
armv8-sources := armv8.c armv8_events.c
mips-sources := mips.c mips_events.c
power-sources := power.c power_bhrb.c power_encode.c power_events.c
x86-sources := x86.c k8.c k8_events.c k8_lbr.c p4.c p4_events.c tsc.c ucp.c
x86-sources += $(notdir $(wildcard $(DRIVER)/iap*.c))

.PHONY: check referee fuzz FORCE
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

run = status=0; for test in $^; do $$test || status=1; done; exit $$status

check: $(O)/test_core $(CLASSES:%=$(O)/test_%)
	@$(run)

referee: $(REFEREED:%=$(O)/referee_%)
	@$(run)

# The x86 classes take their register names from Linux's headers, so all their tests need KSRC.
X86_TESTS := $(O)/test_x86 $(O)/test_intel $(O)/test_precise $(O)/test_lbr
X86_REFEREES := $(O)/referee_x86 $(O)/referee_intel $(O)/referee_pebs
referee: $(X86_TESTS) $(X86_REFEREES)

fuzz: $(O)/fuzz
	@mkdir -p $(O)/corpus
	@echo 1..1
	@$< -max_total_time=$(FUZZ_SECONDS) -max_len=1024 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(O)/ $(O)/corpus >&2 && echo ok 1 pmc || { echo not ok 1 pmc; false; }

# kernel.h stands in for all of the kernel's headers, so they are empty here.
$(O)/empty/stamp: $(wildcard $(DRIVER)/*.[ch])
	@for name in $$(sed -En 's,^#include <((linux|asm)/.*)>,\1,p' $^ | sort -u); do \
		install -D -m 644 /dev/null $(@D)/$$name; done; touch $@

vpath %.c $(DRIVER)
$(O)/core/%.o: %.c $(HEADERS) | $(O)/empty/stamp
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

CORE_OBJECTS := $(CORE:%.c=$(O)/core/%.o)
CLASS = models/%.c $$($$*-sources) $(CORE_OBJECTS)
link = @$(CC) $(CPPFLAGS) $(CFLAGS) $(1) $(filter %.c %.o,$^) -o $@

$(O)/test_core: test_core.c $(PROPERTIES) $(CORE_OBJECTS)
	$(link)

$(O)/test_%: test_%.c $(CLASS)
	$(call link,-include models/$*.h)

$(O)/referee_%: referee/%.c $(O)/stock_%.inc $(CLASS)
	$(call link,-include models/$*.h -Wno-unused -Wno-override-init)

# All of those share these.
X86_OBJECTS := $(patsubst %.c,$(O)/x86/%.o,$(x86-sources) models/x86.c)
$(O)/x86/%.o: %.c $(HEADERS) $(O)/stock_x86_headers.inc | $(O)/empty/stamp
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) $(CFLAGS) -include models/x86.h -c $< -o $@

$(X86_TESTS): $(O)/%: %.c $(X86_OBJECTS) $(CORE_OBJECTS)
	$(call link,-include models/x86.h)

$(X86_REFEREES): $(O)/referee_%: referee/%.c $(O)/stock_%.inc $(X86_OBJECTS) \
		$(CORE_OBJECTS) $(wildcard referee/*.h)
	$(call link,-include models/x86.h -Wno-unused -Wno-override-init)

$(O)/stock_%.inc: FORCE
	@mkdir -p $(@D)
	@referee/extract $* >$@.new
	@cmp -s $@.new $@ || mv $@.new $@

$(O)/fuzz: CC := clang
$(O)/fuzz: fuzz.c $(PROPERTIES) $(CORE) $(HEADERS) | $(O)/empty/stamp
	$(call link,-fsanitize=fuzzer)
