import static jcuda.driver.JCudaDriver.*;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.sdk.CompiledProgram;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.cuda.CudaProgram;
import dev.kiln.sdk.cuda.DeviceArray;
import dev.kiln.sdk.cuda.Results;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUstream;
import org.junit.jupiter.api.Test;

/** An engine with a context of its own, and no Kiln. The stand-in driver computes nothing, so there only the launches count. */
class SavedFileTest {
    private final boolean computes = System.getenv("FAKE_CUDA_TRACE") == null;
    private final Random random = new Random(7);

    @Test
    void reductionAndProduct_fromASavedFile_run() throws Exception {
        setExceptionsEnabled(true);
        cuInit(0);
        var device = new CUdevice();
        var context = new CUcontext();
        var stream = new CUstream();
        cuDeviceGet(device, 0);
        cuDevicePrimaryCtxRetain(context, device);
        cuCtxSetCurrent(context);
        cuStreamCreate(stream, 0);
        double[] x = random.ints(5_000_001, -2, 3).asDoubleStream().toArray();
        double[] a = random.ints(4096 * 256, -8, 9).asDoubleStream().toArray();
        double[] b = random.ints(256 * 256, -8, 9).asDoubleStream().toArray();

        try (CudaProgram program = CudaProgram.load(CompiledProgram.read(Path.of(System.getenv("SAVED_FILE"))))) {
            DeviceArray sum = upload(Type.f32, new double[1]);
            program.kernel("sum_of_squares").launch(stream, upload(Type.f32, x, x.length), sum.pointer());
            try (Results product = program.kernel("product")
                    .launch(stream, upload(Type.bf16, a, 4096, 256), upload(Type.bf16, b, 256, 256))) {
                cuStreamSynchronize(stream);
                float[] c = download(product.array(0), 4096 * 256);
                for (int at = 0; computes && at < c.length; at++) {
                    double expected = 0;
                    for (int k = 0; k < 256; k++) {
                        expected += a[at / 256 * 256 + k] * b[k * 256 + at % 256];
                    }
                    assertEquals(expected, c[at]);
                }
                assertEquals("f32[4096, 256]", product.array(0).toString());
            }
            if (computes) {
                assertEquals(Arrays.stream(x).map(v -> v * v).sum(), download(sum, 1)[0]);
            }
        }
    }

    private static DeviceArray upload(Type type, double[] values, long... shape) {
        ByteBuffer source = Tensor.of(type, values).bytes();
        ByteBuffer bytes = ByteBuffer.allocateDirect(source.remaining()).put(source).flip();
        var pointer = new CUdeviceptr();
        cuMemAlloc(pointer, bytes.limit());
        cuMemcpyHtoD(pointer, Pointer.to(bytes), bytes.limit());
        return DeviceArray.of(pointer, type, shape);
    }

    private static float[] download(DeviceArray array, int count) {
        float[] values = new float[count];
        cuMemcpyDtoH(Pointer.to(values), array.pointer(), (long) count * Float.BYTES);
        return values;
    }
}
