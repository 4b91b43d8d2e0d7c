package dev.kiln.runtime;

import dev.kiln.internal.Nanos;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.runtime.Buffer.Origin;
import dev.kiln.runtime.device.Budget;
import dev.kiln.runtime.device.CHeap;
import dev.kiln.runtime.device.Device;
import dev.kiln.runtime.device.Watch;
import dev.kiln.v1.RunCost;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One run's buffers. Programs know only host addresses. A buffer gets a twin on the device when a kernel first uses it,
 * and its data moves only when the side that wants it is out of date.
 */
final class Memory implements AutoCloseable {
    /** No machine has more, and sums of smaller sizes cannot overflow. */
    static final long MAX_BYTES = 1L << 46;

    /** malloc gives whole multiples of this, and programs written for MLIR's runner have come to rely on it. */
    private static final long GRAIN = 16;

    private final Device device;
    private final Watch watch;
    private final Quarantine quarantine;
    private final TreeMap<Long, Buffer> buffers = new TreeMap<>();

    /** The allocations that a sweep may free, by their numbers. */
    private final TreeMap<Long, Buffer> sweepable = new TreeMap<>();

    private long allocations;
    private long transferNanos;
    private long bytesToDevice;
    private long bytesFromDevice;
    private long deviceBytes;
    private long peakDeviceBytes;

    Memory(Device device, Watch watch) {
        this.device = device;
        this.watch = watch;
        quarantine = new Quarantine(watch);
    }

    long allocate(long bytes) {
        if (bytes < 0) {
            throw new RunError(Reason.PROGRAM_FAILED, "allocates a memref of a negative size");
        }
        long start = bytes > MAX_BYTES ? 0 : CHeap.allocate(bytes);
        if (start == 0) {
            throw noRoom(bytes);
        }
        var buffer = new Buffer(start, Math.ceilDiv(bytes, GRAIN) * GRAIN, Origin.ALLOCATED);
        buffers.put(start, buffer);
        buffer.count();
        buffer.askedBytes = bytes;
        startBlank(buffer);
        return start;
    }

    /** The caller's limit is the cause, where that is in the way too. */
    static RunError noRoom(long bytes) {
        Budget.take(Math.min(bytes, MAX_BYTES), 0);
        Budget.giveBack(Math.min(bytes, MAX_BYTES), 0);
        return new RunError(
                Reason.OUT_OF_MEMORY,
                "needs " + bytes
                        + " bytes, and the host has no room for them, though kiln.max-host-memory allows them");
    }

    private void startBlank(Buffer buffer) {
        buffer.blank = true;
        watch.poison(buffer.start, buffer.bytes);
    }

    /** Gives the buffer at {@code address} its name in the sanitizer's reports, unless it has one. */
    void name(long address, Watch.Name name) {
        Buffer buffer = find(address);
        if (buffer != null && buffer.name.equals(Watch.Name.UNKNOWN)) {
            buffer.name = name;
        }
    }

    void storedPoison(long address, long bytes) {
        Buffer buffer = find(address);
        if (buffer != null && buffer.blank && buffer.bytes <= Integer.MAX_VALUE) {
            int offset = (int) (address - buffer.start);
            buffer.storedPoison.set(offset, offset + (int) bytes);
        }
    }

    /** Whether a sanitized run has freed the buffer at {@code address}. */
    boolean isQuarantined(long address) {
        return watch.sanitizes() && !holds(address) && quarantine.holds(address);
    }

    /** An allocation by the program's own code, which a sweep may free. */
    long allocateForProgram(long bytes) {
        Buffer buffer = Objects.requireNonNull(buffers.get(allocate(bytes)));
        buffer.number = ++allocations;
        sweepable.put(buffer.number, buffer);
        return buffer.start;
    }

    long mark() {
        return allocations;
    }

    /** Frees the allocations since {@code mark}, but for those that hold one of the {@code live} addresses. */
    void sweep(long mark, long[] live) {
        var garbage = new LinkedHashSet<>(sweepable.tailMap(mark, false).values());
        for (long address : live) {
            garbage.remove(find(address));
        }
        garbage.forEach(this::drop);
    }

    void keep(long address) {
        Buffer buffer = find(address);
        if (buffer != null) {
            sweepable.remove(buffer.number);
        }
    }

    boolean holds(long address) {
        return find(address) != null;
    }

    void free(long address) {
        Buffer buffer = buffers.get(address);
        if (buffer == null || buffer.origin != Origin.ALLOCATED) {
            throw new RunError(
                    Reason.PROGRAM_FAILED, "deallocates memory that it did not allocate, or has deallocated before");
        }
        drop(buffer);
    }

