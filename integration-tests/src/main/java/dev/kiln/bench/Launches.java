package dev.kiln.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Call;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.v1.Device;
import java.io.IOException;
import java.util.concurrent.Callable;

/** What a tiny launch costs when many are pipelined through a workspace, beside the same launches from JCuda. */
final class Launches {
    static final int FLOATS = 32;

    private static final int WARM_ROUNDS = 3;
    private static final int ROUNDS = 7;

    private final KilnClient kiln;
    private final int count;
    private final Program program;
    private final float[] x = new float[FLOATS];

    Launches(KilnClient kiln, int count) throws IOException {
        this.kiln = kiln;
        this.count = count;
        program = Program.forText(Sources.read("launch.mlir"));
        for (int i = 0; i < FLOATS; i++) {
            x[i] = i;
        }
    }

    void report(Device device) throws Exception {
        System.out.printf("%n%d pipelined launches on %s%n", count, device.getName());
        double pipelined = inWorkspace(device.getName());
        System.out.printf("  %-34s %9.1f us each%n", "Runs in a workspace", 1e6 * pipelined);
        if (device.getChip().isEmpty()) {
            System.out.println("  Launches from local JCuda: skipped, since the server has no GPU");
            return;
        }
        String ptx = kiln.compile(program, device.getChip()).getModules(0).getPtx();
        double local;
        try (LocalLaunches peer =
                new LocalLaunches(Integer.parseInt(device.getName().replace("cuda:", "")), ptx, x)) {
            local = secondsEach(() -> peer.run(count));
        }
        System.out.printf("  %-34s %9.1f us each%n", "Launches from local JCuda", 1e6 * local);
        Targets.atMost("Kiln's time over JCuda's", pipelined / local, 3);
    }

    /** Seconds for each launch. Throws {@link AssertionError} if a result is wrong. */
    double inWorkspace(String device) throws Exception {
        try (Workspace workspace = kiln.open(device)) {
            DeviceBuffer y = workspace.allocate(Type.f32, FLOATS);
            Call call = Call.forArtifact(kiln.compile(program).getArtifactId())
                    .withArguments(workspace.upload(Tensor.of(x)), y);
            return secondsEach(() -> {
                y.upload(Tensor.of(new float[FLOATS]));
                for (int i = 0; i < count; i++) {
                    var _ = workspace.submit(call);
                }
                return y.download().toFloatArray();
            });
        }
    }

    /** A round zeroes y, launches, and reads y. */
    private double secondsEach(Callable<float[]> round) throws Exception {
        float[] expected = new float[FLOATS];
        for (int i = 0; i < FLOATS; i++) {
            expected[i] = count * x[i];
        }
        Samples warmUp = new Samples();
        Samples samples = new Samples();
        for (int i = -WARM_ROUNDS; i < ROUNDS; i++) {
            (i < 0 ? warmUp : samples).add(round, y -> assertThat(y).isEqualTo(expected));
        }
        return samples.median() / count;
    }
}
