package dev.kiln.sdk;

import dev.kiln.sdk.dialect.kiln.Kiln;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** The rows that an op of {@link Rows} gives. Saying where they go adds the op. */
public final class Selection {
    private final Value rows;
    private final Function<List<Type>, Value> adder;

    /** {@code adder} adds an op with no outputs yet, appends their element types to its list, and returns the op's result. */
    Selection(Value rows, Function<List<Type>, Value> adder) {
        this.rows = rows;
        this.adder = adder;
    }

    /** Writes as many rows as fit to the start of these memrefs, and gives the number of rows that there are. */
    public Value into(Value... outputs) {
        List<Type> types = new ArrayList<>();
        Value count = adder.apply(types);
        Types.requireSame(
                "the selected values and the outputs' elements",
                types,
                Types.of(List.of(outputs)).stream().map(Type::elementType).toList());
        count.definingOp().orElseThrow().setOpOperand("outputs", outputs);
        return count;
    }

    /** New memrefs that hold just the rows, and last until the run ends. The run fails if there are more than {@code most}. */
    public List<Value> collect(Value most) {
        Block block = rows.block();
        List<Type> types = new ArrayList<>();
        Value count = adder.apply(types);
        Op<?> op = count.definingOp().orElseThrow();
        List<Value> columns = new ArrayList<>();
        block.insertBefore(op, before -> types.forEach(type -> columns.add(before.allocate(type, most))));
        op.setOpOperand("outputs", columns.toArray(Value[]::new));
        block.ifThen(
                count.greaterThan(most),
                then -> then.add(Kiln.fail("has more rows than collect was told to make room for")));
        return columns.stream().map(column -> column.first(count)).toList();
    }

    public List<Value> collect(long most) {
        return collect(rows.block().index(most));
    }

    /** The same, with room for as many rows as went in. Only a join can give more. */
    public List<Value> collect() {
        return collect(rows.max(0));
    }
}
