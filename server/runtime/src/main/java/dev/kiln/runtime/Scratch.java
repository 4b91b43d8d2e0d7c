package dev.kiln.runtime;

import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.plan.RunError;
import dev.kiln.internal.v1.Executable;
import dev.kiln.runtime.device.Device;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Copies on the device of the buffers that an op writes. While it is open, kernels get those in their place. */
final class Scratch implements AutoCloseable {
    /** A sample of a larger buffer has this many windows, evenly spaced from its start to its end. */
    private static final int WINDOWS = 16;

    private static final int WINDOW_BYTES = 64 << 10;

    /** {@code type} is empty if the contents mean nothing. */
    private record Copy(Buffer buffer, long original, long allocation, Optional<Scalar> type) {
        /** It is aligned as the original is. */
        long start() {
            return allocation + original % Device.ALIGNMENT;
        }
    }

    private final Device device;
    private final List<Copy> copies = new ArrayList<>();

    private Scratch(Device device) {
        this.device = device;
    }

    /** For the stored memrefs of RUNTIME_CALL_CHOOSE. Empty if there is no room. */
    static Optional<Scratch> of(Device device, Memory memory, Words words, Executable executable) {
        var scratch = new Scratch(device);
        try {
            for (long left = words.next(); left > 0; left--) {
                long address = words.next();
                scratch.add(
                        memory,
                        address,
                        Scalar.named(executable.getSites((int) words.next()).getMessage()));
            }
            return Optional.of(scratch);
        } catch (RunError e) {
            scratch.close();
            if (e.reason() != Reason.OUT_OF_MEMORY) {
                throw e;
            }
            return Optional.empty();
        }
    }

    private void add(Memory memory, long address, Optional<Scalar> type) {
        Buffer buffer = memory.require(address);
        if (buffer.scratch == 0) {
            long original = memory.deviceAccess(buffer.start, false);
            copies.add(new Copy(buffer, original, device.allocate(Device.ALIGNMENT + buffer.askedBytes), type));
            buffer.scratch = copies.getLast().start();
        }
    }

    /** Gives each copy its buffer's contents. */
    void refill() {
        copies.forEach(copy -> device.copy(copy.start(), copy.original, copy.buffer.askedBytes, Device.MAIN_STREAM));
    }

    List<Sample> samples() {
        return copies.stream()
                .flatMap(copy -> copy.type.map(type -> sample(copy, type)).stream())
                .toList();
    }

    private Sample sample(Copy copy, Scalar type) {
        long bytes = copy.buffer.askedBytes;
        int windows = bytes > (long) WINDOWS * WINDOW_BYTES ? WINDOWS : 1;
        long each = windows > 1 ? WINDOW_BYTES : bytes;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment all = arena.allocate(windows * each);
            for (int i = 0; i < windows; i++) {
                long offset = (bytes - each) / type.bytes() * i / (WINDOWS - 1) * type.bytes();
                device.download(all.asSlice(i * each, each), copy.start() + offset);
            }
            return new Sample(type, ByteBuffer.wrap(all.toArray(ValueLayout.JAVA_BYTE)));
        }
    }

    @Override
    public void close() {
        for (Copy copy : copies) {
            copy.buffer.scratch = 0;
            device.free(copy.allocation, Device.ALIGNMENT + copy.buffer.askedBytes);
        }
        copies.clear();
    }
}
