# SPDX-License-Identifier: GPL-2.0

# Users' paths reach recipes through the environment, as text: make expands nothing in them.
override KSRC := $(value KSRC)
export KSRC

.PHONY: graft ungraft

graft ungraft:
	@test -n "$$KSRC" || { echo "usage: make $@ KSRC=linux-source-tree" >&2; exit 2; }
	@tools/python graft $(if $(filter ungraft,$@),--undo) -- "$$KSRC"
