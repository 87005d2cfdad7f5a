// SPDX-License-Identifier: GPL-2.0
/*
 * Work for the C++ compiler, with no headers to read.
 */
template <int N> long mix(const long *values, int count)
{
	long sum = N;

	for (int i = 0; i < count; i++)
		sum += values[i] % N ? mix<N - 1>(values + i, count - i) : i;
	return sum;
}

template <> long mix<0>(const long *values, int count)
{
	return count ? *values : 0;
}

template long mix<3>(const long *, int);
