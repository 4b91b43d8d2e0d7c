package dev.kiln.bench;

import dev.kiln.bench.Workloads.Pattern;
import dev.kiln.sdk.KilnClient;
import dev.kiln.v1.Device;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

/** The speed of generated kernels, each beside its peer. */
public final class GpuTable {
    /** {@code target} is the least share of the peer's speed. The work is made only when it runs, since it is large. */
    record Row(String name, Supplier<Workload> work, Peer peer, double target, boolean countsOperations) {
        /** One whose work is in bytes. */
        Row(String name, Supplier<Workload> work, Peer peer, double target) {
            this(name, work, peer, target, false);
        }
    }

    /** 400 turns of the slowest row take an H100 a second, and a T4 most of a minute. */
    static final double RUN_SECONDS = 0.25;

    /** How many times shorter each side of the data is on the CPU device. */
    private static final int CPU_SHRINK = 32;

    private GpuTable() {}

    /** With {@code shrink} above 1, each side of the data is that many times shorter. */
    static List<Row> rows(int shrink) {
        int side = 8192 / shrink;
        int floats = side * side;
        List<Row> rows = new ArrayList<>(List.of(
                new Row("Elementwise, 2^26 floats", () -> Workloads.elementwise(floats), new Peers.Copy(), 1),
                new Row("Sum of 2^26 floats", () -> Workloads.sum(floats), new Peers.Torch("sum"), 1),
                new Row("Row sums, 8192 x 8192", () -> Workloads.rowSums(side), new Peers.Torch("row_sums"), 1),
                new Row("Transpose, 8192 x 8192", () -> Workloads.transpose(side), new Peers.Torch("transpose"), 1),
                new Row("2^22 4x4 products", () -> Workloads.smallProducts(floats / 16), new Peers.Copy(), 0.85)));
        for (Pattern pattern : Pattern.values()) {
            String name = "COO SpMV, " + pattern.name().toLowerCase(Locale.ROOT).replace('_', '-');
            rows.add(new Row(name, () -> Workloads.spmv(floats / 2, pattern), new Peers.Cusparse(), 1));
        }
        for (String type : List.of("bf16", "f16")) {
            rows.add(matmul(type, 4096, 4096, 4096, shrink, 0.95));
            rows.add(matmul(type, 8192, 8192, 8192, shrink, 0.95));
            rows.add(matmul(type, 1000, 776, 328, shrink, 0.8));
        }
        rows.add(matmul("f32", 4096, 4096, 4096, shrink, 0.8));
        rows.addAll(List.of(
                new Row("Scan, 2^26 integers", () -> Queries.scan(floats), new Peers.Copy(), 0.85),
                new Row("Compaction, half of 2^26 integers", () -> Queries.compaction(floats), new Peers.Copy(), 0.85),
                new Row("Sort, 2^26 32-bit keys", () -> Queries.sort(floats), new Peers.Torch("sort"), 0.8),
                new Row("TPC-H Q1, 2^24 rows", () -> Queries.q1(floats / 4), new Peers.Copy(), 0.8),
                new Row("TPC-H Q6, 2^24 rows", () -> Queries.q6(floats / 4), new Peers.Copy(), 0.8)));
        rows.addAll(layers(shrink));
        return rows;
    }

