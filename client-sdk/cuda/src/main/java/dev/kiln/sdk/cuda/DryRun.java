package dev.kiln.sdk.cuda;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.plan.PlanDevice;
import dev.kiln.internal.plan.PlanRunner;
import dev.kiln.internal.plan.PlanValue;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.plan.TensorMap;
import dev.kiln.v1.Device;
import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.Kernel;
import dev.kiln.v1.KernelParameter;
import dev.kiln.v1.LaunchPlan;
import java.util.List;

/** Goes through a plan and gives the GPU nothing. No plan reads device memory, so this meets every error of the arguments'. */
final class DryRun implements PlanDevice {
    /** No GPU has memory there, so a guard finds temporaries apart from all arguments. */
    private long nextAddress = 1L << 62;

    private final Device gpu;
    private final List<LoadedKernel> kernels;
    private int site = -1;
    private long maps;

    private DryRun(Device gpu, List<LoadedKernel> kernels) {
        this.gpu = gpu;
        this.kernels = kernels;
    }

    static void check(
            LaunchPlan plan, PlanRunner runner, List<PlanValue> arguments, Device gpu, List<LoadedKernel> kernels) {
        var dry = new DryRun(gpu, kernels);
        try {
            var unused = runner.run(dry, arguments);
        } catch (Failure e) {
            throw Driver.error(e);
        } catch (RunError e) {
            Diagnostic op = dry.site < 0 ? Diagnostic.getDefaultInstance() : plan.getSites(dry.site);
            throw Driver.error(Failure.at(e.reason(), op, String.valueOf(e.getMessage())));
        }
    }

    @Override
    public void at(int site) {
        this.site = site;
    }

    @Override
    public int multiprocessors() {
        return gpu.getMultiprocessors();
    }

    @Override
    public long allocate(long bytes) {
        if (bytes > gpu.getMemoryBytes()) {
            throw new RunError(
                    Reason.OUT_OF_MEMORY, "allocates " + bytes + " bytes, and the GPU has " + gpu.getMemoryBytes());
        }
        long address = nextAddress;
        nextAddress += (bytes / Launch.ALIGNMENT + 1) * Launch.ALIGNMENT;
        return address;
    }

    @Override
    public void free(long address) {}

    @Override
    public void copy(long to, long from, long bytes) {}

    @Override
    public long tensorMap(LaunchPlan.TensorMap step, long address, long[] sizes, long[] strides, long[] box) {
        TensorMap.of(step, sizes, strides, box).check(address);
        return ++maps;
    }

    @Override
    public void launch(
            LaunchPlan.Launch step, long[] grid, long[] block, long[] cluster, long sharedBytes, long[] parameters) {
        Kernel kernel = kernels.get(step.getKernel()).description;
        LaunchSizes.of(grid, block, cluster, sharedBytes).forKernel(kernel).check(kernel, gpu);
        for (int i = 0; i < parameters.length; i++) {
            KernelParameter parameter = kernel.getParameters(i);
            if (parameter.getRole() == KernelParameter.Role.ROLE_TENSOR_MAP
                    ? parameters[i] < 1 || parameters[i] > maps
                    : parameter.getSizeBytes() > Long.BYTES) {
                throw new RunError(
                        Reason.INVALID_REQUEST,
                        "has a damaged launch plan: parameter " + i + " does not fit @" + kernel.getName());
            }
        }
    }
}
