package dev.kiln.compiler.program;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.internal.v1.Arity;
import dev.kiln.internal.v1.OpSpec;
import dev.kiln.internal.v1.ValueSpec;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.OperationState;
import dev.kiln.mlir.Scope;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import dev.kiln.v1.ValueDef;
import java.util.ArrayList;
import java.util.List;

/** Finds an op's result types: as given, as the catalog fixes them, as MLIR infers them, or as its body yields. */
final class OpResults {
    private final Scope scope;
    private final OpSpec op;
    private final int[] segments;
    private final List<String> names = new ArrayList<>();

    /** Empty where neither the message nor the catalog says. */
    private final List<String> types = new ArrayList<>();

    OpResults(Scope scope, OpSpec op, List<ValueDef> given) {
        this.scope = scope;
        this.op = op;
        segments = new int[op.getResultsCount()];
        long required = op.getResultsList().stream()
                .filter(spec -> spec.getArity() == Arity.ARITY_ONE)
                .count();
        int spare = given.isEmpty() ? 0 : given.size() - (int) required;
        for (int i = 0; i < segments.length && spare >= 0; i++) {
            ValueSpec spec = op.getResults(i);
            boolean single = spec.getArity() == Arity.ARITY_ONE;
            segments[i] = single
                    ? 1
                    : spec.getArity() == Arity.ARITY_OPTIONAL ? Math.min(spare, 1) : spare - reserved(i, given, spare);
            spare -= single ? 0 : segments[i];
            for (int n = 0; n < segments[i]; n++) {
                String type = given.isEmpty() ? "" : given.get(types.size()).getType();
                types.add(type.isEmpty() ? spec.getFixedType() : type);
                names.add(spec.getName());
            }
        }
        if (spare != 0) {
            throw new Mistake("cannot have " + given.size() + " result(s); its results are "
                    + op.getResultsList().stream().map(ValueSpec::getName).toList());
        }
    }

    /** How many of the spare results belong not to the list at {@code position}, but to an optional one at the end. */
    private int reserved(int position, List<ValueDef> given, int spare) {
        ValueSpec last = op.getResultsList().getLast();
        boolean asked = spare > 0
                && position < op.getResultsCount() - 1
                && last.getArity() == Arity.ARITY_OPTIONAL
                && given.getLast().getType().equals(last.getFixedType());
        return asked ? 1 : 0;
    }

    /** The first result's type, or "" if that is not known yet. */
    String firstType() {
        return types.isEmpty() ? "" : types.getFirst();
    }

    void addTo(OperationState state) {
        if (op.getResultSegments()) {
            state.attribute("resultSegmentSizes", Attribute.denseI32(scope, segments));
        }
        if (!types.contains("") || op.getRegionsCount() > 0) {
            for (int i = 0; i < types.size(); i++) {
                state.results(types.get(i).isEmpty() ? scope.type("none") : stated(i));
            }
        } else if (op.getInfersResults()) {
            state.inferResults();
        } else {
            throw needsType(types.indexOf(""));
        }
    }

    /** Completes and checks the results, once the op has its regions. */
    void finish(Operation built) {
        if (!types.contains("")) {
            return;
        }
        List<Value> results = built.results();
        List<Type> found = op.getRegionsCount() > 0 ? yielded(built) : Emitter.types(results);
        if (found.size() < types.size()) {
            throw needsType(types.indexOf(""));
        }
        for (int i = 0; i < types.size(); i++) {
            if (types.get(i).isEmpty()) {
                results.get(i).setType(found.get(i));
            } else if (!results.get(i).type().equals(stated(i))) {
                throw new Mistake(
                        "result '" + names.get(i) + "' is " + results.get(i).type() + ", not " + types.get(i));
            }
        }
    }

    /** The types that the op's last block ends with. */
    private static List<Type> yielded(Operation built) {
        List<Operation> ops =
                built.blocks().isEmpty() ? List.of() : built.blocks().getLast().operations();
        return ops.isEmpty() ? List.of() : Emitter.types(ops.getLast().operands());
    }

    private Type stated(int position) {
        return Mistake.about(
                "result '" + names.get(position) + "'", () -> Mistake.parseType(scope, types.get(position)));
    }

    private Mistake needsType(int position) {
        return new Mistake("needs a type for its result '" + names.get(position) + "'");
    }
}
