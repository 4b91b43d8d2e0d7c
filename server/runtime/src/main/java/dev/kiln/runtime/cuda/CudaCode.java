package dev.kiln.runtime.cuda;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static jcuda.driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

import dev.kiln.internal.ParameterWords;
import dev.kiln.internal.Reason;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.LaunchSizes;
import dev.kiln.runtime.device.RunError;
import dev.kiln.v1.Kernel;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import jcuda.Pointer;
import jcuda.driver.CUfunction;
import jcuda.driver.CUmodule;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** PTX that the driver has compiled and loaded. */
final class CudaCode implements Device.Code {
    /** A kernel, with room for its parameters. The driver wants a pointer to each, and copies them during the launch. */
    private static final class Function extends CUfunction {
        final MemorySegment words;
        final MemorySegment pointers;
        final Pointer parameters;
        long allowedSharedBytes;

        Function(Kernel kernel) {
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
        }

        long handle() {
            return getNativePointer();
        }
    }

    private final CudaStatus status;
    private final CudaStreams streams;
    private final CUmodule module = new CUmodule();
    private final List<Function> functions = new ArrayList<>();

    CudaCode(DeviceImage image, CudaStatus status, CudaStreams streams) {
        this.status = status;
        this.streams = streams;
        status.check(JCudaDriver.cuModuleLoadData(module, (image.getCode().toStringUtf8() + "\0").getBytes(UTF_8)));
        for (Kernel kernel : image.getKernelsList()) {
            var function = new Function(kernel);
            status.check(JCudaDriver.cuModuleGetFunction(function, module, kernel.getName()), kernel.getName());
            functions.add(function);
        }
    }

    @Override
    public void launch(int kernel, LaunchSizes sizes, long[] parameters, int stream) {
        Function function = functions.get(kernel);
        if (sizes.sharedBytes() > function.allowedSharedBytes) {
            // A kernel gets more than 48 KiB in all only if it asks.
            status.check(JCudaDriver.cuFuncSetAttribute(
                    function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int) sizes.sharedBytes()));
            function.allowedSharedBytes = sizes.sharedBytes();
        }
        MemorySegment.copy(parameters, 0, function.words, JAVA_LONG, 0, parameters.length);
        CudaStreams.Stream queue = streams.forWork(stream);
        if (sizes.cluster().isPresent()) {
            int result = HopperCalls.launch(function.handle(), sizes, queue.handle(), function.pointers);
            if (result == CUresult.CUDA_ERROR_INVALID_CLUSTER_SIZE) {
                throw new RunError(
                        Reason.INVALID_LAUNCH,
                        "has clusters that do not fit the GPU, or the kernel's own size for them");
            }
            status.check(result);
            return;
        }
        LaunchSizes.Extent grid = sizes.grid();
        LaunchSizes.Extent block = sizes.block();
        status.check(JCudaDriver.cuLaunchKernel(
                function,
                (int) grid.x(),
                (int) grid.y(),
                (int) grid.z(),
                (int) block.x(),
                (int) block.y(),
                (int) block.z(),
                (int) sizes.sharedBytes(),
                queue,
                function.parameters,
                null));
    }

    @Override
    public void close() {
        if (!status.spoiled()) {
            status.check(JCudaDriver.cuModuleUnload(module));
        }
    }
}
