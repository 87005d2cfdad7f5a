# SPDX-License-Identifier: GPL-2.0
obj-$(CONFIG_PMC) += pmc.o

pmc-y := branches.o core.o counters.o event.o hotplug.o plan.o sysfs.o

pmc-$(CONFIG_PMC_ARMV8) += armv8.o armv8_events.o armv8_irq.o armv8_of.o armv8_probe.o
pmc-$(CONFIG_PMC_ARMV8) += armv8_user.o $(if $(CONFIG_ACPI),armv8_acpi.o)
pmc-$(CONFIG_PMC_MIPS) += mips.o mips_events.o
pmc-$(CONFIG_PMC_POWER) += power.o power_bhrb.o power_encode.o power_events.o
pmc-$(CONFIG_PMC_X86) += x86.o k8.o k8_events.o k8_lbr.o p4.o p4_events.o tsc.o ucp.o
pmc-$(CONFIG_PMC_X86) += iap.o iap_encode.o iap_lbr.o iap_memory.o iap_pebs.o iap_probe.o iap_topdown.o
pmc-$(CONFIG_PMC_X86) += iap_events.o iap_events_atom.o iap_events_cove.o

include $(dir $(lastword $(MAKEFILE_LIST)))compat.mk
