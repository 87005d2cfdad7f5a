// SPDX-License-Identifier: GPL-2.0
// A service with one slow method. It says that it is ready once its methods have been compiled.
class Shop {
    static volatile long sink;

    static long slowDiscount(long price) {
        long sum = 0;
        for (int code = 1; code < 2000; code++)
            sum += price % code;
        return sum;
    }

    static long total(long price) {
        return price - slowDiscount(price);
    }

    static void serve(long request) {
        sink = total(request);
    }

    public static void main(String[] arguments) {
        for (long request = 0; ; request++) {
            serve(request);
            if (request == 30000)
                System.out.println("ready");
        }
    }
}
