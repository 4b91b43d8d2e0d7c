package dev.kiln.runtime.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_CLOCK_RATE;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_MODE;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;

import com.google.rpc.Code;
import dev.kiln.internal.Chips;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.plan.TensorMap;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Ipc;
import dev.kiln.runtime.device.Pool;
import dev.kiln.runtime.device.Timing;
import dev.kiln.v1.Dim3;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import jcuda.driver.CUcomputemode;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/** One GPU, through its primary context. */
final class CudaDevice implements Device {
    private static final int NAME_BYTES = 256;

    /** The pool may keep one part in this many of the GPU's memory. */
    private static final int POOL_SHARE = 4;

    private static final long PAGE_BYTES = 2 << 20;

    private final CudaStatus status = new CudaStatus();
    private final CudaStreams streams = new CudaStreams(status);
    private final CudaMemory memory = new CudaMemory(status, streams);
    private final Ipc ipc = new CudaIpc(status, streams, memory);
    private final CUdevice device = new CUdevice();
    private final dev.kiln.v1.Device description;
    private final Pool pool;
    private final CudaStacks stacks;
    private final CudaModules modules;
    private final int computeMode;
    private @Nullable CUcontext context;
    private @Nullable CudaTransfers transfers;

    CudaDevice(int ordinal, Driver driver) {
        status.check(JCudaDriver.cuDeviceGet(device, ordinal));
        byte[] model = new byte[NAME_BYTES];
        long[] bytes = new long[1];
        status.check(JCudaDriver.cuDeviceGetName(model, model.length, device));
        status.check(JCudaDriver.cuDeviceTotalMem(bytes, device));
        int capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
                + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
        description = dev.kiln.v1.Device.newBuilder()
                .setName("cuda:" + ordinal)
                .setDescription(new String(model, UTF_8).split("\0", 2)[0])
                .setChip(Chips.newestFor(capability))
                .setMemoryBytes(bytes[0])
                .setMaxThreadsPerBlock(attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK))
                .setMaxBlockSize(attributes(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X))
                .setMaxGridSize(attributes(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X))
                .setMaxSharedMemoryBytes(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN))
                .setMultiprocessors(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))
                .build();
        computeMode = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE);
        pool = new Pool(description.getName(), memory, bytes[0] / POOL_SHARE, PAGE_BYTES);
        long threads =
                (long) description.getMultiprocessors() * attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
        stacks = new CudaStacks(status, streams, pool, threads);
        modules = new CudaModules(status, streams, stacks, driver);
    }

    /** Why Kiln cannot use this GPU at all. */
    Optional<String> obstacle() {
        String gpu = description.getName() + " (" + description.getDescription() + ")";
        if (description.getChip().isEmpty()) {
            return Optional.of(gpu + " is older than sm_75. Use a T4 or a later GPU");
        }
        return computeMode == CUcomputemode.CU_COMPUTEMODE_PROHIBITED
                ? Optional.of(
                        gpu + " is in the prohibited compute mode. Its operator can change that with nvidia-smi -c")
                : Optional.empty();
    }

    private int attribute(int which) {
        int[] value = new int[1];
        status.check(JCudaDriver.cuDeviceGetAttribute(value, which, device));
        return value[0];
    }

    /** The attributes for y and z follow the one for x. */
    private Dim3 attributes(int x) {
        return Dim3.newBuilder()
                .setX(attribute(x))
                .setY(attribute(x + 1))
                .setZ(attribute(x + 2))
                .build();
    }

    @Override
    public dev.kiln.v1.Device describe() {
        return description;
    }

    /** A context takes hundreds of MiB of a GPU, or all of an exclusive one, so it is opened only for work. */
    @Override
    public void activate() {
        if (context == null) {
            var primary = new CUcontext();
            int result = JCudaDriver.cuDevicePrimaryCtxRetain(primary, device);
            if (result != CUresult.CUDA_SUCCESS) {
                throw new RunError(
                        Reason.DEVICE_NOT_AVAILABLE,
                        "cannot open " + description.getName() + ": " + CudaStatus.name(result) + ". "
                                + remedy(result));
            }
            context = primary;
        }
        status.check(JCudaDriver.cuCtxSetCurrent(context));
    }

    private String remedy(int result) {
        if (result == CUresult.CUDA_ERROR_OUT_OF_MEMORY) {
            return "Other processes have filled its memory; end one, or use another GPU";
        }
        return isExclusive()
                ? "It is in the exclusive-process mode, so only one run, workspace or other process can have it at a time"
                : "See whether nvidia-smi shows it, and who is using it";
    }

    @Override
    public long allocate(long bytes) {
        try {
            return pool.allocate(bytes);
        } catch (RunError e) {
            if (e.reason() != Reason.OUT_OF_MEMORY || !stacks.areEnlarged()) {
                throw e;
            }
            stacks.trim();
            return pool.allocate(bytes);
        }
    }

    /** The next owner of the block may use another stream than the last did. */
    @Override
    public void free(long address, long bytes) {
        if (!spoiled()) {
            streams.fence();
        }
        pool.free(address, bytes);
    }

    @Override
    public void zero(long address, long bytes) {
        streams.flush();
        memory.zero(address, bytes);
    }

    @Override
    public long upload(long to, MemorySegment from) {
        return transfers().upload(to, from);
    }

    @Override
    public long download(MemorySegment to, long from) {
        return transfers().download(to, from);
    }

    private CudaTransfers transfers() {
        if (transfers == null) {
            transfers = new CudaTransfers(status, streams, memory);
        }
        return transfers;
    }

    @Override
    public void copy(long to, long from, long bytes, int stream) {
        memory.copy(to, from, bytes, streams.forWork(stream));
    }

    @Override
    public void order(int stream, int earlier) {
        streams.order(stream, earlier);
    }

    @Override
    public void fence() {
        streams.fence();
    }

    @Override
    public long[] encode(TensorMap map, long tensor) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment encoded = arena.allocate(TensorMap.BYTES, TensorMap.BYTES);
            int result = HopperCalls.encode(map, tensor, encoded);
            if (result == CUresult.CUDA_ERROR_INVALID_VALUE) {
                throw new RunError(Reason.PROGRAM_FAILED, "passes a tensor map that the driver refused: " + map);
            }
            status.check(result);
            return encoded.toArray(ValueLayout.JAVA_LONG);
        }
    }

    @Override
    public void startLap(Timing timing) {
        streams.clock().startLap(timing);
    }

    @Override
    public LongSupplier lap() {
        streams.fence();
        return streams.clock().endLap();
    }

    @Override
    public Code load(DeviceImage image) {
        return modules.load(image);
    }

    @Override
    public void synchronize() {
        streams.drain();
        status.check(JCudaDriver.cuCtxSynchronize());
    }

    /** No context is opened for this. The driver keeps most attributes, but asks the GPU for its clock each time. */
    @Override
    public OptionalLong probe() {
        if (context == null) {
            var _ = attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
            return OptionalLong.empty();
        }
        activate();
        synchronize();
        long[] free = new long[1];
        long[] total = new long[1];
        status.check(JCudaDriver.cuMemGetInfo(free, total));
        return OptionalLong.of(total[0] - free[0]);
    }

    @Override
    public boolean holdsSpareMemory() {
        return pool.keepsLargeBlocks() || stacks.areEnlarged();
    }

    @Override
    public void trim() {
        pool.trim();
        stacks.trim();
    }

    @Override
    public Optional<Ipc> ipc() {
        return Optional.of(ipc);
    }

    @Override
    public boolean isExclusive() {
        return computeMode == CUcomputemode.CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
    }

    @Override
    public boolean spoiled() {
        return status.spoiled();
    }

    @Override
    public void close() {
        if (context != null && !spoiled()) {
            activate();
            synchronize();
            modules.close();
            stacks.trim();
            pool.close();
            if (transfers != null) {
                transfers.close();
                transfers = null;
            }
            streams.close();
            status.check(JCudaDriver.cuDevicePrimaryCtxRelease(device));
            context = null;
        }
    }
}