    /** Takes in memory that lives elsewhere. A stack frame's replaces whatever earlier frames had there. */
    void adopt(long start, long bytes, boolean constant, boolean onStack) {
        Buffer earlier = find(start);
        if (earlier != null && (bytes == 0 || (!onStack && earlier.start == start && earlier.bytes >= bytes))) {
            return;
        }
        if (earlier != null && start < earlier.start + earlier.bytes) {
            drop(earlier);
        }
        List.copyOf(buffers.subMap(start, start + Math.max(bytes, 1)).values()).forEach(this::drop);
        var buffer = new Buffer(start, bytes, constant ? Origin.CONSTANT : Origin.ADOPTED);
        buffers.put(start, buffer);
        if (onStack) {
            startBlank(buffer);
        }
    }

    /** Takes in a workspace's buffer, and gives its address. It is left as the run leaves it. */
    long admit(Buffer resident) {
        buffers.put(resident.start, resident);
        return resident.start;
    }

    /** Brings the host's side of a buffer up to date. Memory that no kernel could have seen is not known here. */
    void hostAccess(long address, boolean writes) {
        Buffer buffer = find(address);
        if (buffer == null) {
            return;
        }
        if (!buffer.hostIsCurrent) {
            if (buffer.origin == Origin.RESIDENT) {
                buffer.count();
            }
            bytesFromDevice += buffer.bytes;
            transferNanos += device.download(buffer.onHost(), buffer.onDevice(device));
            buffer.hostIsCurrent = true;
        }
        buffer.deviceIsCurrent &= !writes;
        buffer.writes += writes ? 1 : 0;
    }

    /** Brings the device's side of a buffer up to date, and returns where {@code address} lies there. */
    long deviceAccess(long address, boolean writes) {
        Buffer buffer = require(address);
        if (buffer.scratch != 0) {
            return buffer.scratch + (address - buffer.start);
        }
        long twin = buffer.onDevice(device);
        if (!buffer.usedOnDevice) {
            buffer.usedOnDevice = true;
            deviceBytes += buffer.askedBytes;
            peakDeviceBytes = Math.max(peakDeviceBytes, deviceBytes);
            watch.add(twin, buffer.askedBytes, buffer.name, buffer.blank ? Watch.State.BLANK : Watch.State.WRITTEN);
        }
        if (writes) {
            watch.expectWrites(twin);
        }
        if (!buffer.deviceIsCurrent) {
            bytesToDevice += buffer.bytes;
            transferNanos += device.upload(twin, buffer.onHost());
            watch.overwritten(twin, buffer.askedBytes);
            buffer.storedPoison.stream().forEach(offset -> watch.written(twin + offset));
            buffer.deviceIsCurrent = true;
        }
        buffer.hostIsCurrent &= !writes || buffer.origin == Origin.CONSTANT;
        buffer.writes += writes ? 1 : 0;
        return twin + (address - buffer.start);
    }

    Buffer require(long address) {
        Buffer buffer = find(address);
        if (buffer == null) {
            throw new RunError(
                    Reason.PROGRAM_FAILED, "uses memory that is deallocated, or that no memref of this run holds");
        }
        return buffer;
    }

    /** Equal from call to call for as long as nothing may have changed the buffer at {@code address}. */
    Object version(long address) {
        Buffer buffer = find(address);
        return buffer == null ? new Object() : List.of(buffer, buffer.writes);
    }

    long peakDeviceBytes() {
        return peakDeviceBytes;
    }

    /** The transfers so far. */
    RunCost.Builder cost() {
        return RunCost.newBuilder()
                .setTransferTime(Nanos.toDuration(transferNanos))
                .setBytesToDevice(bytesToDevice)
                .setBytesFromDevice(bytesFromDevice);
    }

    /** The address just past a buffer counts as its own, since an empty view may start there. */
    private @Nullable Buffer find(long address) {
        Map.Entry<Long, Buffer> below = buffers.floorEntry(address);
        return below == null || address > below.getKey() + below.getValue().bytes ? null : below.getValue();
    }

    private void drop(Buffer buffer) {
        buffers.remove(buffer.start);
        sweepable.remove(buffer.number);
        if (buffer.usedOnDevice) {
            buffer.usedOnDevice = false;
            deviceBytes -= buffer.askedBytes;
            watch.remove(buffer.onDevice(device));
        }
        if (buffer.origin == Origin.ALLOCATED) {
            quarantine.free(buffer);
        }
        buffer.name = Watch.Name.UNKNOWN;
        if (buffer.origin != Origin.RESIDENT) {
            buffer.release(device);
        }
    }

    @Override
    public void close() {
        try (quarantine) {
            List.copyOf(buffers.values()).forEach(this::drop);
        }
    }
}
