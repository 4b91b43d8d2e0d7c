package dev.kiln.sdk;

import dev.kiln.v1.Location;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * What the generated builders share. It is public only because they are in other packages: it is not API, and may
 * change in any release.
 *
 * @param <R> see {@link OpBuilder}
 */
public abstract class AbstractOpBuilder<R> implements OpBuilder<R> {
    final OpFields fields;
    private final Set<String> set = new HashSet<>();
    private boolean built;

    protected AbstractOpBuilder(String name, boolean isolated, boolean terminator) {
        fields = new OpFields(name, isolated, terminator);
    }

    @Override
    public final OpBuilder<R> attribute(String name, Attribute value) {
        if (!fields.present("an attribute's name", name).contains(".")) {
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
                        .setFile(fields.present("file", file))
                        .setLine(line)
                        .setColumn(column)
                        .build());
        return this;
    }

    protected final void setAttribute(String name, Object value) {
        fields.attributes.put(name, claim(name, fields.attribute(name, value)));
    }

    protected final void setFlags(String name, MlirEnum... flags) {
        setAttribute(name, fields.joinFlags(name, flags));
    }

    protected final void setOperands(String name, Value... values) {
        setOperands(name, fields.listOf(name, values));
    }

    protected final void setOperands(String name, List<Value> values) {
        fields.operands.put(name, claim(name, fields.copyOf(name, values)));
    }

    protected final void setOperandGroups(String name, List<List<Value>> groups) {
        setOperands(
                name, fields.copyOf(name, groups).stream().flatMap(List::stream).toList());
        fields.groupSizes.put(name, groups.stream().map(List::size).toList());
    }

    protected final void setIndexOperand(String name, long value) {
        fields.indexOperands.put(name, claim(name, value));
    }

    /** Declares the next result field, and makes its value. {@code fixedType} is empty if it has none. */
    protected final void declareResult(String fixedType) {
        int position = fields.resultFields.size();
        declare(ResultField.Count.ONE, fixedType);
        fields.results.put(position, List.of(fields.newResult(position, null)));
    }

    protected final void declareOptionalResult(String fixedType) {
        declare(ResultField.Count.OPTIONAL, fixedType);
    }

    protected final void declareVariadicResult(String fixedType) {
        declare(ResultField.Count.VARIADIC, fixedType);
    }

    protected final void requestResult(int position, String name) {
        fields.results.put(position, claim(name, List.of(fields.newResult(position, null))));
    }

    protected final void setResults(int position, String name, Type... types) {
        setResults(position, name, fields.listOf(name, types));
    }

    protected final void setResults(int position, String name, List<Type> types) {
        fields.results.put(
                position,
                claim(
                        name,
                        fields.copyOf(name, types).stream()
                                .map(type -> fields.newResult(position, type))
                                .toList()));
    }

    protected final void setSuccessors(int position, String name, Block... blocks) {
        setSuccessors(position, name, fields.listOf(name, blocks));
    }

    protected final void setSuccessors(int position, String name, List<Block> blocks) {
        fields.successors.put(position, claim(name, fields.copyOf(name, blocks)));
    }

    protected final void setRegions(int position, String name, Consumer<Block> body) {
        setRegions(position, name, List.of(fields.present(name, body)));
    }

    protected final void setRegions(int position, String name, List<Consumer<Block>> bodies) {
        fields.bodies.put(position, claim(name, fields.copyOf(name, bodies)));
    }

    /** Hands the fields to the op. */
    final OpFields finish() {
        requireUnbuilt();
        built = true;
        return fields;
    }

    private void declare(ResultField.Count count, String fixedType) {
        fields.resultFields.add(new ResultField(count, fixedType.isEmpty() ? null : Type.mlir(fixedType)));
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
}