    private static List<Row> layers(int shrink) {
        int side = 8192 / shrink;
        List<Row> rows = new ArrayList<>();
        for (int stage : List.of(1, 2, 4, 8)) {
            rows.add(new Row(
                    "Convolution, 32 x %d x %1$d x %d".formatted(56 / stage, 64 * stage),
                    () -> Layers.convolution(
                            Math.ceilDiv(32, shrink),
                            56 / stage / (shrink > 1 ? 2 : 1),
                            Math.max(64 * stage / shrink, 16)),
                    new Peers.Torch("convolution"),
                    0.8,
                    true));
        }
        for (boolean isCausal : List.of(false, true)) {
            rows.add(new Row(
                    (isCausal ? "Causal attention" : "Attention") + ", 16 x 4096 x 128",
                    () -> Layers.attention(Math.ceilDiv(16, shrink), side / 2, isCausal),
                    new Peers.Torch(isCausal ? "causal_attention" : "attention"),
                    0.75,
                    true));
        }
        Peer copy = new Peers.Copy();
        rows.addAll(List.of(
                new Row("Matrix times vector, f32, 8192", () -> Layers.vectorProduct("f32", side, false), copy, 0.9),
                new Row("Vector times matrix, f16, 8192", () -> Layers.vectorProduct("f16", side, true), copy, 0.9),
                new Row("Softmax, 8192 x 8192", () -> Layers.rows(Network.SOFTMAX, side), copy, 0.9),
                new Row("Layer norm, 8192 x 8192", () -> Layers.rows(Network.LAYER_NORM, side), copy, 0.9),
                new Row("Stencil, 256 x 512 x 512", () -> Layers.stencil(side / 16), copy, 0.9),
                new Row(
                        "matmul, i8, 4096 x 4096 x 4096",
                        () -> Layers.byteProduct(side / 2),
                        new Peers.Cublas(),
                        0.85,
                        true)));
        return rows;
    }

    private static Row matmul(String type, int m, int n, int k, int shrink, double target) {
        return new Row(
                "matmul, %s, %d x %d x %d".formatted(type, m, n, k),
                () -> Workloads.matmul(type, m / shrink, n / shrink, k / shrink),
                new Peers.Cublas(),
                target,
                true);
    }

    static void report(KilnClient kiln) throws Exception {
        Device gpu = kiln.capabilities().getDevices(0);
        if (gpu.getChip().isEmpty()) {
            System.out.println("\nKernels: skipped, since the server has no GPU");
            rows(1).forEach(row -> System.out.printf("  %-36s beside %s%n", row.name, row.peer.name()));
            return;
        }
        System.out.printf("%nKernels on %s (%s)%n", gpu.getName(), gpu.getDescription());
        for (Map.Entry<String, Callable<String>> row : on(kiln, gpu).entrySet()) {
            System.out.printf("  %-36s %s%n", row.getKey(), row.getValue().call());
        }
    }

    /** By each row's name, what measures it and gives its figures. The CPU device only checks the values, on less data. */
    public static SequencedMap<String, Callable<String>> on(KilnClient kiln, Device device) {
        SequencedMap<String, Callable<String>> table = new LinkedHashMap<>();
        if (device.getChip().isEmpty()) {
            rows(CPU_SHRINK)
                    .forEach(row -> table.put(row.name, () -> {
                        row.work.get().secondsInKiln(new Trial(kiln, device.getName(), 0));
                        return "right values on less data; its speed needs a GPU";
                    }));
        } else {
            rows(1).forEach(row ->
                    table.put(row.name, () -> measure(row, new Trial(kiln, device.getName(), RUN_SECONDS))));
        }
        return table;
    }

    /** The row's figures. Throws {@link AssertionError} if a result is wrong. */
    static String measure(Row row, Trial trial) throws Exception {
        Workload work = row.work.get();
        double own = work.secondsInKiln(trial);
        String rate = row.countsOperations
                ? "%8.1f TFLOP/s".formatted(work.amount() / own / 1e12)
                : "%8.1f GB/s   ".formatted(work.amount() / own / 1e9);
        String line = "%9.1f us %s  %-8s ".formatted(own * 1e6, rate, row.peer.name());
        try {
            double peer = row.peer.seconds(row, work, trial);
            return line
                    + "%9.1f us: %.1f%% of its speed; the target of %.0f%% is %s"
                            .formatted(
                                    peer * 1e6,
                                    100 * peer / own,
                                    100 * row.target,
                                    peer / own >= row.target ? "met" : "MISSED");
        } catch (Peer.Missing e) {
            return line + "skipped, since " + e.getMessage();
        }
    }
}
