// SPDX-License-Identifier: GPL-2.0
// usage: mono Known.exe SECONDS, or dotnet Known.exe SECONDS
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

// A call through an interface goes by way of a stub that only jumps.
interface IMixer { long Mix(long x); }

class Known : IMixer, IComparer<string> {
    const MethodImplOptions Kept = MethodImplOptions.NoInlining;
    static IMixer mixer = new Known();

    [MethodImpl(Kept)]
    static long known_mix(long x) { return x * 31 ^ x >> 3; }

    public long Mix(long x) { return known_mix(x) + 1; }

    [MethodImpl(Kept)]
    static long known_numbers(long[] sums) {
        for (int i = 0; i < 1000; i++)
            sums[i % 7] += mixer.Mix(sums[i % 5] + i);
        return sums[0];
    }

    [MethodImpl(Kept)]
    static int known_insert(Dictionary<string, long> map, long n) {
        map[(n * 7919 % 1009).ToString("x")] = n;
        return map.Count;
    }

    [MethodImpl(Kept)]
    static int known_compare(string a, string b) {
        return a.GetHashCode() % 101 - b.GetHashCode() % 101;
    }

    public int Compare(string a, string b) { return -known_compare(a, b); }

    [MethodImpl(Kept)]
    static int known_sort(List<string> words) {
        words.Sort(new Known());
        return words[0].Length;
    }

    [MethodImpl(Kept)]
    static int known_words(long round) {
        var map = new Dictionary<string, long>();
        for (int i = 0; i < 50; i++)
            known_insert(map, round + i);
        return known_sort(new List<string>(map.Keys)) + 1;
    }

    [MethodImpl(Kept)]
    static long known_round(long round) { return known_numbers(new long[7]) + known_words(round); }

    [MethodImpl(Kept)]
    static long known_main(int milliseconds) {
        long sum = 0, round = 0;
        for (int start = Environment.TickCount; Environment.TickCount - start < milliseconds;)
            sum += known_round(round++);
        return sum;
    }

    static void Main(string[] args) { Console.WriteLine(known_main(1000 * int.Parse(args[0]))); }
}
