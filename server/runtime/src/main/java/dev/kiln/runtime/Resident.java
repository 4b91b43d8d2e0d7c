package dev.kiln.runtime;

import dev.kiln.internal.Scalar;
import dev.kiln.internal.plan.RunError;
import dev.kiln.runtime.device.Budget;
import dev.kiln.runtime.device.Timing;
import java.lang.foreign.MemorySegment;
import java.util.List;

/** A workspace's buffer: a row-major array in a range of some storage. */
public final class Resident implements Operand, AutoCloseable {
    /** What the budget counts for any buffer, so that it also bounds their number. */
    private static final long OVERHEAD_BYTES = 4096;

    private final Storage storage;
    private final long offset;
    private final long bytes;
    private final Scalar type;
    private final List<Long> shape;

    /** The range must lie within the storage. If this fails, a storage that nothing else holds is freed. */
    public Resident(Storage storage, long offset, long bytes, Scalar type, List<Long> shape) {
        this.storage = storage;
        this.offset = offset;
        this.bytes = bytes;
        this.type = type;
        this.shape = List.copyOf(shape);
        storage.hold();
        try {
            Budget.take(OVERHEAD_BYTES, 0);
        } catch (RunError e) {
            storage.letGo();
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
        return bytes;
    }

    public Storage storage() {
        return storage;
    }

    /** Bytes from the storage's start. */
    public long offset() {
        return offset;
    }

    public boolean isReadOnly() {
        return storage.readOnly;
    }

    /** The range must lie within the buffer. */
    public void write(long at, MemorySegment from) {
        storage.place.write(offset + at, from);
    }

    /** The range must lie within the buffer. */
    public void read(long at, MemorySegment to) {
        storage.place.read(offset + at, to);
    }

    /** The source must be as large, and not overlap this. */
    public void copyFrom(Resident source) { // A lap of its own, or the next run's time would have it.
        storage.device.startLap(new Timing());
        Place.copy(storage.device, storage.place, offset, source.storage.place, source.offset, bytes);
        var _ = storage.device.lap().getAsLong();
    }

    /** Memory that is imported twice is two storages at one address. */
    public boolean overlaps(Resident other) {
        long distance = other.offset - offset;
        if (storage.place instanceof Place.Shared mine && other.storage.place instanceof Place.Shared theirs) {
            distance += theirs.address() - mine.address();
        } else if (!storage.equals(other.storage)) {
            return false;
        }
        return Math.max(distance, 0) < Math.min(bytes, distance + other.bytes);
    }

    @Override
    public void close() {
        Budget.giveBack(OVERHEAD_BYTES, 0);
        storage.letGo();
    }
}
