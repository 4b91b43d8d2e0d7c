package dev.kiln.runtime;

import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.runtime.device.Budget;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Mappings;
import dev.kiln.runtime.device.Pool;
import dev.kiln.internal.plan.RunError;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * A workspace's buffer. Programs know only host addresses, so it has some, but they get pages only if host code touches
 * the buffer.
 */
public final class Resident implements Operand, AutoCloseable {
    /** What the budget counts for any buffer, so that it also bounds their number. */
    private static final long OVERHEAD_BYTES = 4096;

    private final Device device;
    private final Scalar type;
    private final List<Long> shape;
    private final Buffer buffer;

    Resident(Device device, Scalar type, List<Long> shape, long bytes) {
        this.device = device;
        this.type = type;
        this.shape = List.copyOf(shape);
        Budget.take(OVERHEAD_BYTES, 0);
        // One byte more, since the address just past a buffer counts as its own.
        long start = bytes > Memory.MAX_BYTES ? 0 : Mappings.mapSparse(bytes + 1);
        if (start == 0) {
            Budget.giveBack(OVERHEAD_BYTES, 0);
            throw new RunError(Reason.OUT_OF_MEMORY, "needs " + bytes + " bytes, and there is no room for them");
        }
        buffer = new Buffer(start, bytes, Buffer.Origin.RESIDENT);
        try {
            device.zero(buffer.onDevice(device), bytes);
        } catch (RunError e) {
            close();
            throw e;
        }
    }

    @Override
    public Scalar type() {
        return type;
    }

    @Override
    public List<Long> shape() {
        return shape;
    }

    public long bytes() {
        return buffer.bytes;
    }

    /** Writes to the side that has the rest of the data. The range must lie within the buffer. */
    public void write(long offset, MemorySegment from) {
        if (buffer.deviceIsCurrent) {
            device.upload(buffer.onDevice(device) + offset, from);
            buffer.hostIsCurrent = false;
        } else {
            buffer.onHost().asSlice(offset).copyFrom(from);
        }
    }

    /** The range must lie within the buffer. */
    public void read(long offset, MemorySegment to) {
        if (buffer.hostIsCurrent) {
            to.copyFrom(buffer.onHost().asSlice(offset, to.byteSize()));
        } else {
            device.download(to, buffer.onDevice(device) + offset);
        }
    }

    Buffer buffer() {
        return buffer;
    }

    @Override
    public void close() {
        Mappings.unmap(buffer.start, buffer.bytes + 1);
        Budget.giveBack(OVERHEAD_BYTES, 0);
        buffer.release(device);
        if (buffer.bytes > Pool.MAX_SMALL_BYTES) {
            // Whoever frees a large buffer may want its room for another workspace.
            device.trim();
        }
    }
}
