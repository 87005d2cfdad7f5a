// SPDX-License-Identifier: GPL-2.0

// Maps, interfaces, closures, growing stacks and the runtime's assembly leaves.
package main

import (
	"fmt"
	"runtime"
	"sort"
	"strings"
)

// Only the first thread is sampled.
func init() { runtime.LockOSThread() }

func fib(n int) int {
	if n < 2 {
		return n
	}
	return fib(n-1) + fib(n-2)
}

func main() {
	counts := map[string]int{}
	for n := 0; n < 12000; n++ {
		counts[fmt.Sprintf("%x-%g", n*7919%4001, float64(n%9)/7)] += fib(n % 12)
	}
	var words []string
	for word := range counts {
		words = append(words, strings.ToUpper(word))
	}
	sort.Slice(words, func(a, b int) bool { return words[a] < words[b] })
	fmt.Println(len(strings.Join(words, " ")))
}
