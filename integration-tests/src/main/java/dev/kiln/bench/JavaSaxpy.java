package dev.kiln.bench;

import java.util.Arrays;

/** The peer of the CPU device, for a JVM of its own with both JIT tiers. Prints its best seconds for a turn, and a result. */
final class JavaSaxpy {
    private JavaSaxpy() {}

    static void main(String[] arguments) {
        float[] x = new float[Integer.parseInt(arguments[0])];
        float[] y = new float[x.length];
        int turns = Integer.parseInt(arguments[1]);
        for (int i = 0; i < x.length; i++) {
            x[i] = i % CpuDeviceSpeed.PERIOD;
        }
        long best = Long.MAX_VALUE;
        for (int round = 0; round < CpuDeviceSpeed.ROUNDS; round++) {
            Arrays.fill(y, 0);
            long start = System.nanoTime();
            for (int turn = 0; turn < turns; turn++) {
                saxpy(2, x, y);
            }
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println(best / 1e9 / turns + " " + y[y.length - 1]);
    }

    private static void saxpy(float a, float[] x, float[] y) {
        for (int i = 0; i < x.length; i++) {
            y[i] = a * x[i] + y[i];
        }
    }
}
