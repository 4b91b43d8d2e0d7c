package dev.kiln.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUfunction;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;

/** The peer of {@link Launches}: the same kernel, launched by JCuda in this process with its parameters made once. */
final class LocalLaunches implements AutoCloseable {
    private static final long BYTES = (long) Launches.FLOATS * Float.BYTES;

    private final CUdevice device = new CUdevice();
    private final CUfunction kernel = new CUfunction();
    private final CUdeviceptr x = new CUdeviceptr();
    private final CUdeviceptr y = new CUdeviceptr();

    LocalLaunches(int ordinal, String ptx, float[] values) {
        JCudaDriver.setExceptionsEnabled(true);
        JCudaDriver.cuInit(0);
        JCudaDriver.cuDeviceGet(device, ordinal);
        CUcontext context = new CUcontext();
        JCudaDriver.cuDevicePrimaryCtxRetain(context, device);
        JCudaDriver.cuCtxSetCurrent(context);
        CUmodule module = new CUmodule();
        JCudaDriver.cuModuleLoadData(module, (ptx + "\0").getBytes(UTF_8));
        JCudaDriver.cuModuleGetFunction(kernel, module, "saxpy");
        JCudaDriver.cuMemAlloc(x, BYTES);
        JCudaDriver.cuMemAlloc(y, BYTES);
        JCudaDriver.cuMemcpyHtoD(x, Pointer.to(values), BYTES);
    }

    /** Zeroes y, launches so many times, and gives y. */
    float[] run(int count) {
        float[] result = new float[Launches.FLOATS];
        JCudaDriver.cuMemcpyHtoD(y, Pointer.to(result), BYTES);
        List<Pointer> each = new ArrayList<>(List.of(Pointer.to(new float[] {1})));
        for (CUdeviceptr memref : List.of(x, y)) {
            each.addAll(List.of(Pointer.to(memref), Pointer.to(memref), word(0), word(Launches.FLOATS), word(1)));
        }
        Pointer parameters = Pointer.to(each.toArray(Pointer[]::new));
        for (int i = 0; i < count; i++) {
            JCudaDriver.cuLaunchKernel(kernel, 1, 1, 1, Launches.FLOATS, 1, 1, 0, null, parameters, null);
        }
        JCudaDriver.cuMemcpyDtoH(Pointer.to(result), y, BYTES);
        return result;
    }

    private static Pointer word(long value) {
        return Pointer.to(new long[] {value});
    }

    /** The context takes its module and its memory with it. */
    @Override
    public void close() {
        JCudaDriver.cuDevicePrimaryCtxRelease(device);
    }
}
