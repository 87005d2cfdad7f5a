// SPDX-License-Identifier: GPL-2.0

// Adds the job "cgo" to known.go: calls of C, long and short, which run on the system stack.
package main

/*
static volatile long sink;

__attribute__((noipa)) static void known_inner(long n) { while (n--) sink += n; }
__attribute__((noipa)) long known_outer(long n) { known_inner(n); return sink; }
*/
import "C"

func init() { jobs["cgo"] = known_foreign }

//go:noinline
func known_foreign(round int) int {
	for i := 0; i < 50; i++ {
		round += int(C.known_outer(10))
	}
	return round + int(C.known_outer(10000))
}
