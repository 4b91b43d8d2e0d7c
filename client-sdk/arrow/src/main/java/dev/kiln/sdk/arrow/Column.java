package dev.kiln.sdk.arrow;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.sdk.Aggregate;
import dev.kiln.sdk.Block;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.kiln.Kiln;
import java.math.BigInteger;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.pojo.Field;

/**
 * A column of a {@link Table}, for formulas. A decimal is its unscaled i128, and a date or a time its integer. Nothing here looks at
 * nulls but {@link #isValid} and {@link #gather}: the value of a null is whatever its vector held.
 */
public final class Column {
    private final Layout layout;
    private final Map<Layout.Part, Value> parts = new EnumMap<>(Layout.Part.class);
    private final Optional<Column> dictionary;

    Column(Block function, Layout layout) {
        this.layout = layout;
        layout.parts()
                .forEach(part -> parts.put(part, function.addArgument(Type.memref(layout.type(part), Type.DYNAMIC))));
        dictionary = layout.dictionary().map(words -> new Column(function, words));
    }

    public Field field() {
        return layout.field();
    }

    /** A row's number, boolean or dictionary index. An unsigned integer comes in a signed type of twice its width. */
    public Value at(Value row) {
        require(layout.offset().isEmpty(), "has strings; use length, byteAt, startsWith or equalTo");
        if (layout.isBoolean()) {
            return values().bit(row);
        }
        int bits = Layout.width(layout.element());
        return layout.isUnsigned()
                ? values().at(row)
                        .to(Type.integer(2 * bits))
                        .and(BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE))
                : values().at(row);
    }

    /** Whether a row is not null. */
    public Value isValid(Value row) {
        Value isSet = field().isNullable() ? validity().bit(row) : row.block().constant(Type.i1, 1);
        return dictionary
                .filter(words -> words.field().isNullable())
                .map(words -> andThen(isSet, () -> words.isValid(at(row))))
                .orElse(isSet);
    }

    /** The bytes of a row's string, as an index. Of a dictionary's column, this and the next take only rows that are not null. */
    public Value length(Value row) {
        return dictionary
                .map(words -> words.length(at(row)))
                .orElseGet(() -> start(row.plus(1)).minus(start(row)));
    }

    /** A byte of a row's string, as an i8. */
    public Value byteAt(Value row, Value position) {
        return dictionary
                .map(words -> words.byteAt(at(row), position))
                .orElseGet(() -> values().at(start(row).plus(position)));
    }

    /** Whether a row is this text in UTF-8. A null is not. */
    public Value equalTo(Value row, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return matches(row, bytes, length -> length.equalTo(bytes.length));
    }

    /** Whether a row starts with it. A null does not. */
    public Value startsWith(Value row, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return matches(row, bytes, length -> length.atLeast(bytes.length));
    }

    private Value matches(Value row, byte[] bytes, UnaryOperator<Value> fits) {
        return andThen(
                andThen(isValid(row), () -> fits.apply(length(row))),
                () -> IntStream.range(0, bytes.length)
                        .mapToObj(i -> byteAt(row, row.block().index(i)).equalTo(bytes[i]))
                        .reduce(row.block().constant(Type.i1, 1), Value::and));
    }

    /** The column of the dictionary's words, whose rows are this column's values. */
    public Column dictionary() {
        require(dictionary.isPresent(), "has no dictionary");
        return dictionary.orElseThrow();
    }

    /** The memref of the values: a bitmap for booleans, and bytes for strings. */
    public Value values() {
        return part(Layout.Part.VALUES, "values");
    }

    /** The bitmap of the rows that are not null. */
    public Value validity() {
        return part(Layout.Part.VALIDITY, "validity bitmap, since it is not nullable");
    }

    /** The memref of the strings' offsets. */
    public Value offsets() {
        return part(Layout.Part.OFFSETS, "strings");
    }

    /**
     * Fills the start of this column with some rows of another of the same type, as far as they fit. A row of -1, as a left join gives,
     * becomes a null. A dictionary's indices are copied as they are.
     *
     * @param rows a memref of row numbers
     * @return the size that {@link #values} needs
     */
    public Value gather(Column source, Value rows) {
        require(
                field().getType().equals(source.field().getType())
                        && Objects.equals(
                                field().getDictionary(), source.field().getDictionary()),
                "cannot take the rows of " + source.field());
        require(field().isNullable() || !source.field().isNullable(), "cannot take the nulls of " + source.field());
        Block block = rows.block();
        Value count = rows.size();
        UnaryOperator<Value> exists = i -> rows.at(i).atLeast(0);
        if (field().isNullable()) {
            block.rows(count)
                    .where(exists)
                    .where(i -> source.isValid(rows.at(i)))
                    .bitmapInto(validity());
        }
        if (layout.isBoolean()) {
            return block.rows(count)
                    .where(exists)
                    .where(i -> source.at(rows.at(i)))
                    .bitmapInto(values());
        }
        if (layout.offset().isPresent()) {
            return gatherStrings(source, rows);
        }
        block.parallel(
                count.min(values().size()),
                (body, i) -> body.ifThenElse(
                        exists.apply(i),
                        then -> values().set(i, source.values().at(rows.at(i))),
                        otherwise -> fillGap(otherwise, i)));
        return count;
    }

    private void fillGap(Block block, Value row) {
        values().set(row, 0);
        if (!field().isNullable()) {
            refuseGap(block);
        }
    }

    private Value gatherStrings(Column source, Value rows) {
        Block block = rows.block();
        Value count = rows.size();
        Value starts = block.allocate(Type.index, count.plus(1));
        UnaryOperator<Value> length = i -> i.block()
                .choose(
                        andThen(i.lessThan(count), () -> rows.at(i).atLeast(0)),
                        then -> source.length(rows.at(i)),
                        otherwise -> otherwise.index(0));
        block.rows(count.plus(1)).exclusiveScan(Aggregate.sum(length)).into(starts);
        block.parallel(count.plus(1).min(offsets().size()), (body, i) -> {
            Value start = starts.at(i);
            offsets().set(i, start.toExact(layout.offset().orElseThrow()));
            if (!field().isNullable()) {
                body.ifThen(andThen(i.lessThan(count), () -> rows.at(i).lessThan(0)), this::refuseGap);
            }
            body.forLoop(
                    start,
                    start.plus(length.apply(i)).min(values().size()),
                    body.index(1),
                    (copy, place) -> values().set(place, source.byteAt(rows.at(i), place.minus(start))));
        });
        return block.rows(count).sum(length);
    }

    private void refuseGap(Block block) {
        block.add(Kiln.fail("gathers row -1 into '" + field().getName() + "', which is not nullable"));
    }

    Value output() {
        require(
                parts.size() == 1 && !layout.isBoolean(),
                "is more than its values; write its buffers one by one, or use gather");
        return values();
    }

    private Value start(Value row) {
        return offsets().at(row).to(Type.index);
    }

    private static Value andThen(Value first, Supplier<Value> second) {
        return first.block().choose(first, then -> second.get(), otherwise -> otherwise.constant(Type.i1, 0));
    }

    private Value part(Layout.Part part, String lack) {
        require(parts.containsKey(part), "has no " + lack);
        return Objects.requireNonNull(parts.get(part));
    }

    private void require(boolean holds, String complaint) {
        if (!holds) {
            throw new IllegalStateException("the column " + field() + " " + complaint);
        }
    }
}
