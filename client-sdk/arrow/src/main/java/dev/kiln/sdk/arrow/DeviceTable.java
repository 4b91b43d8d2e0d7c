package dev.kiln.sdk.arrow;

import dev.kiln.sdk.Argument;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * A record batch in a {@link Workspace}. Its bytes move between Arrow's own memory and the device in chunks, so the heap never
 * holds a copy of a column. Close it to free its buffers.
 */
public final class DeviceTable implements AutoCloseable {
    static final DictionaryProvider NO_DICTIONARIES = new DictionaryProvider.MapDictionaryProvider();

    private final Schema schema;
    private final long rows;
    private final List<DeviceColumn> columns;

    private DeviceTable(
            Schema schema, long rows, DictionaryProvider dictionaries, BiConsumer<DeviceColumn, Integer> fill) {
        this.schema = schema;
        this.rows = rows;
        columns = schema.getFields().stream()
                .map(field -> new DeviceColumn(Layout.of(field, dictionaries)))
                .toList();
        try {
            IntStream.range(0, columns.size()).forEach(i -> fill.accept(columns.get(i), i));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** A copy of a batch that has no dictionaries. */
    public static DeviceTable upload(Workspace workspace, VectorSchemaRoot batch) {
        return upload(workspace, batch, NO_DICTIONARIES);
    }

    /**
     * A copy of a batch, and of the dictionaries that it uses.
     *
     * @throws IllegalArgumentException that names a column which Kiln cannot hold, or which has nulls that its field forbids
     */
    public static DeviceTable upload(Workspace workspace, VectorSchemaRoot batch, DictionaryProvider dictionaries) {
        int rows = batch.getRowCount();
        return new DeviceTable(
                batch.getSchema(),
                rows,
                dictionaries,
                (column, i) -> column.upload(workspace, batch.getVector(i), rows, dictionaries));
    }

    /** Room for a program's results, with no strings or dictionaries. It starts as zeros, and so as nulls where a field allows them. */
    public static DeviceTable allocate(Workspace workspace, Schema schema, long rows) {
        return allocate(workspace, schema, rows, 0, NO_DICTIONARIES);
    }

    /** The same, with so many bytes for each column of strings, and copies of these dictionaries. */
    public static DeviceTable allocate(
            Workspace workspace, Schema schema, long rows, long stringBytes, DictionaryProvider dictionaries) {
        return new DeviceTable(
                schema, rows, dictionaries, (column, i) -> column.allocate(workspace, rows, stringBytes, dictionaries));
    }

    public Schema schema() {
        return schema;
    }

    public long rows() {
        return rows;
    }

    /** What to pass to a function that declares a {@link Table} for each of these, in order. */
    public static Argument[] arguments(DeviceTable... tables) {
        return Stream.of(tables)
                .flatMap(table -> Stream.concat(Stream.of(Tensor.scalar(Type.index, table.rows)), table.buffers()))
                .toArray(Argument[]::new);
    }

    /** A new batch of the first rows, which the caller must close. A dictionary's column has its indices. */
    public VectorSchemaRoot download(BufferAllocator allocator, long firstRows) {
        if (firstRows < 0 || firstRows > Math.min(rows, Integer.MAX_VALUE)) {
            throw new IllegalArgumentException("cannot download " + firstRows + " rows: the table has room for " + rows
                    + ", and a batch for fewer than 2^31");
        }
        VectorSchemaRoot batch = VectorSchemaRoot.create(schema, allocator);
        List<DeviceColumn.Download> downloads = IntStream.range(0, columns.size())
                .mapToObj(i -> columns.get(i).new Download(batch.getVector(i), (int) firstRows))
                .toList();
        try {
            for (boolean stringBytes : List.of(false, true)) {
                Map<DeviceBuffer, ByteBuffer> targets = new LinkedHashMap<>();
                downloads.forEach(each -> each.request(stringBytes, targets));
                DeviceBuffer.download(targets);
            }
            downloads.forEach(DeviceColumn.Download::finish);
            batch.setRowCount((int) firstRows);
            return batch;
        } catch (RuntimeException e) {
            batch.close();
            throw e;
        } finally {
            downloads.forEach(DeviceColumn.Download::close);
        }
    }

    private Stream<DeviceBuffer> buffers() {
        return columns.stream().flatMap(DeviceColumn::buffers);
    }

    @Override
    public void close() {
        buffers().forEach(DeviceBuffer::close);
    }
}
