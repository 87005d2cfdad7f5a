# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
prefix ?= /usr/local
VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)

# Users' text reaches recipes through the environment, and make expands nothing in it.
override KSRC := $(value KSRC)
override PATCHES := $(or $(value PATCHES),dist/patches)
override ONLY := $(value ONLY)
DEMO_ARCH = $(or $(value ARCH),amd64)
FUZZ_SECONDS = $(or $(value SECONDS),60)
SOAK_SECONDS = $(or $(value SECONDS),600)
export FUZZ_SECONDS SOAK_SECONDS KSRC PATCHES ONLY KDIR DEMO_ARCH DESTDIR prefix

.PHONY: help demo module command install install-dkms install-service deb rpm graft ungraft patches
.PHONY: lint check test test-all accuracy bench fuzz soak clean

help:
	@echo 'make demo [ARCH=arch]   profile sqlite3 in a guest, with the stock chains and with ours'
	@echo 'make module [KDIR=dir]  build truestack.ko for the running kernel, or for those headers'
	@echo 'make command            build the truestack command, into build/command/'
	@echo 'make install [prefix=d] install that, with its manual page and completion'
	@echo 'make deb, make rpm      build the package of the module and the command, into dist/'
	@echo 'make graft KSRC=dir     add truestack to a Linux source tree'
	@echo 'make ungraft KSRC=dir   take it out again'
	@echo 'make patches KSRC=dir   write it as a series for git am, into dist/patches/ or PATCHES=dir'
	@echo 'make lint               run the linters'
	@echo 'make check              run the host tests'
	@echo 'make test [ONLY=regex]  run the linters, the host tests and the main guests'
	@echo 'make test-all           the same on every guest'
	@echo 'make accuracy [ONLY=re] measure the call chains against independent oracles'
	@echo 'make bench [ONLY=regex] measure their cost against the stock walk and DWARF'
	@echo 'make fuzz [SECONDS=n]   fuzz the unwinder and the PMU core, and report coverage'
	@echo 'make soak [SECONDS=n]   sample under stress, and fail allocations, in debug kernels'

demo:
	@tools/python testing.guest.demo -- "$$DEMO_ARCH"

module:
	+@tools/build-module "$$KDIR" .

command:
	+@$(MAKE) -C tools/truestack

install:
	+@$(MAKE) -C tools/truestack install

# What the packages have besides: the module's source, and what loads it.
install-dkms:
	set -e; root=$$DESTDIR$$prefix; source=$$root/src/truestack-$(VERSION); \
	mkdir -p "$$source" "$$root/lib/modules-load.d"; \
	cp -R --parents Kbuild dkms.conf arch drivers/perf/truestack include \
		tools/build-module tools/obstacle "$$source"; \
	install -D tools/load "$$root/libexec/truestack/load"; \
	echo truestack >"$$root/lib/modules-load.d/truestack.conf"

# Debian's tools install this by themselves.
install-service:
	install -D -m 644 -t "$$DESTDIR$$prefix/lib/systemd/system" \
		tools/truestack/truestack-python.service

deb rpm:
	@tools/build-package $@ dist

ungraft: GRAFT_OPTION = --undo
patches: GRAFT_OPTION = --patches="$$PATCHES"
graft ungraft patches:
	@test -n "$$KSRC" || { echo "usage: make $@ KSRC=linux-source-tree" >&2; exit 2; }
	@tools/python graft $(GRAFT_OPTION) -- "$$KSRC"

lint: TIERS = lint
check: TIERS = check
test: TIERS = lint check test
test-all: TIERS = lint check test all
lint check test test-all:
	@tools/python testing.runner --only="$$ONLY" $(TIERS)

accuracy:
	@tools/python testing.measure.accuracy --only="$$ONLY"

bench:
	@tools/python testing.measure.bench --only="$$ONLY"

fuzz:
	@tools/python testing.measure.fuzzing --only="$$ONLY" --seconds="$$FUZZ_SECONDS"

soak:
	@tools/python testing.measure.soak --only="$$ONLY" --seconds="$$SOAK_SECONDS"

clean:
	rm -rf truestack.ko build dist
