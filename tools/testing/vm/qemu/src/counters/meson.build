# SPDX-License-Identifier: GPL-2.0
specific_ss.add(files('engine.c', 'tally.c'))
specific_ss.add(when: 'TARGET_AARCH64', if_true: files('arm.c', 'arm-virt.c'))
specific_ss.add(when: 'TARGET_MIPS64', if_true: files('mips.c'))
specific_ss.add(when: 'TARGET_PPC64', if_true: files('power.c', 'power-bhrb.c'))
specific_ss.add(when: 'TARGET_X86_64', if_true: files(
  'x86.c', 'x86-amd.c', 'x86-decode.c', 'x86-ibs.c', 'x86-intel.c', 'x86-intel-parts.c',
  'x86-lbr.c', 'x86-p4.c', 'x86-pebs.c', 'x86-uncore.c'))
