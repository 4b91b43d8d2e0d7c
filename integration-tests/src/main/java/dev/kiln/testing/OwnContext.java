package dev.kiln.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Longs;
import dev.kiln.internal.Scalar;
import dev.kiln.sdk.CompiledProgram;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.cuda.CudaProgram;
import dev.kiln.sdk.cuda.DeviceArray;
import dev.kiln.sdk.cuda.Results;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.LaunchPlan;
import dev.kiln.v1.RunRequest;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;

/** The first GPU as an engine with a context of its own has it: current on this thread, with a stream, until this is closed. */
public final class OwnContext implements AutoCloseable {
    public final CUstream stream = new CUstream();
    private final List<CUdeviceptr> allocations = new ArrayList<>();

    /** The context stays open for the next, since opening one takes long. */
    public OwnContext() {
        var device = new CUdevice();
        var context = new CUcontext();
        check(JCudaDriver.cuInit(0));
        check(JCudaDriver.cuDeviceGet(device, 0));
        check(JCudaDriver.cuDevicePrimaryCtxRetain(context, device));
        check(JCudaDriver.cuCtxSetCurrent(context));
        check(JCudaDriver.cuStreamCreate(stream, 0));
    }

    static List<Tensor> launch(RunRequest request, CompileResponse compiled, LaunchPlan plan, List<Tensor> arguments) {
        try (var gpu = new OwnContext();
                CudaProgram program = CudaProgram.load(CompiledProgram.of(compiled))) {
            Object[] values = new Object[arguments.size()];
            for (int i = 0; i < values.length; i++) {
                int first = FromPlans.first(request, i);
                values[i] = first < i
                        ? values[first]
                        : plan.getArguments(i).hasOffset() ? gpu.upload(arguments.get(i)) : arguments.get(i);
            }
            try (Results results = program.kernel(plan.getFunction()).launch(gpu.stream, values)) {
                for (int i = 0; i < values.length; i++) {
                    if (values[i] instanceof DeviceArray array) {
                        arguments.set(i, gpu.download(array));
                    }
                }
                return IntStream.range(0, results.size())
                        .mapToObj(i ->
                                plan.getResults(i).hasOffset() ? gpu.download(results.array(i)) : results.scalar(i))
                        .toList();
            }
        }
    }

    public DeviceArray upload(Tensor tensor) {
        var pointer = new CUdeviceptr();
        ByteBuffer bytes = ByteBuffer.allocateDirect(tensor.bytes().remaining() + 1)
                .put(tensor.bytes())
                .flip();
        check(JCudaDriver.cuMemAlloc(pointer, bytes.capacity()));
        allocations.add(pointer);
        check(JCudaDriver.cuMemcpyHtoD(pointer, Pointer.to(bytes), bytes.limit()));
        return DeviceArray.of(pointer, tensor.elementType(), tensor.shape());
    }

    /** Waits for the stream. The array may have any strides that are not negative. */
    public Tensor download(DeviceArray array) {
        int width = Scalar.named(array.elementType().toString()).orElseThrow().bytes();
        int count = Math.toIntExact(array.shape().stream().reduce(1L, Math::multiplyExact));
        byte[] span = new byte[count == 0 ? 0 : (position(array, count - 1) + 1) * width];
        check(JCudaDriver.cuStreamSynchronize(stream));
        if (count > 0) {
            check(JCudaDriver.cuMemcpyDtoH(Pointer.to(span), array.pointer(), span.length));
        }
        ByteBuffer packed = ByteBuffer.allocate(count * width);
        IntStream.range(0, count).forEach(i -> packed.put(span, position(array, i) * width, width));
        return Tensor.ofBytes(array.elementType(), packed.flip()).withShape(Longs.toArray(array.shape()));
    }

    private static int position(DeviceArray array, long element) {
        long position = 0;
        for (int axis = array.shape().size() - 1; axis >= 0; axis--) {
            position += element % array.shape().get(axis) * array.strides().get(axis);
            element /= array.shape().get(axis);
        }
        return Math.toIntExact(position);
    }

    private static void check(int result) {
        assertThat(CUresult.stringFor(result)).isEqualTo("CUDA_SUCCESS");
    }

    @Override
    public void close() {
        allocations.forEach(pointer -> check(JCudaDriver.cuMemFree(pointer)));
        check(JCudaDriver.cuStreamDestroy(stream));
    }
}
