package dev.kiln.testing;

import dev.kiln.v1.CompileOptions;
import java.util.List;

/** What a command may choose of the conformance suite before it runs that. */
public final class SuiteSettings {
    /** The chip whose kernels the CPU device runs, where a test names none. */
    public static final String CPU_SHAPES = "sm_90a";

    private static volatile List<String> devices = List.of("cpu", "cuda");
    private static volatile boolean assembles = true;

    private static volatile boolean fromPlans;

    private SuiteSettings() {}

    /** From now on, the values of a run are those that a client gets from the function's launch plan, if it has one. */
    public static void takeValuesFromPlans() {
        fromPlans = true;
    }

    static boolean fromPlans() {
        return fromPlans;
    }

    public static void set(List<String> devices, boolean assembles) {
        SuiteSettings.devices = List.copyOf(devices);
        SuiteSettings.assembles = assembles;
    }

    /** Each test of values runs on each of these. */
    public static List<String> devices() {
        return devices;
    }

    /** Whether ptxas also takes each program that runs. */
    public static boolean assembles() {
        return assembles;
    }

    /** The options that give a device a GPU's kernels: its own, or for the CPU device those of {@link #CPU_SHAPES}. */
    public static CompileOptions inGpuShapes(String device) {
        return CompileOptions.newBuilder()
                .setTuneForChip(device.equals("cpu") ? CPU_SHAPES : "")
                .build();
    }
}
