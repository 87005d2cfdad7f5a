# SPDX-License-Identifier: GPL-2.0
CFLAGS += -O2 -Wall -funwind-tables -pthread -D_GNU_SOURCE= -I. -I$(selfdir) $(KHDR_INCLUDES)
LDFLAGS += -static-libgcc -Wl,-z,lazy

TEST_GEN_PROGS := user_test signal_test stack_test code_test uprobe_test settings_test
TEST_GEN_PROGS += forged_test memory_test system_test kernel_test nesting_test
TEST_GEN_PROGS += first_test stale_test share_test cap_test ends_test device_test
TEST_GEN_PROGS += runtime_test window_test cgroup_test
TEST_GEN_PROGS += $(if $(filter arm64 aarch64 x86 x86_64,$(or $(ARCH),$(shell uname -m))),compat_test)
TEST_GEN_FILES := $(if $(filter -static,$(USERLDFLAGS)),,narrow.so wide.so)
EXTRA_CLEAN = $(OUTPUT)/*.o $(OUTPUT)/*.a
OVERRIDE_TARGETS := 1

include ../lib.mk

MACROS := $(shell $(CC) $(USERCFLAGS) -dM -E -x c /dev/null)
HEADERS := $(wildcard *.h arch/* lib/*.h)

# The builds of shapes.c
BUILDS := O0 O2 Os hardened
FLAGS_O0 := -O0
FLAGS_O2 := -O2 -fno-omit-frame-pointer
FLAGS_Os := -Os -fomit-frame-pointer
FLAGS_hardened := -O3 -fomit-frame-pointer -fstack-protector-strong -fstack-clash-protection
FLAGS_hardened += $(if $(filter __aarch64__,$(MACROS)),-mbranch-protection=standard)
FLAGS_hardened += $(if $(filter __x86_64__,$(MACROS)),-fcf-protection)
FLAGS_mips16 := -Os -mips16 -minterlink-mips16

ifneq ($(and $(filter _ABIO32,$(MACROS)),$(findstring __mips_isa_rev 2,$(MACROS))),)
BUILDS += mips16
CFLAGS += -DHAVE_MIPS16
endif

OBJECTS := $(notdir $(basename $(wildcard lib/*.[cS]))) $(BUILDS:%=shapes_%)

$(OUTPUT)/%.o: lib/%.c $(HEADERS)
	$(COMPILE.c) $< -o $@

$(OUTPUT)/%.o: lib/%.S $(HEADERS)
	$(COMPILE.c) $< -o $@

$(OUTPUT)/shapes_%.o: shapes.c $(HEADERS)
	$(COMPILE.c) $(FLAGS_$*) -DSHAPES=shapes_$* $< -o $@

$(OUTPUT)/support.a: $(OBJECTS:%=$(OUTPUT)/%.o)
	$(AR) rcs $@ $^

$(OUTPUT)/runtime_test.o: CFLAGS += -fomit-frame-pointer

$(OUTPUT)/%_test.o: %_test.c $(HEADERS)
	$(COMPILE.c) $< -o $@

$(OUTPUT)/%_test: $(OUTPUT)/%_test.o $(OUTPUT)/support.a
	$(LINK.c) $^ $(LDLIBS) -o $@

$(OUTPUT)/%.so: plugin.S $(HEADERS)
	$(LINK.c) -shared -nostdlib -DFRAME_SIZE=$(if $(filter wide,$*),160,32) $< -o $@
