package dev.kiln.bench;

/** Prints a figure beside its target. */
final class Targets {
    private Targets() {}

    static void atLeast(String figure, double value, double target) {
        print(figure, value, "at least", target, value >= target);
    }

    static void atMost(String figure, double value, double target) {
        print(figure, value, "at most", target, value <= target);
    }

    private static void print(String figure, double value, String bound, double target, boolean met) {
        System.out.printf(
                "  %s: %.2f; the target of %s %.2f is %s%n", figure, value, bound, target, met ? "met" : "MISSED");
    }
}
