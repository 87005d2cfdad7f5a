/* SPDX-License-Identifier: GPL-2.0 */
/* All that embed.c needs of Python.h, which is not installed for other architectures. */
extern long PyCode_Type[];
int Py_BytesMain(int argc, char **argv);
