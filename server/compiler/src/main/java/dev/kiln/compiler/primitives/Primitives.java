package dev.kiln.compiler.primitives;

import dev.kiln.compiler.analysis.EqualSizes;
import dev.kiln.compiler.ir.Buffers;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.GeneratedKernels;
import dev.kiln.compiler.ir.KilnOps;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Traps;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Cf;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.compiler.ops.Op;
import dev.kiln.compiler.plan.LoopBounds;
import dev.kiln.compiler.plan.Parallelize;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.List;

/** The passes that lower the kiln dialect. */
public final class Primitives {
    private Primitives() {}

    /** For the ops that are only arithmetic and loads, so that all later passes see those. */
    public static void expandScalars(Unit unit) {
        for (Operation op : unit.module().walkPrefixed(KilnOps.PREFIX)) {
            switch (Op.of(op)) {
                case Kiln.Random random -> Philox.lower(random);
                case Kiln.GetBit bit -> Bitmaps.lower(bit);
                default -> {}
            }
        }
    }

    /** For all the others. Calls within loops must be inlined by now, so that checked arithmetic finds its rows. */
    public static void generate(Unit unit) {
        if (unit.module().walkPrefixed(KilnOps.PREFIX).isEmpty()) {
            return;
        }
        Checked.expand(unit);
        Kiln.Reduce.in(unit.module()).reversed().forEach(Reduce::lower);
        List<Operation> ops = unit.module().walkPrefixed(KilnOps.PREFIX).stream()
                .filter(KilnOps::hasRows)
                .toList();
        ops.forEach(op -> requireHost(unit, op));
        for (Operation op : ops) {
            prepare(unit, op);
            op.replaceWith(List.of(generate(Job.of(unit, op))));
        }
        if (!unit.request().isRun()) {
            Checked.toAssertions(unit);
        }
    }

    private static Value generate(Job job) {
        return switch (Op.of(job.op())) {
            case Kiln.Scan _ -> Scan.generate(job);
            case Kiln.Compact _ -> Compact.generate(job);
            case Kiln.GroupBy _ -> GroupBy.generate(job);
            case Kiln.HashBuild build -> JoinTable.build(job, build.table());
            case Kiln.HashJoin _ -> HashJoin.generate(job);
            case Kiln.Bitmap bitmap -> Bitmaps.write(job, bitmap.bitmap());
            default -> Sort.generate(job);
        };
    }

    private static void requireHost(Unit unit, Operation op) {
        boolean isNested = op.ancestors().anyMatch(outer -> outer.is(Gpu.MODULE) || KilnOps.hasRows(outer));
        if (isNested || ParallelLoop.encloses(op)) {
            throw unit.unsupported(
                    op, "launches kernels, so it must stand in host code, outside parallel loops and other kiln ops");
        }
    }

    /** Regions run at least once for each row that counts, and in any order, so they may have no effect but to fail. */
    private static void prepare(Unit unit, Operation op) {
        Parallelize.requireDeviceCode(unit, op);
        for (Operation inner : Lists.from(op.walk(), 1)) {
            if (inner.is(Gpu.PRINTF) || inner.is(Cf.ASSERT)) {
                throw unit.unsupported(
                        inner,
                        "cannot stand in " + op.name()
                                + ", which may run a row twice, and whose threads wait for each other; kiln.fail can");
            }
            if (Buffers.buffers(inner.operands()).stream()
                    .anyMatch(buffer -> inner.effectsOn(buffer).writes() && !op.defines(Buffers.root(buffer)))) {
                throw unit.unsupported(
                        inner,
                        "writes memory within " + op.name()
                                + ", which may run a row twice; yield the value to an output");
            }
            if (unit.request().isRun() && Traps.mayTrap(inner)) {
                inner.setAttribute(GeneratedKernels.CHECKED_DIVISION, Attribute.unit(unit.scope()));
            }
        }
        checkBounds(unit, op);
    }

    /** The regions that run for every row are checked as a parallel loop's body is. */
    private static void checkBounds(Unit unit, Operation op) {
        Emitter host = Emitter.before(op);
        List<String> regions = KilnOps.block(op, KilnOps.WHERE).isPresent()
                ? List.of(KilnOps.WHERE)
                : op.is(Kiln.HASH_JOIN) ? List.of(KilnOps.KEYS) : List.of(KilnOps.STARTS, KilnOps.KEYS, KilnOps.VALUES);
        ParallelLoop loop =
                ParallelLoop.emit(host, List.of(ParallelLoop.Range.upTo(host, op.operand(0))), (body, indices) -> {
                    var row = new Row(op, indices.getFirst());
                    regions.forEach(region -> row.emit(body, region));
                });
        LoopBounds.check(unit, loop, new EqualSizes());
        loop.op().erase();
    }
}
