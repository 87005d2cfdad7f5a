// SPDX-License-Identifier: GPL-2.0
// Hot enough to pass through V8's interpreter and its compilers.
const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);
const shuffle = n => Array.from({ length: n }, (_, i) => (i * 7919 % n).toString(16));

let total = 0;
for (let round = 0; round < 25; round++)
	total += fib(21) + shuffle(300).sort((a, b) => a < b ? -1 : 1).join().replace(/a+/g, '').length;
process.exitCode = total > 0 ? 0 : 1;
