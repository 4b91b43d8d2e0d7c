package dev.kiln.compiler.kernel;

import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.RuntimeCalls;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.internal.Scalar;
import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Emits the host code that lets the runtime time a generator's variants. It launches whichever variant the runtime names, again and
 * again for as long as that says that the launch is a trial.
 */
final class Contest {
    private Contest() {}

    /** Says whether there is a choice, and emits nothing of use if not. {@code otherwise} is for when no variant is usual. */
    static boolean emit(Group group, Emitter host, List<Variant> offered, Consumer<Emitter> otherwise) {
        List<Variant> variants = offered.stream()
                .filter(variant -> Numbers.mayHold(variant.guard().apply(host)))
                .toList();
        if (variants.size() < 2) {
            return false;
        }
        Value possible = host.index(0);
        Value usual = host.index(-1);
        for (int i = variants.size() - 1; i >= 0; i--) {
            Variant variant = variants.get(i);
            possible = host.add(possible, host.select(variant.guard().apply(host), host.index(1L << i), host.index(0)));
            usual = host.select(variant.isTaken(host), host.index(i), usual);
        }
        List<Value> choice = List.of(possible, usual);
        Numbers.branch(host, atLeast(host, usual, 0), at -> repeat(group, at, variants, choice), otherwise);
        return true;
    }

    private static void repeat(Group group, Emitter host, List<Variant> variants, List<Value> choice) {
        List<Value> words = Stream.of(choice, sizes(host, group.loop()), outputs(host, group))
                .flatMap(List::stream)
                .toList();
        Operation loop = host.create(host.state(Scf.WHILE).regions(2));
        Emitter at = host.inNewBlock(loop, 0, List.of());
        Value answer = RuntimeCalls.emit(
                at,
                RuntimeCall.RUNTIME_CALL_CHOOSE,
                group.unit().addSite(group.loop().op(), ""),
                words);
        Value number = over(at, answer, 2);
        for (int i = 0; i < variants.size(); i++) {
            at.when(Numbers.is(at, number, i), variants.get(i).launch());
        }
        at.statement(Scf.CONDITION, List.of(Numbers.is(at, modulo(at, answer, 2), 1)));
        host.inNewBlock(loop, 1, List.of()).statement(Scf.YIELD, List.of());
    }

    /** Their number, and the counts of the loop and of the loops within it. */
    private static List<Value> sizes(Emitter host, ParallelLoop loop) {
        var sizes = new ArrayList<>(loop.op().walk().stream()
                .filter(op -> op.is(Scf.PARALLEL) || op.is(Scf.FOR))
                .flatMap(op -> op.body().arguments().stream())
                .flatMap(index -> Range.of(index).filter(_ -> index.type().isIndex()).stream())
                .filter(range -> range.values().stream().noneMatch(loop.op()::defines))
                .map(range -> range.count(host))
                .toList());
        sizes.addFirst(host.index(sizes.size()));
        return sizes;
    }

    /** Their number, and for each memref that is stored, its address and a site that names its type. */
    private static List<Value> outputs(Emitter host, Group group) {
        var types = new LinkedHashMap<Value, String>();
        for (Access access : Access.within(group.loop().op())) {
            if (access.isStore() && access.op().hasAttribute(Group.SCRATCH)) {
                types.putIfAbsent(access.memref(), "");
            } else if (access.isStore()) {
                types.put(
                        access.memref(),
                        Scalar.named(access.type().toString()).orElse(Scalar.I8).mlirName());
            }
        }
        var words = new ArrayList<>(List.of(host.index(types.size())));
        types.forEach((memref, type) -> words.addAll(List.of(
                Pointers.base(host, memref),
                host.index(group.unit().addSite(group.loop().op(), type)))));
        return words;
    }
}
