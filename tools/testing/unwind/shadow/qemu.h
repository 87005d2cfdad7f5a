/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of QEMU's plugin interface, version 1, that is used here. Debian 12
 * does not package its header.
 */
#ifndef _UNWIND_QEMU_H
#define _UNWIND_QEMU_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)

#define QEMU_PLUGIN_VERSION	1
#define QEMU_PLUGIN_CB_R_REGS	1

struct qemu_plugin_tb;
struct qemu_plugin_insn;

/* More follows. */
struct qemu_info {
	const char *target_name;
};

extern int qemu_plugin_version;
int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
					   void (*cb)(uint64_t id, struct qemu_plugin_tb *tb));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb,
					  void (*cb)(unsigned int vcpu, void *data),
					  int flags, void *data);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id,
					  void (*cb)(uint64_t id, unsigned int vcpu, int64_t nr,
						     uint64_t a1, uint64_t a2));
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id,
					      void (*cb)(uint64_t id, unsigned int vcpu,
							 int64_t nr, int64_t result));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*cb)(uint64_t id, void *data),
				    void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *insn);

#pragma GCC visibility pop

#endif /* _UNWIND_QEMU_H */
