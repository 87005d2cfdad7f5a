// SPDX-License-Identifier: GPL-2.0

// Two known chains: one computes, and one makes the runtime switch stacks to grow a goroutine's.
package main

var sink int

//go:noinline
func spin() {
	for i := 0; i < 100000; i++ {
		sink += i
	}
}

//go:noinline
func middle() {
	spin()
}

//go:noinline
func grow(depth int) int {
	var locals [256]int

	locals[depth] = sink
	if depth > 0 {
		sink += grow(depth - 1)
	}
	return locals[sink&255]
}

var done = make(chan int)

func fresh() {
	done <- grow(40)
}

func main() {
	for round := 0; round < 300; round++ {
		middle()
		go fresh()
		<-done
	}
}
