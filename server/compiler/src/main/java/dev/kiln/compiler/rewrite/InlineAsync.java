package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Retype;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs each task of the async dialect where it is created. All that it may wait for has ended by then, so that is one of
 * the orders that the program allows. A future value is then just its value, and tokens and groups carry nothing.
 */
public final class InlineAsync {
    private static final String FUTURE = "!async.value<";

    private InlineAsync() {}

    public static void run(Unit unit) {
        List<Operation> ops = unit.hostOpsPrefixed("async.").stream()
                .filter(op -> !op.is("async.yield"))
                .toList();
        if (ops.isEmpty()) {
            return;
        }
        for (Operation op : ops) {
            Emitter at = Emitter.before(op);
            switch (op.name()) {
                case "async.execute" -> inline(op);
                case "async.await", "async.await_all" ->
                    op.replaceWith(op.results().isEmpty() ? List.of() : op.operands());
                case "async.create_group" -> op.replaceWith(List.of(at.index(0)));
                case "async.add_to_group" -> {
                    if (!op.result().uses().isEmpty()) {
                        throw unit.unsupported(op, "gives a rank that is used, but Kiln's groups keep no count");
                    }
                    op.erase();
                }
                default -> throw unit.unsupported(op, "is not supported; tasks must be async.execute ops");
            }
        }
        Retype.all(unit.hostOps(), InlineAsync::plain);
    }

    private static void inline(Operation task) {
        Emitter at = Emitter.before(task);
        List<Value> inputs = task.operandGroups().getLast();
        for (int i = 0; i < inputs.size(); i++) {
            task.body().arguments().get(i).replaceUsesWith(inputs.get(i));
        }
        List<Operation> body = task.body().operations();
        body.subList(0, body.size() - 1).forEach(at::move);
        var results = new ArrayList<>(body.getLast().operands());
        results.addFirst(at.index(0));
        task.replaceWith(results);
    }

    private static Type plain(Type type) {
        String name = type.toString();
        if (name.startsWith(FUTURE)) {
            return plain(type.scope().type(name.substring(FUTURE.length(), name.length() - 1)));
        }
        return name.startsWith("!async.") ? type.scope().type("index") : type;
    }
}
