package dev.kiln.worker;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.TensorCodec;
import dev.kiln.protocol.Chunks;
import dev.kiln.protocol.v1.Upload;
import dev.kiln.runtime.Executor;
import dev.kiln.runtime.Resident;
import dev.kiln.runtime.Storage;
import dev.kiln.v1.AllocateCommand;
import dev.kiln.v1.CopyCommand;
import dev.kiln.v1.DownloadCommand;
import dev.kiln.v1.SliceCommand;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A workspace's buffers by their names, and the commands that make, fill and free them. */
final class Buffers implements AutoCloseable {
    private static final int MAX_NAME_LENGTH = 128;

    /** A new buffer's name, type and size, which are known to be sound. */
    record Wanted(String name, Scalar type, List<Long> shape, long bytes) {}

    private static final class Named {
        final Resident buffer;
        final Set<String> slices = new LinkedHashSet<>();
        final List<Runnable> afterFree = new ArrayList<>();

        Named(Resident buffer) {
            this.buffer = buffer;
        }
    }

    private final Executor executor;
    private final String device;
    private final MemorySegment slots;
    private final MemorySegment staging;
    private final Map<String, Named> named = new HashMap<>();

    Buffers(Executor executor, String device, MemorySegment slots, MemorySegment staging) {
        this.executor = executor;
        this.device = device;
        this.slots = slots;
        this.staging = staging;
    }

    Wanted check(AllocateCommand command, String place) {
        String name = command.getBuffer();
        if (name.isEmpty() || name.length() > MAX_NAME_LENGTH) {
            throw new Failure(
                    Reason.INVALID_REQUEST, place + ".buffer: give a name of 1 to " + MAX_NAME_LENGTH + " characters");
        }
        if (named.containsKey(name)) {
            throw new Failure(Reason.INVALID_REQUEST, place + ".buffer: the workspace already has a '" + name + "'");
        }
        Scalar type = TensorCodec.elementType(command.getElementType(), place);
        return new Wanted(
                name, type, command.getShapeList(), TensorCodec.byteSize(type, command.getShapeList(), place));
    }

    void add(Wanted wanted, Storage storage, long offset) {
        named.put(wanted.name, new Named(new Resident(storage, offset, wanted.bytes, wanted.type, wanted.shape)));
    }

    /** For a buffer that exists. */
    void afterFree(String name, Runnable action) {
        requireNonNull(named.get(name)).afterFree.add(action);
    }

    boolean has(String name) {
        return named.containsKey(name);
    }

    /** {@code field} is where the request names it. */
    Resident get(String name, String field) {
        Named found = named.get(name);
        if (found == null) {
            throw new Failure(
                    Reason.BUFFER_NOT_FOUND,
                    field + ": this workspace has no '" + name + "'; it was freed, or is another workspace's");
        }
        return found.buffer;
    }

    void allocate(AllocateCommand command) {
        Wanted wanted = check(command, "allocate");
        add(wanted, executor.allocate(device, wanted.bytes), 0);
    }

    void slice(SliceCommand command) {
        Resident source = get(command.getSource(), "slice.source");
        Wanted wanted = check(
                AllocateCommand.newBuilder()
                        .setBuffer(command.getBuffer())
                        .setElementType(source.type().mlirName())
                        .addAllShape(command.getShapeList())
                        .build(),
                "slice");
        int width = source.type().bytes();
        if (command.getFirst() < 0 || command.getFirst() > source.bytes() / width - wanted.bytes / width) {
            throw new Failure(
                    Reason.INDEX_OUT_OF_BOUNDS,
                    "slice: %d elements from element %s do not lie within the source's %d"
                            .formatted(
                                    wanted.bytes / width,
                                    Long.toUnsignedString(command.getFirst()),
                                    source.bytes() / width));
        }
        add(wanted, source.storage(), source.offset() + command.getFirst() * width);
        Set<String> siblings = requireNonNull(named.get(command.getSource())).slices;
        siblings.add(wanted.name);
        afterFree(wanted.name, () -> siblings.remove(wanted.name));
    }

    void upload(Upload upload) {
        Resident buffer = writable(upload.getBuffer(), "upload.buffer");
        checkRange(buffer, upload.getOffset(), upload.getLength(), "upload");
        MemorySegment chunk = slots.asSlice(Chunks.offset(upload.getSlot()), upload.getLength());
        if (buffer.type() == Scalar.I1) {
            TensorCodec.checkBooleans(UnsafeByteOperations.unsafeWrap(chunk.asByteBuffer()), "upload");
        }
        buffer.write(upload.getOffset(), chunk);
    }

    ByteString download(DownloadCommand command) {
        Resident buffer = get(command.getBuffer(), "download.buffer");
        long offset = command.getOffset();
        long length = command.hasLength() ? command.getLength() : Math.max(buffer.bytes() - offset, 0);
        checkRange(buffer, offset, length, "download");
        Chunks.checkSize(length, "download.length");
        MemorySegment chunk = staging.asSlice(0, length);
        buffer.read(offset, chunk);
        return ByteString.copyFrom(chunk.asByteBuffer());
    }

    void copy(CopyCommand command) {
        Resident to = writable(command.getBuffer(), "copy.buffer");
        Resident from = get(command.getSource(), "copy.source");
        if (to.type() != from.type() || to.bytes() != from.bytes()) {
            throw new Failure(
                    Reason.ARGUMENT_MISMATCH,
                    "copy: the source is %s%s and the target %s%s; they need one type, and as many elements"
                            .formatted(
                                    from.type().mlirName(),
                                    from.shape(),
                                    to.type().mlirName(),
                                    to.shape()));
        }
        if (to.overlaps(from)) {
            throw new Failure(Reason.ARGUMENT_MISMATCH, "copy: the source and the target overlap");
        }
        to.copyFrom(from);
    }

    /** Slices go before their sources. */
    void free(String name) {
        var _ = get(name, "free.buffer");
        List<String> family = new ArrayList<>(List.of(name));
        for (int i = 0; i < family.size(); i++) {
            family.addAll(requireNonNull(named.get(family.get(i))).slices);
        }
        for (String member : family.reversed()) {
            Named freed = requireNonNull(named.remove(member));
            freed.buffer.close();
            freed.afterFree.forEach(Runnable::run);
        }
    }

    private Resident writable(String name, String field) {
        Resident buffer = get(name, field);
        if (buffer.isReadOnly()) {
            throw new Failure(
                    Reason.BUFFER_READ_ONLY, field + ": '" + name + "' is borrowed, and so cannot be written");
        }
        return buffer;
    }

    private static void checkRange(Resident buffer, long offset, long length, String place) {
        if (offset < 0 || length < 0 || offset > buffer.bytes() - length) {
            throw new Failure(
                    Reason.INDEX_OUT_OF_BOUNDS,
                    "%s: %s bytes from offset %s do not lie within the buffer's %d"
                            .formatted(
                                    place,
                                    Long.toUnsignedString(length),
                                    Long.toUnsignedString(offset),
                                    buffer.bytes()));
        }
    }

    @Override
    public void close() {
        named.values().forEach(each -> each.buffer.close());
    }
}
