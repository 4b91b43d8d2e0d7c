package dev.kiln.sdk.cuda;

import static java.util.Objects.requireNonNull;

import dev.kiln.internal.plan.LaunchSizes;
import dev.kiln.internal.plan.PlanDevice;
import dev.kiln.internal.plan.TensorMap;
import dev.kiln.v1.KernelParameter;
import dev.kiln.v1.LaunchPlan;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import jcuda.Pointer;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;

/** Gives one call's steps to a stream. */
final class Launch implements PlanDevice {
    static final int ALIGNMENT = 256;

    /** The caller's own pointer is what its allocator gets back. */
    private record Block(CUdeviceptr pointer, long bytes) {}

    private final int multiprocessors;
    private final List<LoadedKernel> kernels;
    private final DeviceAllocator allocator;
    private final CUstream stream;
    private final Map<Long, Block> held = new LinkedHashMap<>();
    private final List<byte[]> maps = new ArrayList<>();

    Launch(int multiprocessors, List<LoadedKernel> kernels, DeviceAllocator allocator, CUstream stream) {
        this.multiprocessors = multiprocessors;
        this.kernels = kernels;
        this.allocator = allocator;
        this.stream = stream;
    }

    /** After the plan has ended, these are the temporaries that its results lie in. */
    List<CUdeviceptr> held() {
        return held.values().stream().map(Block::pointer).toList();
    }

    void freeAll() {
        List.copyOf(held.keySet()).forEach(this::free);
    }

    @Override
    public int multiprocessors() {
        return multiprocessors;
    }

    @Override
    public long allocate(long bytes) {
        long asked = Math.max(bytes, 1);
        CUdeviceptr pointer = requireNonNull(allocator.allocate(asked, stream), "the allocator's pointer");
        long address = Driver.address(pointer);
        if (address == 0 || address % ALIGNMENT != 0) {
            allocator.free(pointer, asked, stream);
            throw new IllegalStateException(
                    "the allocator gave " + pointer + ", which is null or not a multiple of " + ALIGNMENT);
        }
        held.put(address, new Block(pointer, asked));
        return address;
    }

    @Override
    public void free(long address) {
        Block block = requireNonNull(held.remove(address));
        allocator.free(block.pointer, block.bytes, stream);
    }

    @Override
    public void copy(long to, long from, long bytes) {
        Driver.check(
                JCudaDriver.cuMemcpyDtoDAsync(Driver.pointer(to), Driver.pointer(from), bytes, stream),
                "copy " + bytes + " bytes");
    }

    @Override
    public long tensorMap(LaunchPlan.TensorMap step, long address, long[] sizes, long[] strides, long[] box) {
        maps.add(HopperCalls.encode(TensorMap.of(step, sizes, strides, box), address));
        return maps.size();
    }

    @Override
    public void launch(
            LaunchPlan.Launch step, long[] grid, long[] block, long[] cluster, long sharedBytes, long[] values) {
        LoadedKernel kernel = kernels.get(step.getKernel());
        List<byte[]> parameters = new ArrayList<>();
        List<Long> storedMaps = new ArrayList<>();
        try {
            for (int i = 0; i < values.length; i++) {
                KernelParameter parameter = kernel.description.getParameters(i);
                boolean isMap = parameter.getRole() == KernelParameter.Role.ROLE_TENSOR_MAP;
                byte[] value = isMap ? maps.get((int) values[i] - 1) : Ports.word(values[i]);
                parameters.add(
                        isMap && parameter.getSizeBytes() == Long.BYTES ? Ports.word(store(value, storedMaps)) : value);
            }
            kernel.launch(
                    LaunchSizes.of(grid, block, cluster, sharedBytes).forKernel(kernel.description),
                    stream,
                    parameters);
        } finally {
            storedMaps.forEach(this::free);
        }
    }

    /** For a kernel that takes a map's address. The driver has read pageable memory by the time that the call returns. */
    private long store(byte[] map, List<Long> stored) {
        long address = allocate(map.length);
        stored.add(address);
        Pointer source =
                Pointer.to(ByteBuffer.allocateDirect(map.length).put(map).flip());
        Driver.check(
                JCudaDriver.cuMemcpyHtoDAsync(Driver.pointer(address), source, map.length, stream),
                "store a tensor map");
        return address;
    }
}
