package dev.kiln.runtime.cuda;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static jcuda.driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES;
import static jcuda.driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

import dev.kiln.internal.ParameterWords;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.plan.RunError;
import dev.kiln.v1.Kernel;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import jcuda.Pointer;
import jcuda.driver.CUfunction;
import jcuda.driver.CUmodule;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** A loaded kernel, with room for its parameters. The driver wants a pointer to each, and copies them during the launch. */
final class CudaFunction extends CUfunction {
    private final CudaStatus status;
    private final MemorySegment words;
    private final MemorySegment pointers;
    private final Pointer parameters;
    private final int[] frameBytes = new int[1];
    private long allowedSharedBytes;

    CudaFunction(CUmodule module, Kernel kernel, CudaStatus status) {
        this.status = status;
        int[] lengths = kernel.getParametersList().stream()
                .mapToInt(parameter -> ParameterWords.of(parameter.getSizeBytes()))
                .toArray();
        Arena arena = Arena.ofAuto();
        words = arena.allocate(JAVA_LONG, Arrays.stream(lengths).sum());
        pointers = arena.allocate(JAVA_LONG, lengths.length + 1L);
        long address = words.address();
        for (int i = 0; i < lengths.length; i++) {
            pointers.setAtIndex(JAVA_LONG, i, address);
            address += (long) lengths[i] * Long.BYTES;
        }
        parameters = Pointer.to(pointers.asByteBuffer());
        status.check(JCudaDriver.cuModuleGetFunction(this, module, kernel.getName()), kernel.getName());
        status.check(JCudaDriver.cuFuncGetAttribute(frameBytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, this));
    }

    /** Each thread's fixed stack frame. */
    int frameBytes() {
        return frameBytes[0];
    }

    void launch(LaunchSizes sizes, long[] values, CudaStreams.Stream stream) {
        if (sizes.sharedBytes() > allowedSharedBytes) {
            // A kernel gets more than 48 KiB in all only if it asks.
            check(JCudaDriver.cuFuncSetAttribute(
                    this, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int) sizes.sharedBytes()));
            allowedSharedBytes = sizes.sharedBytes();
        }
        MemorySegment.copy(values, 0, words, JAVA_LONG, 0, values.length);
        if (sizes.cluster().isPresent()) {
            check(HopperCalls.launch(getNativePointer(), sizes, stream.handle(), pointers));
            return;
        }
        LaunchSizes.Extent grid = sizes.grid();
        LaunchSizes.Extent block = sizes.block();
        check(JCudaDriver.cuLaunchKernel(
                this,
                (int) grid.x(),
                (int) grid.y(),
                (int) grid.z(),
                (int) block.x(),
                (int) block.y(),
                (int) block.z(),
                (int) sizes.sharedBytes(),
                stream,
                parameters,
                null));
    }

    /** The driver knows limits that Kiln does not, such as a kernel's own attributes. Its refusal spoils nothing. */
    private void check(int result) {
        if (result == CUresult.CUDA_ERROR_INVALID_VALUE || result == CUresult.CUDA_ERROR_INVALID_CLUSTER_SIZE) {
            throw new RunError(
                    Reason.INVALID_LAUNCH,
                    "has blocks, clusters or shared memory that the kernel or the GPU does not allow: "
                            + CUresult.stringFor(result));
        }
        status.check(result);
    }
}
