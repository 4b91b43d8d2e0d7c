package dev.kiln.sdk.cuda;

import static java.util.Objects.requireNonNull;

import dev.kiln.internal.plan.PlanRunner;
import dev.kiln.internal.plan.PlanValue;
import dev.kiln.sdk.KilnException;
import dev.kiln.v1.LaunchPlan;
import java.util.List;
import java.util.stream.IntStream;
import jcuda.driver.CUstream;

/** A function of a {@link CudaProgram}, which may launch many of the GPU's kernels. Threads may share one. */
public final class CudaKernel {
    private final CudaProgram program;
    private final LaunchPlan plan;
    private final PlanRunner runner;
    private final List<LoadedKernel> kernels;
    private final DeviceAllocator allocator;

    CudaKernel(CudaProgram program, LaunchPlan plan, List<LoadedKernel> kernels, DeviceAllocator allocator) {
        this.program = program;
        this.plan = plan;
        this.kernels = kernels;
        this.allocator = allocator;
        runner = new PlanRunner(plan);
    }

    /** The same function, with its temporaries and results from this allocator. */
    public CudaKernel withAllocator(DeviceAllocator allocator) {
        return new CudaKernel(program, plan, kernels, requireNonNull(allocator, "allocator"));
    }

    /** What it takes and gives, and its steps. */
    public LaunchPlan plan() {
        return plan;
    }

    /**
     * Gives a stream the function's work, and does not wait for it.
     *
     * @param stream of the program's context; {@code new CUstream()} is the default one
     * @param arguments for a memref or a tensor, a {@link DeviceArray}, or a {@code CUdeviceptr} if its shape is static; for a scalar, a Java number or boolean
     * @throws KilnException if the arguments do not fit the function or fail one of its guards. Nothing has been launched or allocated then
     */
    public Results launch(CUstream stream, Object... arguments) {
        requireNonNull(stream, "stream");
        List<PlanValue> values = Ports.arguments(plan, arguments);
        plan.getResultsList().forEach(Ports::element);
        DryRun.check(plan, runner, values, program.gpu(), kernels);
        var launch = new Launch(program.gpu().getMultiprocessors(), kernels, allocator, stream);
        List<PlanValue> returned = program.whileLoaded(() -> runner.run(launch, values));
        return new Results(
                IntStream.range(0, returned.size())
                        .mapToObj(i -> Ports.result(plan.getResults(i), returned.get(i)))
                        .toList(),
                launch.held(),
                () -> program.inContext(launch::freeAll));
    }
}
