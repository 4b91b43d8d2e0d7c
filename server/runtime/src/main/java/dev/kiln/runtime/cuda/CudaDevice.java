package dev.kiln.runtime.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;

import dev.kiln.internal.Chips;
import dev.kiln.internal.Reason;
import dev.kiln.internal.v1.DeviceImage;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Pool;
import dev.kiln.runtime.device.RunError;
import dev.kiln.runtime.device.TensorMap;
import dev.kiln.v1.Dim3;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/** One GPU, through its primary context. */
final class CudaDevice implements Device {
    private static final System.Logger LOG = System.getLogger(CudaDevice.class.getName());
    private static final int NAME_BYTES = 256;

    private final CudaStatus status = new CudaStatus();
    private final CudaMemory memory = new CudaMemory(status);
    private final CudaClock clock = new CudaClock(status);
    private final CudaStreams streams = new CudaStreams(status, clock);
    private final CudaModules modules = new CudaModules(status, streams);
    private final CUdevice device = new CUdevice();
    private final dev.kiln.v1.Device description;
    private final Pool pool;
    private @Nullable CUcontext context;

    private CudaDevice(int ordinal) {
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
                .setChip(chipFor(capability))
                .setMemoryBytes(bytes[0])
                .setMaxThreadsPerBlock(attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK))
                .setMaxBlockSize(attributes(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X))
                .setMaxGridSize(attributes(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X))
                .setMaxSharedMemoryBytes(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN))
                .setMultiprocessors(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT))
                .build();
        pool = new Pool(description.getName(), memory);
    }

    static List<Device> discover() {
        int started = JCudaDriver.cuInit(0);
        int[] count = new int[1];
        if (started != CUresult.CUDA_SUCCESS || JCudaDriver.cuDeviceGetCount(count) != CUresult.CUDA_SUCCESS) {
            LOG.log(Level.WARNING, "The CUDA driver offers no GPU: {0}", CUresult.stringFor(started));
            return List.of();
        }
        var devices = new ArrayList<Device>();
        for (int ordinal = 0; ordinal < count[0]; ordinal++) {
            var gpu = new CudaDevice(ordinal);
            if (gpu.description.getChip().isEmpty()) {
                LOG.log(Level.WARNING, "{0} is older than sm_75, and is not used", gpu.description.getDescription());
            } else {
                devices.add(gpu);
            }
        }
        return devices;
    }

    /** The newest chip whose PTX the driver can compile for this GPU, or "" if the GPU is too old. */
    private static String chipFor(int capability) {
        return Chips.ALL.stream()
                .filter(chip ->
                        chip.name().endsWith("a") ? chip.generation() == capability : chip.generation() <= capability)
                .map(Chips.Chip::name)
                .reduce("", (_, newer) -> newer);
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

    @Override
    public void activate() {
        if (context == null) {
            var primary = new CUcontext();
            status.check(JCudaDriver.cuDevicePrimaryCtxRetain(primary, device));
            context = primary;
        }
        status.check(JCudaDriver.cuCtxSetCurrent(context));
    }

    @Override
    public long allocate(long bytes) {
        return pool.allocate(bytes);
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
        streams.fence();
        memory.zero(address, bytes);
    }

    @Override
    public void upload(long to, MemorySegment from) {
        streams.drain();
        memory.upload(to, from);
    }

    @Override
    public void download(MemorySegment to, long from) {
        streams.drain();
        memory.download(to, from);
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
    public LongSupplier lap() {
        streams.fence();
        return clock.lap();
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

    /** A context takes much of a GPU's memory, so none is made for this. */
    @Override
    public OptionalLong probe() {
        if (context == null) {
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
    public boolean spoiled() {
        return status.spoiled();
    }

    @Override
    public void close() {
        if (context != null && !spoiled()) {
            activate();
            modules.close();
            pool.close();
            streams.close();
            clock.close();
            status.check(JCudaDriver.cuDevicePrimaryCtxRelease(device));
            context = null;
        }
    }
}
