# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_PMC) += pmc.o

pmc-y := core.o counters.o event.o hotplug.o period.o plan.o sysfs.o

pmc-$(CONFIG_PMC_ARMV8) += armv8.o armv8_events.o armv8_probe.o
pmc-$(CONFIG_PMC_MIPS) += mips.o mips_events.o
pmc-$(CONFIG_PMC_POWER) += power.o power_encode.o power_events.o
pmc-$(CONFIG_PMC_X86) += x86.o iap.o iap_encode.o iap_events.o k8.o k8_events.o
pmc-$(CONFIG_PMC_X86) += p4.o p4_events.o tsc.o ucp.o

include $(dir $(lastword $(MAKEFILE_LIST)))compat.mk
