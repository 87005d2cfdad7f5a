// SPDX-License-Identifier: GPL-2.0
/*
 * A program that embeds Python. It is not position-independent, so it has its own copy of
 * the variable that it uses, and libpython's is dead.
 */
#include "embed.h"

int main(int argc, char **argv)
{
	return PyCode_Type[0] ? Py_BytesMain(argc, argv) : 1;
}
