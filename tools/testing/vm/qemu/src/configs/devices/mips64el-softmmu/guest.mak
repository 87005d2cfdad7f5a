# SPDX-License-Identifier: GPL-2.0
include ../virtio.mak
include ../mips-softmmu/common.mak
