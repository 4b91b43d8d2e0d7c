package dev.kiln.compiler.attention;

import dev.kiln.compiler.analysis.Aliasing;
import dev.kiln.compiler.analysis.EqualSizes;
import dev.kiln.compiler.analysis.Footprint;
import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Repeats;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.kernel.Variant;
import dev.kiln.compiler.ops.MathOps;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.compiler.plan.Parallelize;
import dev.kiln.compiler.plan.Temporaries;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Replaces the planned loops of each attention by one kernel, which never stores the scores. */
public final class FuseAttention {
    /** How many of the host's ops may lie between an attention's first loop and its last. */
    private static final int REACH = 4096;

    private final Unit unit;
    private final Aliasing aliasing = new Aliasing();
    private final EqualSizes sizes = new EqualSizes();

    private FuseAttention(Unit unit) {
        this.unit = unit;
    }

    public static void run(Unit unit) {
        if (!unit.tuning().fastPaths()
                || unit.tuning().chip().isEmpty()
                || unit.hostOps(MathOps.EXP).isEmpty()) {
            return;
        }
        var pass = new FuseAttention(unit);
        Parallelize.chosen(unit).stream()
                .filter(loop -> !Parallelize.staysGeneral(loop.op()))
                .collect(Collectors.groupingBy(loop -> loop.op().block(), LinkedHashMap::new, Collectors.toList()))
                .forEach(pass::fuse);
    }

    /** An attention takes only loops before its last, so the later ones are still there. */
    private void fuse(Block block, List<ParallelLoop> loops) {
        var stores = new Stores(block, aliasing, sizes);
        for (ParallelLoop loop : loops.subList(1, loops.size())) {
            EqualSizes.View known = sizes.at(loop.op());
            Attention.of(loop, stores, known).ifPresent(attention -> {
                inOrder(attention)
                        .filter(nests -> ownsItsTemporaries(attention))
                        .ifPresent(nests -> generate(attention, nests, new Group(unit, loop, true, known, aliasing)));
                attention.scores().loop().op().erase();
            });
        }
    }

    /** The loops that make the weights, if all can wait for the last one. */
    private Optional<List<Operation>> inOrder(Attention attention) {
        var nests = new ArrayList<Operation>();
        var waiting = new ArrayList<Footprint>();
        Operation end = attention.scores().loop().op();
        List<Operation> before = attention.nests().stream()
                .map(nest -> Stream.iterate(nest, op -> op != null && !op.equals(end), Operation::next)
                        .limit(REACH)
                        .toList())
                .max(Comparator.comparingInt(List::size))
                .orElse(List.of());
        for (Operation op : before) {
            Footprint footprint = Footprint.of(op);
            if (attention.nests().contains(op)) {
                nests.add(op);
                waiting.add(footprint);
            } else if (waiting.stream().anyMatch(nest -> nest.conflictsWith(footprint, aliasing::mayAlias))) {
                return Optional.empty();
            }
        }
        return Optional.<List<Operation>>of(nests)
                .filter(_ -> before.size() < REACH
                        && nests.size() == attention.nests().size());
    }

    /** Whether those loops only store what the weights alone are made from. */
    private boolean ownsItsTemporaries(Attention attention) {
        Operation sum = attention.output().sum().total();
        Set<Value> leaves =
                new HashSet<>(Footprint.of(attention.scores().loop().op()).reads());
        leaves.add(attention.values().load().memref());
        return attention.nests().stream()
                        .flatMap(nest -> nest.walk().stream())
                        .allMatch(op -> Repeats.onlyComputes(op) || op.is(Memref.STORE))
                && !attention.nests().contains(attention.output().loop().op())
                && !Footprint.meet(
                        leaves, Footprint.of(attention.output().loop().op()).writes(), aliasing::haveOneRoot)
                && !Footprint.meet(leaves, temporaries(attention), aliasing::mayAlias)
                && temporaries(attention).stream()
                        .allMatch(buffer -> aliasing.isTemporary(buffer)
                                && Aliasing.users(buffer).stream()
                                        .filter(user -> user.effects().reads())
                                        .allMatch(reader -> sum.contains(reader)
                                                || attention.nests().stream().anyMatch(nest -> nest.contains(reader))));
    }

    private static Set<Value> temporaries(Attention attention) {
        return attention.nests().stream()
                .flatMap(nest -> Footprint.of(nest).writes().stream())
                .map(Buffers::root)
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    private void generate(Attention attention, List<Operation> nests, Group group) {
        Set<Value> temporaries = temporaries(attention);
        Optional<Heads> heads =
                Heads.of(group, attention, Emitter.before(group.loop().op()));
        if (heads.isEmpty()) {
            return;
        }
        var apart = new ArrayList<Operation>();
        Variant asPlanned = Variant.always(at ->
                Stream.concat(nests.stream(), Stream.of(group.loop().op())).forEach(nest -> apart.add(at.copy(nest))));
        group.generate(List.of((_, host) -> AttentionKernel.variants(heads.get(), host), (_, _) -> List.of(asPlanned)));
        if (Numbers.holds(heads.get().isAligned())) {
            apart.forEach(Parallelize::keepGeneral);
        }
        nests.forEach(Operation::erase);
        for (Value buffer : temporaries) {
            Operation alloc = buffer.definition().orElseThrow();
            if (!Temporaries.drop(alloc) && !apart.isEmpty()) {
                sink(alloc, apart.getFirst());
            }
        }
    }

    /** Moves an allocation and its views into the branch that starts with {@code first}, if nothing else uses them. */
    private static void sink(Operation alloc, Operation first) {
        Operation branch = first.block().owner();
        if (Aliasing.users(alloc.result()).stream()
                .allMatch(user -> branch.contains(user) || user.is(Memref.DEALLOC))) {
            Aliasing.users(alloc.result()).stream()
                    .filter(user -> user.is(Memref.DEALLOC))
                    .forEach(Operation::erase);
            moveWithViews(alloc, Emitter.before(first), branch);
            if (alloc.is(Memref.ALLOC)) {
                Emitter.before(first.block().operations().getLast()).free(alloc.result());
            }
        }
    }

    private static void moveWithViews(Operation op, Emitter to, Operation branch) {
        to.move(op);
        op.result().uses().stream()
                .map(Value.Use::user)
                .filter(user -> !branch.contains(user))
                .toList()
                .forEach(view -> moveWithViews(view, to, branch));
    }
}
