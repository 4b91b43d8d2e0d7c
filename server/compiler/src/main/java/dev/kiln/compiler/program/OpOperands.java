package dev.kiln.compiler.program;

import dev.kiln.internal.v1.Arity;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.internal.v1.ValueSpec;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.OperationState;
import dev.kiln.mlir.Scope;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import dev.kiln.v1.ValueList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Puts an op's named operands in order, with their segment sizes. */
final class OpOperands {
    private OpOperands() {}

    static void addTo(OperationState state, Scope scope, OpSpec op, Map<String, ValueList> given, ValueScope values) {
        List<String> names =
                op.getOperandsList().stream().map(ValueSpec::getName).toList();
        given.keySet().stream()
                .filter(name -> !names.contains(name))
                .sorted()
                .findFirst()
                .ifPresent(name -> {
                    throw Mistake.unknown("operand", name, names);
                });
        var groups = new ArrayList<List<Value>>();
        for (ValueSpec spec : op.getOperandsList()) {
            ValueList list = given.getOrDefault(spec.getName(), ValueList.getDefaultInstance());
            checkCount(spec, list);
            groups.add(list.getIdsList().stream()
                    .map(id -> resolve(scope, spec, id, values))
                    .toList());
            if (spec.getArity() == Arity.ARITY_NESTED) {
                int[] sizes = list.getGroupSizesList().stream()
                        .mapToInt(Integer::intValue)
                        .toArray();
                state.attribute(spec.getGroupSizesAttribute(), Attribute.denseI32(scope, sizes));
            }
        }
        if (op.getOperandSegments()) {
            state.operandGroups(groups);
        } else {
            requireEqualLists(op, groups);
            groups.forEach(state::operands);
        }
    }

    private static void checkCount(ValueSpec spec, ValueList list) {
        String operand = "operand '" + spec.getName() + "'";
        int count = list.getIdsCount();
        if (spec.getArity() == Arity.ARITY_ONE && count == 0) {
            throw new Mistake("needs the " + operand);
        }
        if (count > 1 && (spec.getArity() == Arity.ARITY_ONE || spec.getArity() == Arity.ARITY_OPTIONAL)) {
            throw new Mistake(operand + " takes one value, not " + count);
        }
        long grouped = list.getGroupSizesList().stream()
                .mapToLong(Integer::toUnsignedLong)
                .sum();
        if (spec.getArity() == Arity.ARITY_NESTED && grouped != count) {
            throw new Mistake(operand + " has " + count + " values, but its group_sizes add up to " + grouped);
        }
        if (spec.getArity() != Arity.ARITY_NESTED && list.getGroupSizesCount() > 0) {
            throw new Mistake(operand + " is not a list of lists, so it takes no group_sizes");
        }
    }

    /** With no segment sizes, MLIR would split the values evenly, whatever names they came under. */
    private static void requireEqualLists(OpSpec op, List<List<Value>> groups) {
        var names = new ArrayList<String>();
        var sizes = new ArrayList<Integer>();
        for (int i = 0; i < groups.size(); i++) {
            if (op.getOperands(i).getArity() != Arity.ARITY_ONE) {
                names.add(op.getOperands(i).getName());
                sizes.add(groups.get(i).size());
            }
        }
        if (sizes.stream().distinct().count() > 1) {
            throw new Mistake("operands " + names + " must be equally long, not " + sizes);
        }
    }

    private static Value resolve(Scope scope, ValueSpec spec, String id, ValueScope values) {
        Value value = values.find(id);
        if (value == null) {
            throw new Mistake("operand '" + spec.getName() + "' uses the undefined value '" + id + "'");
        }
        if (!fits(scope, spec, value.type())) {
            throw new Mistake("operand '" + spec.getName() + "' must be " + spec.getSummary() + ", but '" + id + "' is "
                    + value.type());
        }
        return value;
    }

    /** The verifier checks all of a constraint later. This much must hold before MLIR infers results, or it crashes. */
    private static boolean fits(Scope scope, ValueSpec spec, Type type) {
        if (!spec.getFixedType().isEmpty()) {
            return type.equals(scope.type(spec.getFixedType()));
        }
        return switch (spec.getTypeClass()) {
            case "MemRefType" -> type.isMemRef();
            case "BaseMemRefType" -> type.isMemRef() || type.isUnrankedMemRef();
            case "VectorType" -> type.isVector();
            case "ShapedType" -> type.isShaped();
            case "FunctionType" -> type.isFunction();
            default -> true;
        };
    }
}
