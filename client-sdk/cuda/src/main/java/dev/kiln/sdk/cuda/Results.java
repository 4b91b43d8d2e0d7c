package dev.kiln.sdk.cuda;

import dev.kiln.sdk.Tensor;
import java.util.List;
import jcuda.driver.CUdeviceptr;

/** What a function returned. Its arrays hold their values once the stream has done the function's work. */
public final class Results implements AutoCloseable {
    private final List<Object> values;
    private final List<CUdeviceptr> allocations;
    private final Runnable free;

    Results(List<Object> values, List<CUdeviceptr> allocations, Runnable free) {
        this.values = values;
        this.allocations = allocations;
        this.free = free;
    }

    /** How many there are. */
    public int size() {
        return values.size();
    }

    /** A memref or a tensor. It may lie in an argument. */
    public DeviceArray array(int position) {
        return get(position, DeviceArray.class, "a scalar; call scalar");
    }

    /** A scalar, which the host has computed from sizes and other scalars. */
    public Tensor scalar(int position) {
        return get(position, Tensor.class, "an array; call array");
    }

    private <T> T get(int position, Class<T> kind, String otherwise) {
        if (!kind.isInstance(values.get(position))) {
            throw new IllegalArgumentException("result " + position + " is " + otherwise);
        }
        return kind.cast(values.get(position));
    }

    /** What the allocator gave for the arrays. A caller that does not {@link #close} this must free them itself. */
    public List<CUdeviceptr> allocations() {
        return allocations;
    }

    /** Gives the allocations back to the allocator, on the launch's stream. */
    @Override
    public void close() {
        free.run();
    }
}
