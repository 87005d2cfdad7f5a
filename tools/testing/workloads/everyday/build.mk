# SPDX-License-Identifier: GPL-2.0
# Twenty small programs, each compiled, assembled and linked.
COPIES := 0 1 2 3 4 5 6 7 8 9

all: $(foreach copy,$(COPIES),switch-$(copy) nest-$(copy))

switch-%: switch.c
	gcc -O2 -g $< -o $@

nest-%: nest.c
	gcc -O2 -g $< -o $@
