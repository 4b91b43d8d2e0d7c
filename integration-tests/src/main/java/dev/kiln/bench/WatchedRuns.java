package dev.kiln.bench;

import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import java.util.LinkedHashMap;

/** What the sanitizer and the profiler cost a run on the CPU device, beside the same run without them. */
final class WatchedRuns {
    private static final int FLOATS = 1 << 22;
    private static final int SIDE = 2048;
    private static final double RUN_SECONDS = 0.25;
    private static final double MOST_TIMES = 20;

    private WatchedRuns() {}

    static void report(KilnClient kiln) throws Exception {
        var workloads = new LinkedHashMap<String, Workload>();
        workloads.put("Elementwise, 2^22 floats", Workloads.elementwise(FLOATS));
        workloads.put("Sum of 2^22 floats", Workloads.sum(FLOATS));
        workloads.put("Row sums, 2048 x 2048", Workloads.rowSums(SIDE));
        workloads.put("Transpose, 2048 x 2048", Workloads.transpose(SIDE));
        workloads.put("COO SpMV, 2^20 entries", Workloads.spmv(1 << 20, Workloads.Pattern.RANDOM));
        workloads.put("f32 product, 512 cubed", Workloads.matmul("f32", 512, 512, 512));
        workloads.put("bf16 product, 256 cubed", Workloads.matmul("bf16", 256, 256, 256));
        var trial = new Trial(kiln, "cpu", RUN_SECONDS);
        System.out.printf("%n%-36s %11s %11s %11s%n", "On the CPU device, ms a turn", "Plain", "Sanitized", "Profiled");
        for (var named : workloads.entrySet()) {
            Workload workload = named.getValue();
            double plain = workload.secondsInKiln(trial);
            double sanitized = workload.secondsInKiln(trial, Call::withSanitize);
            double profiled = workload.secondsInKiln(trial, Call::withProfile);
            System.out.printf(
                    "%-36s %11.2f %11.2f %11.2f%n", named.getKey(), 1e3 * plain, 1e3 * sanitized, 1e3 * profiled);
            Targets.atMost("Sanitized, times as long", sanitized / plain, MOST_TIMES);
            Targets.atMost("Profiled, times as long", profiled / plain, MOST_TIMES);
        }
    }
}
