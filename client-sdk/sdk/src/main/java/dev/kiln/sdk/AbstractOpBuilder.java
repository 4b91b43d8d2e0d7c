package dev.kiln.sdk;

import static java.util.stream.Collectors.joining;

import dev.kiln.v1.Location;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What the generated builders share. It is public only because they are in other packages: it is not API, and may
 * change in any release.
 *
 * @param <R> see {@link OpBuilder}
 */
public abstract class AbstractOpBuilder<R> implements OpBuilder<R> {
    private final OpFields fields;
    private final Set<String> set = new HashSet<>();
    private boolean built;

    protected AbstractOpBuilder(String name, boolean isolated, boolean terminator) {
        fields = new OpFields(name, isolated, terminator);
    }

    @Override
    public final OpBuilder<R> attribute(String name, Attribute value) {
        if (!present("an attribute's name", name).contains(".")) {
            throw new IllegalArgumentException(fields + ": '" + name + "' is not the name of a dialect's attribute,"
                    + " such as 'gpu.kernel'; the op's own attributes have methods");
        }
        setAttribute(name, value);
        return this;
    }

    @Override
    public final OpBuilder<R> at(String file, int line, int column) {
        if (line < 0 || column < 0) {
            throw new IllegalArgumentException(fields + ": a line or a column cannot be negative");
        }
        fields.location = claim(
                "its location",
                Location.newBuilder()
                        .setFile(present("file", file))
                        .setLine(line)
                        .setColumn(column)
                        .build());
        return this;
    }

    protected final void setAttribute(String name, Object value) {
        fields.attributes.put(name, claim(name, Attribute.from(value, fields + ": " + name)));
    }

    protected final void setFlags(String name, MlirEnum... flags) {
        List<MlirEnum> given = listOf(name, flags);
        if (given.isEmpty()) {
            throw new IllegalArgumentException(fields + ": " + name + " needs at least one flag");
        }
        setAttribute(name, given.stream().map(MlirEnum::mlirName).collect(joining(",")));
    }

    protected final void setOperands(String name, Value... values) {
        setOperands(name, listOf(name, values));
    }

    protected final void setOperands(String name, List<Value> values) {
        fields.operands.put(name, claim(name, copyOf(name, values)));
    }

    protected final void setOperandGroups(String name, List<List<Value>> groups) {
        setOperands(name, copyOf(name, groups).stream().flatMap(List::stream).toList());
        fields.groupSizes.put(name, groups.stream().map(List::size).toList());
    }

    protected final void setIndexOperand(String name, long value) {
        fields.indexOperands.put(name, claim(name, value));
    }

    /** Makes a result that the op always has. Its type may still be set. */
    protected final void declareResult(int position) {
        fields.results.put(position, List.of(result(null)));
    }

    protected final void requestResult(int position, String name) {
        fields.results.put(position, claim(name, List.of(result(null))));
    }

    protected final void setResults(int position, String name, Type... types) {
        setResults(position, name, listOf(name, types));
    }

    protected final void setResults(int position, String name, List<Type> types) {
        fields.results.put(
                position,
                claim(name, copyOf(name, types).stream().map(this::result).toList()));
    }

    protected final void setSuccessors(int position, String name, Block... blocks) {
        setSuccessors(position, name, listOf(name, blocks));
    }

    protected final void setSuccessors(int position, String name, List<Block> blocks) {
        fields.successors.put(position, claim(name, copyOf(name, blocks)));
    }

    protected final void setRegions(int position, String name, Consumer<Block> body) {
        setRegions(position, name, List.of(present(name, body)));
    }

    protected final void setRegions(int position, String name, List<Consumer<Block>> bodies) {
        fields.bodies.put(position, claim(name, copyOf(name, bodies)));
    }

    /** Hands the fields to the op. */
    final OpFields finish() {
        requireUnbuilt();
        built = true;
        return fields;
    }

    private Value result(@Nullable Type type) {
        return new Value(type, "a result of '" + fields.name + "'", fields.location);
    }

    /** Marks the field as set. It takes the value so that a refused value leaves the field unset. */
    private <T> T claim(String name, T value) {
        requireUnbuilt();
        if (!set.add(name)) {
            throw new IllegalStateException(fields + ": " + name + " is set twice");
        }
        return value;
    }

    private void requireUnbuilt() {
        if (built) {
            throw new IllegalStateException(fields + " is already built; start a new builder for each op");
        }
    }

    private <T> List<T> listOf(String name, T[] elements) {
        return copyOf(name, Arrays.asList(present(name, elements)));
    }

    private <T> List<T> copyOf(String name, List<T> elements) {
        List<T> copy = new ArrayList<>();
        for (T element : present(name, elements)) {
            copy.add(present(name, element));
        }
        return List.copyOf(copy);
    }

    private <T> T present(String name, @Nullable T value) {
        if (value == null) {
            throw new NullPointerException(fields + ": " + name + " is null, or holds a null");
        }
        return value;
    }
}
