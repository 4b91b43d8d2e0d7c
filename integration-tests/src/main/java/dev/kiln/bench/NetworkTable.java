package dev.kiln.bench;

import dev.kiln.sdk.Argument;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.testing.SuiteSettings;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Device;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The speed of each {@link Network}, beside {@code torch.compile}. Both get the same inputs, and the same check. */
public final class NetworkTable {
    /** Once its compiles have taken this long, no more are started, so that the doctor has time for its other checks. */
    private static final Duration PEERS_TIME = Duration.ofMinutes(2);

    /** The networks that have a target, with the changes that give them the sizes of real work. */
    static final Map<Network, String> LARGE = new EnumMap<>(Map.of(
            Network.TRANSFORMER, "128=2048 256=1024 512=4096 4=16 3.906250e-03=9.765625e-04",
            Network.RESIDUAL_BLOCK, "2=32 28=56 30=58"));

    private final Trial trial;
    private final String python;
    private Duration left;

    NetworkTable(Trial trial, String python, Duration peersTime) {
        this.trial = trial;
        this.python = python;
        left = peersTime;
    }

    static void report(KilnClient kiln) throws Exception {
        Device gpu = kiln.capabilities().getDevices(0);
        if (gpu.getChip().isEmpty()) {
            System.out.println("\nNetworks beside torch.compile: skipped, since the server has no GPU");
            return;
        }
        System.out.printf("%nNetworks on %s (%s)%n", gpu.getName(), gpu.getDescription());
        for (var row : on(kiln, gpu).entrySet()) {
            System.out.printf("  %-20s %s%n", row.getKey(), row.getValue().call());
        }
    }

    /** By each network's name, what measures it and gives its figures. The CPU device only checks the values. */
    public static SequencedMap<String, Callable<String>> on(KilnClient kiln, Device device) {
        var table =
                new NetworkTable(new Trial(kiln, device.getName(), GpuTable.RUN_SECONDS), Peers.python(), PEERS_TIME);
        SequencedMap<String, Callable<String>> rows = new LinkedHashMap<>();
        if (!device.getChip().isEmpty()) {
            LARGE.forEach((network, sizes) -> rows.put("large " + network, () -> table.measure(network, sizes)));
        }
        for (Network network : Network.values()) {
            rows.put(network.toString(), () -> {
                if (!device.getChip().isEmpty()) {
                    return table.measure(network, "");
                }
                table.check(network, SuiteSettings.inGpuShapes(device.getName()));
                return "right values; its speed, and torch.compile's, need a GPU";
            });
        }
        return rows;
    }

    /** Runs it once. Throws {@link AssertionError} if the result is wrong. */
    void check(Network network, CompileOptions options) {
        Workload work = network.workload();
        List<Argument> arguments = new ArrayList<>(work.arguments());
        arguments.add(Tensor.scalar(Type.index, 1));
        Call call = Call.forProgram(work.program())
                .withDevice(trial.device())
                .withOptions(options)
                .withArguments(arguments);
        work.check(trial.kiln().run(call).argument(arguments.size() - 2).toFloatArray(), 1);
    }

    /** The row's figures. Throws {@link AssertionError} if Kiln's result is wrong. */
    String measure(Network network, String sizes) throws Exception {
        Workload work = network.workload(network.text(sizes));
        double own = work.secondsInKiln(trial);
        String line = "%9.1f us  torch.compile ".formatted(own * 1e6);
        try {
            double peer = secondsInTorch(network, work);
            return line
                    + "%9.1f us: %.1f%% of its speed".formatted(peer * 1e6, 100 * peer / own)
                    + (sizes.isEmpty() ? "" : "; the target of 100% is " + (peer >= own ? "met" : "MISSED"));
        } catch (Peer.Missing e) {
            return line + "skipped, since " + e.getMessage();
        }
    }

    double secondsInTorch(Network network, Workload work) throws Peer.Missing, IOException, InterruptedException {
        if (!left.isPositive()) {
            throw new Peer.Missing("the earlier networks took all of its time; --only can name this one");
        }
        long start = System.nanoTime();
        try (Scratch scratch = Scratch.create()) {
            List<Tensor> tensors = new ArrayList<>(work.arguments());
            Tensor output = tensors.removeLast();
            tensors.add(Tensor.of(IntStream.range(0, output.size())
                            .mapToDouble(work.expected())
                            .toArray())
                    .withShape(output.shape()));
            List<String> arguments = new ArrayList<>(List.of(network.toString()));
            for (Tensor tensor : tensors) {
                arguments.add(
                        write(tensor, scratch.directory(), arguments.size()).toString());
            }
            return Peers.inTorch(python, scratch, "torch_networks.py", trial, arguments);
        } finally {
            left = left.minusNanos(System.nanoTime() - start);
        }
    }

    /** The file's name has the type and the shape, so that the peer needs no NumPy. */
    private static Path write(Tensor tensor, Path directory, int position) throws IOException {
        String shape = Arrays.stream(tensor.shape()).mapToObj(Long::toString).collect(Collectors.joining("x"));
        byte[] bytes = new byte[tensor.bytes().remaining()];
        tensor.bytes().get(bytes);
        return Files.write(directory.resolve(position + "." + shape + "." + tensor.elementType()), bytes);
    }
}
