package dev.kiln.conformance;

import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.i32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.sdk.CompiledProgram;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Workspace;
import dev.kiln.sdk.cuda.CudaIpc;
import dev.kiln.sdk.cuda.CudaProgram;
import dev.kiln.sdk.cuda.DeviceArray;
import dev.kiln.sdk.cuda.Results;
import dev.kiln.testing.OwnContext;
import dev.kiln.testing.SuiteSettings;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** kiln-sdk-cuda on a real GPU. The stand-in driver's tests cover it where there is none. */
class OwnContextTest {
    private final Random random = new Random(2024);

    @BeforeEach
    void requireGpu() {
        assumeTrue(
                SuiteSettings.devices().stream().anyMatch(name -> name.startsWith("cuda"))
                        && !Kiln.CLIENT.capabilities().getDevices(0).getChip().isEmpty(),
                "the server has no cuda device");
    }

    private static CudaProgram planned() throws IOException {
        Program source = Program.forText(Files.readString(TestServer.root().resolve("examples/programs/planned.mlir")));
        return CudaProgram.load(CompiledProgram.of(Kiln.CLIENT.compile(source, CudaProgram.chip())));
    }

    @Test
    void plans_ofAReductionAndAProduct_giveJavasValues() throws IOException {
        Tensor x = Data.whole(random, 2, "f32", 3_000_001);
        Tensor a = Data.whole(random, 8, "bf16", 1000, 256);
        Tensor b = Data.whole(random, 8, "bf16", 256, 256);
        double[] left = Data.elements(a);
        double[] right = Data.elements(b);
        try (var gpu = new OwnContext();
                CudaProgram program = planned()) {
            DeviceArray sum = gpu.upload(Tensor.scalar(f32, 5));
            program.kernel("sum_of_squares")
                    .launch(gpu.stream, gpu.upload(x), sum.pointer())
                    .close();
            try (Results product = program.kernel("product").launch(gpu.stream, gpu.upload(a), gpu.upload(b))) {
                Data.assertValues(
                        gpu.download(product.array(0)),
                        IntStream.range(0, 1000 * 256)
                                .mapToDouble(at -> IntStream.range(0, 256)
                                        .mapToDouble(k -> left[at / 256 * 256 + k] * right[k * 256 + at % 256])
                                        .sum())
                                .toArray());
            }
            assertThat(gpu.download(sum).toDouble())
                    .isEqualTo(
                            5 + Arrays.stream(Data.elements(x)).map(v -> v * v).sum());
        }
    }

    @Test
    void ipc_inEachDirection_sharesTheMemory() {
        assumeTrue(Kiln.CLIENT.capabilities().getSharesMemory(), "the server shares no memory");
        Tensor values = Tensor.of(random.ints(1000).toArray());
        try (var gpu = new OwnContext();
                Workspace workspace = Kiln.CLIENT.open("cuda:0");
                DeviceBuffer mine = CudaIpc.share(gpu.upload(values), workspace);
                DeviceBuffer theirs = workspace.allocate(i32, 1000);
                CudaIpc opened = CudaIpc.open(theirs)) {
            theirs.copyFrom(mine);

            assertThat(gpu.download(opened.array())).isEqualTo(values);
        }
    }
}
