package dev.kiln.mlir;

import dev.kiln.mlir.internal.CFunction;
import dev.kiln.mlir.internal.MlirC;
import dev.kiln.mlir.internal.Scratch;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** The parts of an op that {@link Block#create} is to make. */
public final class OperationState {
    /** The size of {@code MlirOperationState}, which starts with the name and the location. */
    private static final int STATE_WORDS = 14;

    private final String name;
    private final Location location;
    private final List<Value> operands = new ArrayList<>();
    private final List<Type> results = new ArrayList<>();
    private final List<Block> successors = new ArrayList<>();
    private final Map<String, Attribute> attributes = new LinkedHashMap<>();
    private int regions;
    private boolean inferResults;

    public OperationState(String name, Location location) {
        this.name = name;
        this.location = location;
    }

    public OperationState operands(List<Value> values) {
        operands.addAll(values);
        return this;
    }

    public OperationState operands(Value... values) {
        return operands(List.of(values));
    }

    /** Operands of an op that needs the size of each group. */
    public OperationState operandGroups(List<List<Value>> groups) {
        groups.forEach(this::operands);
        int[] sizes = groups.stream().mapToInt(List::size).toArray();
        return attribute("operandSegmentSizes", Attribute.denseI32(location.scope, sizes));
    }

    public OperationState results(List<Type> types) {
        results.addAll(types);
        return this;
    }

    public OperationState results(Type... types) {
        return results(List.of(types));
    }

    /** Has MLIR work out the results. It trusts the operands to be of the right kinds. */
    public OperationState inferResults() {
        inferResults = true;
        return this;
    }

    public OperationState successors(List<Block> blocks) {
        successors.addAll(blocks);
        return this;
    }

    public OperationState attribute(String key, Attribute value) {
        attributes.put(key, value);
        return this;
    }

    /** Gives the op this many empty regions. */
    public OperationState regions(int count) {
        regions = count;
        return this;
    }

    Operation create() {
        Scope scope = location.scope;
        try (var scratch = new Scratch()) {
            Scratch.Text text = scope.context.text(name);
            long[] fields = new long[STATE_WORDS];
            fields[0] = text.address();
            fields[1] = text.length();
            fields[2] = location.raw();
            long state = scratch.words(fields);
            add(MlirC.mlirOperationStateAddOperands, state, Handle.raw(operands), scratch);
            add(MlirC.mlirOperationStateAddResults, state, Handle.raw(results), scratch);
            add(MlirC.mlirOperationStateAddSuccessors, state, Handle.raw(successors), scratch);
            long[] bodies = LongStream.range(0, regions)
                    .map(_ -> MlirC.mlirRegionCreate.call())
                    .toArray();
            add(MlirC.mlirOperationStateAddOwnedRegions, state, bodies, scratch);
            attributes.forEach((key, value) -> MlirC.mlirOperationStateAddAttributes.call(
                    state, 1, scratch.words(scope.context.identifier(key), value.raw())));
            if (inferResults) {
                MlirC.mlirOperationStateEnableResultTypeInference.call(state);
            }
            return new Operation(scope, scope.orFail(MlirC.mlirOperationCreate.call(state), "cannot create " + name));
        }
    }

    private static void add(CFunction adder, long state, long[] handles, Scratch scratch) {
        if (handles.length > 0) {
            adder.call(state, handles.length, scratch.words(handles));
        }
    }
}
