/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * /dev/truestack: the frames of interpreters in user call chains.
 *
 * Root describes where a process's interpreter keeps its frames. The kernel maps a range
 * of addresses into the process, and gives each function that a sample finds an address
 * in that range. read() tells which. Closing the file undoes it all.
 *
 * This is private to the truestack command of the same version. It is for 64-bit
 * little-endian processes.
 */
#ifndef _UAPI_LINUX_TRUESTACK_FRAMES_H
#define _UAPI_LINUX_TRUESTACK_FRAMES_H

#include <linux/ioctl.h>
#include <linux/types.h>

/* No field of an object lies further in, but for those of a group. */
#define TRUESTACK_MAX_OFFSET	504
/* The bytes of a string that count. The rest is cut off. */
#define TRUESTACK_MAX_TEXT	496
#define TRUESTACK_NR_FORMS	32

/**
 * struct truestack_layout - an interpreter's objects, as the offsets of their fields
 * @groups: the address of the pointer to the first group of threads
 * @code_tag: what each code object has at @code.tag
 * @group: a group of threads
 * @group.next: the next group, or 0
 * @group.threads: its first thread
 * @thread: the state of a thread
 * @thread.next: the next in the group, or 0
 * @thread.self: an address that is less than 4 KiB below the thread pointer, or equal to it
 * @thread.top: the innermost entry if @has_entries, or else the innermost frame
 * @entry: a record that each native call of the interpreter keeps on the native stack
 * @entry.frame: the innermost frame of that call
 * @entry.outer: the entry of the call before. The outermost is a dummy, with 0 here.
 * @frame: a call of an interpreted function
 * @frame.caller: the frame before, or 0
 * @frame.code: its code object. The lowest three bits are ignored, as in all pointers.
 * @frame.pc: the address that it has got to in the body of that
 * @frame.kind: a byte
 * @code: a function
 * @code.tag: see @code_tag
 * @code.name: a string
 * @code.file: another
 * @code.prologue: 32 bits: how many instructions run before a frame is fully built
 * @code.body: where those start. Before the first, a pc may be one instruction lower.
 * @text: a string
 * @text.length: 64 bits: the number of its characters
 * @text.form: a byte, which is shifted right by @form_shift to choose one of @forms
 * @has_entries: 1 or 0
 * @entry_kinds: without entries, a mask of the kinds of frame that lie on the native
 *	stack in their place. In any case such a frame is not shown.
 * @built_kinds: a mask of the kinds of frame that are fully built whatever their pc
 * @insn_size: the bytes of an instruction
 * @form_shift: see @text.form
 * @reserved: 0
 * @forms: the ways in which a string is stored
 * @forms.start: where its characters start, or 0 if they cannot be read
 * @forms.width: the bytes of each: 1, 2 or 4
 */
struct truestack_layout {
	__u64 groups;
	__u64 code_tag;
	struct { __u16 next, threads; } group;
	struct { __u16 next, self, top; } thread;
	struct { __u16 frame, outer; } entry;
	struct { __u16 caller, code, pc, kind; } frame;
	struct { __u16 tag, name, file, prologue, body; } code;
	struct { __u16 length, form; } text;
	__u8 has_entries;
	__u8 entry_kinds;
	__u8 built_kinds;
	__u8 insn_size;
	__u8 form_shift;
	__u8 reserved[7];
	struct { __u8 start, width; } forms[TRUESTACK_NR_FORMS];
};

/* @pid is that of any thread. Children that the process forks from now on are included. */
struct truestack_attach {
	__u64 pid;
	struct truestack_layout layout;
};

/* @size bytes, in characters of @width bytes. A @width of 0 says that it is not known. */
struct truestack_text {
	__u32 size;
	__u32 width;
	__u64 words[TRUESTACK_MAX_TEXT / 8];
};

/**
 * struct truestack_name - what read() returns: a name that a process's map needs
 * @address: what stands for the function in chains, in all of that family of processes
 * @pid: the process. The function has come up in it, or in one that is forked from it.
 * @uid: the user that it runs as
 * @name: the function's name. One address stands for all functions that are not known.
 * @file: its file
 */
struct truestack_name {
	__u64 address;
	__u32 pid;
	__u32 uid;
	struct truestack_text name;
	struct truestack_text file;
};

/**
 * struct truestack_counts - of the chains of the processes that were attached
 * @chains: all
 * @cut: those that have met the limit on depth
 * @unknown: those with a frame that could not be read or named
 */
struct truestack_counts {
	__u64 chains;
	__u64 cut;
	__u64 unknown;
};

/* EEXIST: it is attached already. EAGAIN: it is in the middle of an exec. */
#define TRUESTACK_ATTACH	_IOW(0xB8, 0xe0, struct truestack_attach)
#define TRUESTACK_COUNTS	_IOR(0xB8, 0xe1, struct truestack_counts)

#endif /* _UAPI_LINUX_TRUESTACK_FRAMES_H */
