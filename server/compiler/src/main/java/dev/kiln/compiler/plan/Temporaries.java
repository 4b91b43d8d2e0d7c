package dev.kiln.compiler.plan;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Aliasing;
import dev.kiln.compiler.analysis.Views;
import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Repeats;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.compiler.tensor.Tensors;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Removes the stores and the allocations that fusion has made needless. A program's own dead stores stay, for the sanitizer. */
public final class Temporaries {
    private final boolean areAllKilns;
    private final Set<Value> fused = new HashSet<>();

    Temporaries(Unit unit) {
        areAllKilns = Tensors.wereFound(unit);
    }

    void noteFused(Nest nest) {
        nest.footprint.writes().forEach(memref -> fused.add(Buffers.root(memref)));
    }

    private boolean isFair(Schedule schedule, Value memref) {
        return schedule.aliasing.isTemporary(memref) && (areAllKilns || fused.contains(Buffers.root(memref)));
    }

    void dropDeadStores(Schedule schedule, Schedule.Step step) {
        Optional<Nest> found = step.nest();
        List<Access> dead = found.stream()
                .flatMap(Nest::stores)
                .filter(store -> isFair(schedule, store.memref())
                        && readers(schedule, store).findAny().isEmpty())
                .toList();
        if (dead.isEmpty()) {
            return;
        }
        ParallelLoop loop = found.orElseThrow().loop;
        dead.forEach(store -> store.op().erase());
        Repeats.removeUnused(loop.op().body());
        Nest rest = found.get().reread();
        schedule.put(step, rest);
        if (loop.initial().isEmpty() && rest.ops.stream().allMatch(Repeats::onlyComputes)) {
            schedule.vacate(step);
        }
    }

    private static Stream<Operation> readers(Schedule schedule, Access store) {
        return schedule.accessesOf(store.memref()).stream()
                .filter(user -> user.effects().reads());
    }

    /** Tells the generators of the stores that only their own nest reads. */
    void markScratch(Schedule schedule, Nest nest) {
        Operation loop = nest.loop.op();
        nest.stores()
                .filter(store -> isFair(schedule, store.memref())
                        && Buffers.root(store.memref()).block().equals(loop.block())
                        && readers(schedule, store)
                                .allMatch(reader -> loop.contains(reader)
                                        && reader.operands().contains(store.memref())))
                .forEach(store -> store.op().setAttribute(Group.SCRATCH, Attribute.unit(loop.scope())));
    }

    /** Erases the allocations of which nothing asks more than their sizes. */
    void dropUnused(Unit unit) {
        for (Operation alloc : Stream.of(Memref.ALLOC, Memref.ALLOCA)
                .flatMap(name -> unit.hostOps(name).reversed().stream())
                .toList()) {
            Value buffer = alloc.result();
            if ((areAllKilns || fused.contains(buffer))
                    && Aliasing.users(buffer).stream()
                            .allMatch(user -> user.is(Memref.DIM) || user.is(Memref.DEALLOC))) {
                drop(alloc);
            }
        }
    }

    /** Has nothing ask an allocation for its sizes, and erases it if that leaves no use. Says whether it did. */
    public static boolean drop(Operation alloc) {
        for (Operation user : Aliasing.users(alloc.result())) {
            Views.Dimension.readBy(user)
                    .ifPresent(size -> user.replaceWith(
                            List.of(Views.size(Emitter.before(user), size.memref(), size.position()))));
        }
        boolean isUnused = Aliasing.users(alloc.result()).stream().allMatch(user -> user.is(Memref.DEALLOC));
        if (isUnused) {
            eraseWithUsers(alloc);
        }
        return isUnused;
    }

    private static void eraseWithUsers(Operation op) {
        op.results().stream()
                .flatMap(result -> result.uses().stream())
                .map(Value.Use::user)
                .distinct()
                .toList()
                .forEach(Temporaries::eraseWithUsers);
        op.erase();
    }
}
