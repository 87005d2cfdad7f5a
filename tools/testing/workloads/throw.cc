// SPDX-License-Identifier: GPL-2.0
/*
 * A loop that throws through frames with destructors, as profiled C++ may.
 */
#include <stdexcept>
#include <string>
#include <vector>

static volatile long sink;

static __attribute__((noinline)) long descend(int depth)
{
	std::vector<int> numbers(depth + 1);

	if (!depth && sink >= 0)
		throw std::runtime_error("depth " + std::to_string(sink));
	return descend(depth - 1) + numbers[depth];
}

int main(int argc, char **argv)
{
	for (int i = argc > 1 ? std::stoi(argv[1]) : 100; i > 0; i--) {
		try {
			sink = descend(i % 5);
		} catch (const std::exception &error) {
			sink = sink + error.what()[0];
		}
	}
	return 0;
}
