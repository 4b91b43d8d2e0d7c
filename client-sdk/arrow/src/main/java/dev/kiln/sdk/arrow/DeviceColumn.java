package dev.kiln.sdk.arrow;

import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.Progress;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.jspecify.annotations.Nullable;

/** One vector's buffers in a workspace, with those of its dictionary. */
final class DeviceColumn {
    /** A ByteBuffer holds less than 2 GiB. */
    private static final int WINDOW_BYTES = 1 << 30;

    private interface Transfer {
        void move(long offset, ByteBuffer window, Progress progress);
    }

    private final Layout layout;
    private final Map<Layout.Part, DeviceBuffer> buffers = new EnumMap<>(Layout.Part.class);
    private @Nullable DeviceColumn dictionary;

    DeviceColumn(Layout layout) {
        this.layout = layout;
    }

    /** Makes buffers of zeros, and uploads the dictionary. */
    void allocate(Workspace workspace, long rows, long stringBytes, DictionaryProvider dictionaries) {
        for (Layout.Part part : layout.parts()) {
            buffers.put(part, workspace.allocate(layout.type(part), layout.length(part, rows, stringBytes)));
        }
        if (layout.dictionary().isPresent()) {
            FieldVector words = Layout.lookUp(layout.field(), dictionaries).getVector();
            dictionary = new DeviceColumn(layout.dictionary().get());
            dictionary.upload(workspace, words, words.getValueCount(), dictionaries);
        }
    }

    void upload(Workspace workspace, FieldVector vector, int rows, DictionaryProvider dictionaries) {
        if (vector.getValueCount() != rows) {
            throw new IllegalArgumentException("the column '" + vector.getName() + "' has " + vector.getValueCount()
                    + " values, but its batch has " + rows + " rows");
        }
        if (!layout.field().isNullable() && vector.getNullCount() > 0) {
            throw new IllegalArgumentException("the column '" + vector.getName() + "' has " + vector.getNullCount()
                    + " nulls, but its field is not nullable");
        }
        // Arrow fills in the offsets of trailing nulls only here.
        List<ArrowBuf> sources = vector.getFieldBuffers();
        long stringBytes = rows > 0 && layout.offset().isPresent() ? offset(sources.get(1), rows) : 0;
        allocate(workspace, rows, stringBytes, dictionaries);
        if (rows > 0) {
            buffers.forEach((part, buffer) -> {
                ArrowBuf source = sources.get(
                        switch (part) {
                            case VALIDITY -> 0;
                            case OFFSETS -> 1;
                            case VALUES -> sources.size() - 1;
                        });
                transfer(source, buffer.byteSize(), buffer::upload);
            });
        }
    }

    /** A download of the first rows, into new memory that a vector then takes over. */
    final class Download implements AutoCloseable {
        private final FieldVector vector;
        private final int rows;
        private final Map<Layout.Part, ArrowBuf> parts = new EnumMap<>(Layout.Part.class);

        Download(FieldVector vector, int rows) {
            this.vector = vector;
            this.rows = rows;
            // With no validity bitmap and no nulls, Arrow makes one that is all set.
            parts.put(Layout.Part.VALIDITY, vector.getAllocator().getEmpty());
        }

        /** Adds to {@code targets} either the bytes of strings, whose offsets must have arrived, or all else. */
        void request(boolean stringBytes, Map<DeviceBuffer, ByteBuffer> targets) {
            buffers.forEach((part, buffer) -> {
                if (stringBytes
                        != (part == Layout.Part.VALUES && layout.offset().isPresent())) {
                    return;
                }
                long bytes = layout.bytes(part, rows, stringBytes ? offset(part(Layout.Part.OFFSETS), rows) : 0);
                if (bytes < 0 || bytes > buffer.byteSize()) {
                    throw new IllegalStateException("the strings of the column '" + vector.getName() + "' take " + bytes
                            + " bytes, but it has room for " + buffer.byteSize());
                }
                ArrowBuf target = vector.getAllocator().buffer(bytes).writerIndex(bytes);
                parts.put(part, target);
                if (bytes > WINDOW_BYTES) {
                    transfer(target, bytes, buffer::download);
                } else {
                    targets.put(buffer, target.nioBuffer(0, (int) bytes));
                }
            });
        }

        void finish() {
            int nulls =
                    layout.field().isNullable() ? BitVectorHelper.getNullCount(part(Layout.Part.VALIDITY), rows) : 0;
            vector.loadFieldBuffers(new ArrowFieldNode(rows, nulls), List.copyOf(parts.values()));
        }

        private ArrowBuf part(Layout.Part part) {
            return Objects.requireNonNull(parts.get(part));
        }

        @Override
        public void close() {
            parts.values().forEach(ArrowBuf::close);
        }
    }

    private long offset(ArrowBuf offsets, long row) {
        return layout.offset().orElseThrow().equals(Type.i32)
                ? offsets.getInt(row * Integer.BYTES)
                : offsets.getLong(row * Long.BYTES);
    }

    private static void transfer(ArrowBuf memory, long bytes, Transfer transfer) {
        for (long offset = 0; offset < bytes; offset += WINDOW_BYTES) {
            transfer.move(
                    offset, memory.nioBuffer(offset, (int) Math.min(WINDOW_BYTES, bytes - offset)), Progress.NONE);
        }
    }

    /** In the order in which {@link Column} declares them. */
    Stream<DeviceBuffer> buffers() {
        return Stream.concat(
                buffers.values().stream(), Stream.ofNullable(dictionary).flatMap(DeviceColumn::buffers));
    }
}
