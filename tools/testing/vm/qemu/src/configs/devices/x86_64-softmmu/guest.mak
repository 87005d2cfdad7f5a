# SPDX-License-Identifier: GPL-2.0
include ../virtio.mak
CONFIG_I440FX=y
CONFIG_Q35=y
CONFIG_ISA_DEBUG=y
