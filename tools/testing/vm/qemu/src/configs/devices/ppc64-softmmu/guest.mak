# SPDX-License-Identifier: GPL-2.0
include ../virtio.mak
CONFIG_PSERIES=y

# The board needs these without selecting them.
CONFIG_USB=y
CONFIG_NVDIMM=y
