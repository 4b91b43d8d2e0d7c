package dev.kiln.sdk.arrow;

import dev.kiln.sdk.Block;
import dev.kiln.sdk.Rows;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import java.util.List;
import org.apache.arrow.vector.dictionary.DictionaryProvider;
import org.apache.arrow.vector.types.pojo.Schema;

/** A record batch as some of a function's arguments: its number of rows, and then each column's buffers. A {@link DeviceTable} fills them. */
public final class Table {
    private final Value size;
    private final List<Column> columns;

    private Table(Value size, List<Column> columns) {
        this.size = size;
        this.columns = columns;
    }

    /** Appends the arguments for a batch that has no dictionaries. */
    public static Table declare(Block function, Schema schema) {
        return declare(function, schema, DeviceTable.NO_DICTIONARIES);
    }

    /** The same for any batch. The program depends on the dictionaries' fields, and not on their contents. */
    public static Table declare(Block function, Schema schema, DictionaryProvider dictionaries) {
        Value size = function.addArgument(Type.index);
        return new Table(
                size,
                schema.getFields().stream()
                        .map(field -> new Column(function, Layout.of(field, dictionaries)))
                        .toList());
    }

    /** The number of rows, as an index. */
    public Value size() {
        return size;
    }

    /** All rows, to filter, reduce, sort, group or join. */
    public Rows rows() {
        return size.block().rows(size);
    }

    /** The one column of this name. */
    public Column column(String name) {
        List<Column> found = columns.stream()
                .filter(column -> column.field().getName().equals(name))
                .toList();
        if (found.size() != 1) {
            throw new IllegalArgumentException("the table has " + found.size() + " columns called '" + name
                    + "'; its columns are "
                    + columns.stream().map(column -> column.field().getName()).toList());
        }
        return found.get(0);
    }

    public List<Column> columns() {
        return columns;
    }

    /** Short for {@code column(name).at(row)}. */
    public Value at(String name, Value row) {
        return column(name).at(row);
    }

    /**
     * Each column's values, as the outputs of an op.
     *
     * @throws IllegalStateException if a column is more than its values, since it may be null or has strings or booleans
     */
    public Value[] outputs() {
        return columns.stream().map(Column::output).toArray(Value[]::new);
    }
}
