package dev.kiln.sdk.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.kiln.internal.Chips;
import dev.kiln.internal.Failure;
import dev.kiln.internal.LaunchLimits;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.PlanChecks;
import dev.kiln.sdk.CompiledProgram;
import dev.kiln.sdk.KilnException;
import dev.kiln.v1.Device;
import dev.kiln.v1.DeviceModule;
import dev.kiln.v1.Kernel;
import dev.kiln.v1.LaunchPlan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdevice_attribute;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;

/**
 * A compiled program in the caller's own CUDA context.
 *
 * <pre>{@code
 * try (CudaProgram program = CudaProgram.load(CompiledProgram.read(Path.of("scale.kiln")))) {
 *     CudaKernel scale = program.kernel("main");
 *     scale.launch(stream, 2f, DeviceArray.of(x, f32, n));
 *     cuStreamSynchronize(stream);
 * }
 * }</pre>
 */
public final class CudaProgram implements AutoCloseable {
    private final CUcontext context = new CUcontext();
    private final Device gpu;
    private final CompiledProgram compiled;
    private final Map<Integer, CUmodule> modules = new HashMap<>();
    private final Map<String, CudaKernel> functions = new HashMap<>();

    /** Launches share it, so that none meets a module that is being unloaded. */
    private final ReadWriteLock use = new ReentrantReadWriteLock();

    private boolean closed;

    private CudaProgram(CompiledProgram compiled) {
        this.compiled = compiled;
        int capability = capability();
        var unused = JCudaDriver.cuCtxGetCurrent(context);
        gpu = describe(capability);
        for (LaunchPlan plan : compiled.toProto().getPlansList()) {
            if (Chips.ALL.stream().noneMatch(chip -> chip.name().equals(plan.getChip()) && chip.runsOn(capability))) {
                throw Driver.error(
                        Reason.DEVICE_NOT_AVAILABLE,
                        "the program is compiled for " + plan.getChip() + ", which a GPU of compute capability "
                                + capability / 10 + "." + capability % 10 + " cannot run; compile it for "
                                + (gpu.getChip().isEmpty() ? "a later GPU" : gpu.getChip()));
            }
        }
    }

    /**
     * Loads a program's modules into the calling thread's current context. Any thread may use it afterwards.
     *
     * @throws KilnException if there is no such context, or the program is for another chip
     */
    public static CudaProgram load(CompiledProgram compiled) {
        var program = new CudaProgram(requireNonNull(compiled, "compiled"));
        try {
            compiled.toProto().getPlansList().forEach(program::add);
        } catch (RuntimeException e) {
            program.close();
            throw e;
        }
        return program;
    }

    /** The chip to compile for, so as to get the best code for the current context's GPU: {@code "sm_90a"}. */
    public static String chip() {
        return Chips.newestFor(capability());
    }

    /** The function of this name. If it has no launch plan, the exception says why. */
    public CudaKernel kernel(String function) {
        CudaKernel kernel = functions.get(requireNonNull(function, "function"));
        if (kernel == null) {
            throw Driver.error(
                    Reason.UNKNOWN_ENTRY,
                    compiled.toProto().getDiagnosticsList().stream()
                            .filter(remark -> remark.getMessage().startsWith("@" + function + " has no launch plan"))
                            .map(Failure::describe)
                            .findFirst()
                            .orElse("the program has no launch plan for @" + function + "; it has plans for "
                                    + compiled.functions()));
        }
        return kernel;
    }

    /** Waits for the context's work, which may be using the modules, and unloads them. */
    @Override
    public void close() {
        use.writeLock().lock();
        try {
            if (!closed) {
                closed = true;
                inContext(() -> {
                    var unused = JCudaDriver.cuCtxSynchronize();
                    modules.values().forEach(JCudaDriver::cuModuleUnload);
                });
            }
        } finally {
            use.writeLock().unlock();
        }
    }

    Device gpu() {
        return gpu;
    }

    <T> T whileLoaded(Supplier<T> work) {
        use.readLock().lock();
        try {
            if (closed) {
                throw new IllegalStateException("the program is closed");
            }
            return inContext(work);
        } finally {
            use.readLock().unlock();
        }
    }

    void inContext(Runnable work) {
        var unused = inContext(() -> {
            work.run();
            return true;
        });
    }

    private <T> T inContext(Supplier<T> work) {
        Driver.check(JCudaDriver.cuCtxPushCurrent(context), "use the program's context");
        try {
            return work.get();
        } finally {
            var unused = JCudaDriver.cuCtxPopCurrent(new CUcontext());
        }
    }

    private void add(LaunchPlan plan) {
        List<Kernel> described = PlanChecks.ofCompiled(plan, compiled.toProto().getModulesList());
        List<LoadedKernel> kernels = IntStream.range(0, described.size())
                .mapToObj(i -> new LoadedKernel(
                        modules.computeIfAbsent(plan.getKernels(i).getModule(), this::loadModule), described.get(i)))
                .toList();
        functions.put(plan.getFunction(), new CudaKernel(this, plan, kernels, DeviceAllocator.STREAM_ORDERED));
    }

    private CUmodule loadModule(int position) {
        DeviceModule source = compiled.toProto().getModules(position);
        var module = new CUmodule();
        // A cubin saves the driver's compile, but fits fewer GPUs than its PTX.
        boolean binary = !source.getCubin().isEmpty()
                && compiled.toProto().getPlans(0).getChip().equals(gpu.getChip());
        Driver.check(
                JCudaDriver.cuModuleLoadData(
                        module, binary ? source.getCubin().toByteArray() : (source.getPtx() + "\0").getBytes(UTF_8)),
                "load the module " + source.getName());
        return module;
    }

    private static int capability() {
        return 10 * attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
                + attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    }

    private static Device describe(int capability) {
        long[] bytes = new long[1];
        Driver.check(JCudaDriver.cuDeviceTotalMem(bytes, device()), "describe the GPU");
        return Device.newBuilder()
                .setName("the GPU")
                .setChip(Chips.newestFor(capability))
                .setMemoryBytes(bytes[0])
                .setMaxThreadsPerBlock(LaunchLimits.MAX_THREADS_PER_BLOCK)
                .setMaxBlockSize(LaunchLimits.MAX_BLOCK)
                .setMaxGridSize(LaunchLimits.MAX_GRID)
                .setMaxSharedMemoryBytes(
                        attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN))
                .setMultiprocessors(attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))
                .build();
    }

    private static int attribute(int which) {
        int[] value = new int[1];
        Driver.check(JCudaDriver.cuDeviceGetAttribute(value, which, device()), "describe the GPU");
        return value[0];
    }

    private static CUdevice device() {
        var device = new CUdevice();
        Driver.check(
                JCudaDriver.cuCtxGetDevice(device), "find this thread's context, which the caller must make current");
        return device;
    }
}
