// SPDX-License-Identifier: GPL-2.0
// usage: node known.js SECONDS
function known_mix(x) {
	return (x * 31 ^ x >> 3) & 0xffff;
}

function known_numbers(sum) {
	for (let i = 0; i < 1000; i++)
		sum += known_mix(sum + i);
	return sum;
}

function known_insert(map, n) {
	map.set((n * 7919 % 1009).toString(16).replace(/a+/g, '-'), n);
}

function known_compare(a, b) {
	return a < b ? -1 : 1;
}

function known_sort(words) {
	return words.sort(known_compare)[0].length;
}

function known_words(round) {
	const map = new Map();

	for (let i = 0; i < 50; i++)
		known_insert(map, round + i);
	return known_sort([...map.keys()]);
}

function known_round(round) {
	return known_numbers(round) + known_words(round);
}

function known_main(milliseconds) {
	let sum = 0;

	for (let start = Date.now(), round = 0; Date.now() - start < milliseconds; round++)
		sum += known_round(round);
	return sum;
}

console.log(known_main(1000 * process.argv[2]));
