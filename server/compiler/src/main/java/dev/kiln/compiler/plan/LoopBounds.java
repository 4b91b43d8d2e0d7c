package dev.kiln.compiler.plan;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.EqualSizes;
import dev.kiln.compiler.analysis.Footprint;
import dev.kiln.compiler.analysis.Indices;
import dev.kiln.compiler.analysis.Linear;
import dev.kiln.compiler.analysis.Views;
import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.ir.RuntimeCalls;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.internal.v1.RuntimeCall;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Has the host check, before a loop is launched, the accesses that every iteration makes at affine indices. Their extremes
 * lie at the corners of the loop's ranges, so this costs the kernel nothing, and it catches a buffer that is too short.
 */
public final class LoopBounds {
    private LoopBounds() {}

    public static void run(Unit unit) {
        var sizes = new EqualSizes();
        Parallelize.chosen(unit).forEach(loop -> check(unit, loop, sizes));
    }

    public static void check(Unit unit, ParallelLoop loop, EqualSizes sizes) {
        var indices = new Indices(loop, sizes.at(loop.op()));
        List<Access> accesses = loop.body().stream()
                .flatMap(op -> Access.of(op).stream())
                .filter(access -> access.isSingle()
                        && !loop.op().defines(access.memref())
                        && doubtful(indices, access).findAny().isPresent())
                .toList();
        if (accesses.isEmpty()) {
            return;
        }
        Emitter host = Emitter.before(loop.op());
        List<Value> counts =
                loop.ranges().stream().map(range -> range.count(host)).toList();
        Value runs = Numbers.atLeast(host, counts.stream().reduce(host::min).orElseThrow(), 1);
        List<Mapping> corners = corners(host, loop, counts);
        accesses.forEach(access ->
                doubtful(indices, access).forEach(dimension -> check(unit, loop, runs, access, dimension, corners)));
    }

    /** The dimensions in which an index is affine, but not plainly within the memref. */
    private static IntStream doubtful(Indices indices, Access access) {
        return IntStream.range(0, access.indices().size()).filter(dimension -> {
            Value index = access.indices().get(dimension);
            Linear size = indices.size(access.memref(), dimension);
            return !indices.spans(index, access.memref(), dimension)
                    && !(Constants.is(index, 0) && size.isConstant() && size.constant() > 0)
                    && indices.isAffine(index, indices.loop().indices());
        });
    }

    /** The first iteration, and then for each dimension the iteration that is last along it alone. */
    private static List<Mapping> corners(Emitter at, ParallelLoop loop, List<Value> counts) {
        List<Range> ranges = loop.ranges();
        var corners = new ArrayList<Mapping>();
        for (int far = -1; far < ranges.size(); far++) {
            var corner = new Mapping()
                    .putAll(loop.indices(), ranges.stream().map(Range::lower).toList());
            if (far >= 0) {
                corner.put(
                        loop.indices().get(far), ranges.get(far).value(at, at.subtract(counts.get(far), at.index(1))));
            }
            corners.add(corner);
        }
        return corners;
    }

    private static void check(
            Unit unit, ParallelLoop loop, Value runs, Access access, int dimension, List<Mapping> corners) {
        Emitter at = Emitter.before(loop.op());
        Value index = access.indices().get(dimension);
        Value zero = at.index(0);
        Value first = corners.getFirst().compute(index, loop.op(), at);
        Value lowest = first;
        Value highest = first;
        for (Mapping corner : corners.subList(1, corners.size())) {
            Value change = at.subtract(corner.compute(index, loop.op(), at), first);
            lowest = at.add(lowest, at.min(change, zero));
            highest = at.add(highest, at.max(change, zero));
        }
        Value size = Views.size(at, access.memref(), dimension);
        Value outside = Numbers.either(at, Numbers.less(at, lowest, zero), Numbers.atLeast(at, highest, size));
        List<Value> words = List.of(at.index(dimension), lowest, highest, size);
        int site = unit.addSite(access.op(), "");
        at.when(Numbers.all(at, runs, outside), failing -> {
            failing.block().owner().setAttribute(Footprint.CHECK, Attribute.unit(at.scope()));
            RuntimeCalls.emit(failing, RuntimeCall.RUNTIME_CALL_OUT_OF_BOUNDS, site, words);
        });
    }
}
