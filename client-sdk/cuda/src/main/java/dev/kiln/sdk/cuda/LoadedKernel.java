package dev.kiln.sdk.cuda;

import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.plan.LaunchSizes.Extent;
import dev.kiln.v1.Kernel;
import java.util.List;
import jcuda.Pointer;
import jcuda.driver.CUfunction;
import jcuda.driver.CUfunction_attribute;
import jcuda.driver.CUmodule;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;

/** One entry of a loaded module. */
final class LoadedKernel {
    final Kernel description;
    private final CUfunction function = new CUfunction();
    private long allowedSharedBytes;

    LoadedKernel(CUmodule module, Kernel description) {
        this.description = description;
        Driver.check(
                JCudaDriver.cuModuleGetFunction(function, module, description.getName()),
                "find the kernel " + description.getName());
    }

    void launch(LaunchSizes sizes, CUstream stream, List<byte[]> parameters) {
        allow(sizes.sharedBytes());
        Extent grid = sizes.grid();
        Extent block = sizes.block();
        int result = sizes.cluster().isPresent()
                ? HopperCalls.launch(function, sizes, stream, parameters)
                : JCudaDriver.cuLaunchKernel(
                        function,
                        (int) grid.x(),
                        (int) grid.y(),
                        (int) grid.z(),
                        (int) block.x(),
                        (int) block.y(),
                        (int) block.z(),
                        (int) sizes.sharedBytes(),
                        stream,
                        Pointer.to(parameters.stream().map(Pointer::to).toArray(Pointer[]::new)),
                        null);
        Driver.check(result, "launch " + description.getName());
    }

    /** A kernel gets more than 48 KiB in all only if it asks. */
    private synchronized void allow(long sharedBytes) {
        if (sharedBytes > allowedSharedBytes) {
            Driver.check(
                    JCudaDriver.cuFuncSetAttribute(
                            function, CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)
                                    sharedBytes),
                    "give " + description.getName() + " " + sharedBytes + " bytes of shared memory");
            allowedSharedBytes = sharedBytes;
        }
    }
}
