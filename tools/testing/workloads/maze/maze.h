/* SPDX-License-Identifier: GPL-2.0 */
/* A maze is a file of small functions, each of which calls the next on a given path. */
#ifndef _MAZE_H
#define _MAZE_H

#define MAZE_FUNCTIONS	32
#define MAZE_STRIDE	2048
#define MAZE_BYTES	(MAZE_FUNCTIONS * MAZE_STRIDE)

/* The function @call leaves its return address in @caller, so the true chain is known. */
struct step {
	void (*call)(struct step *step);
	unsigned long caller;
};

/* The first function. The others follow, a stride apart. */
void maze_00(struct step *step);

#endif /* _MAZE_H */
