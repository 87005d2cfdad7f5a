// SPDX-License-Identifier: GPL-2.0
// usage: java Known SECONDS
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;

public class Known implements Comparator<String> {
    static long known_mix(long x) {
        return x * 31 ^ x >> 3;
    }

    static long known_numbers(long sum) {
        for (int i = 0; i < 1000; i++)
            sum += known_mix(sum + i);
        return sum;
    }

    static void known_insert(Map<String, Long> map, long n) {
        map.put(Long.toHexString(n * 7919 % 1009), n);
    }

    static int known_compare(String a, String b) {
        return a.hashCode() % 101 - b.hashCode() % 101;
    }

    public int compare(String a, String b) {
        return known_compare(a, b);
    }

    static int known_sort(String[] words) {
        Arrays.sort(words, new Known());
        return words[0].length();
    }

    static int known_words(long round) {
        Map<String, Long> map = new TreeMap<>();
        for (int i = 0; i < 50; i++)
            known_insert(map, round + i);
        return known_sort(map.keySet().toArray(new String[0]));
    }

    static long known_round(long round) {
        return known_numbers(round) + known_words(round);
    }

    static long known_main(long nanoseconds) {
        long sum = 0;
        for (long start = System.nanoTime(), round = 0; System.nanoTime() - start < nanoseconds;)
            sum += known_round(round++);
        return sum;
    }

    public static void main(String[] args) {
        System.out.println(known_main(Long.parseLong(args[0]) * 1000000000));
    }
}
