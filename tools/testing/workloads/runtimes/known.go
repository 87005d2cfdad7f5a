// SPDX-License-Identifier: GPL-2.0

// usage: known SECONDS JOB
//
// "plain" stays on the goroutine's stack. "alloc" makes large objects, on the system stack.
package main

import (
	"os"
	"sort"
	"strconv"
	"time"
)

var jobs = map[string]func(int) int{"plain": known_round, "alloc": known_allocate}
var kept [50][]byte

//go:noinline
func known_mix(x int) int { return x*31 ^ x>>3 }

//go:noinline
func known_numbers(sum int) int {
	for i := 0; i < 1000; i++ {
		sum += known_mix(sum + i)
	}
	return sum
}

//go:noinline
func known_insert(counts map[string]int, n int) { counts[strconv.Itoa(n*7919%1009)]++ }

//go:noinline
func known_compare(a, b string) bool { return a < b }

//go:noinline
func known_sort(words []string) int {
	sort.Slice(words, func(a, b int) bool { return known_compare(words[a], words[b]) })
	return len(words[0])
}

//go:noinline
func known_words(round int) int {
	counts := map[string]int{}
	for i := 0; i < 50; i++ {
		known_insert(counts, round+i)
	}
	var words []string
	for word := range counts {
		words = append(words, word)
	}
	return known_sort(words)
}

//go:noinline
func known_round(round int) int { return known_numbers(round) + known_words(round) }

//go:noinline
func known_allocate(round int) int {
	for i := range kept {
		kept[i] = make([]byte, 40000)
	}
	return round
}

//go:noinline
func known_main(limit time.Duration, job func(int) int) (sum int) {
	for start, round := time.Now(), 0; time.Since(start) < limit; round++ {
		sum += job(round)
	}
	return sum
}

func main() {
	limit, err := time.ParseDuration(os.Args[1] + "s")
	if err != nil {
		panic(err)
	}
	os.Stdout.WriteString(strconv.Itoa(known_main(limit, jobs[os.Args[2]])) + "\n")
}
