package dev.kiln.compiler.parallel;

import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.less;

import dev.kiln.compiler.analysis.Access;
import dev.kiln.compiler.analysis.Overlap;
import dev.kiln.compiler.ir.Bytes;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Layouts;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.ParallelLoop.Range;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.kernel.Variant;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Gives a thread a tile of the iterations of a stencil, a pooling or a depthwise convolution. Their windows overlap, so it loads
 * each element once for the whole tile, and keeps it in a register.
 */
public final class Windows {
    /** How many iterations a tile may have, beside those along a vector. */
    private static final List<Integer> DEPTHS = List.of(8, 4, 16);

    /** A longer vector would leave no registers for its neighbours. */
    private static final int MAX_WIDTH = 4;

    private static final int MAX_TAPS = 128;

    /** For all that a thread loads, not all of which is live at once. */
    private static final int MAX_REGISTERS = 224;

    /** With at most so many, a multiprocessor has room for two blocks. */
    private static final int FEW_REGISTERS = 96;

    private static final int MAX_COPIED_OPS = 6000;

    private final Group group;
    private final ParallelLoop loop;
    private final Taps taps;
    private final List<Integer> order;

    private Windows(Group group, Taps taps) {
        this.group = group;
        this.taps = taps;
        loop = group.loop();
        order = Layout.scalar(loop).order();
    }

    public static List<Variant> variants(Group group, Emitter host) {
        if (group.multiprocessors().isEmpty() || group.loop().indices().size() < 2) {
            return List.of();
        }
        return Taps.of(group.indices(), MAX_TAPS)
                .filter(taps -> group.aliasing().overlaps(taps.accesses()).stream()
                        .noneMatch(pair -> group.aliasing().haveOneRoot(pair.one(), pair.other())))
                .map(taps -> new Windows(group, taps).variants(host))
                .orElse(List.of());
    }

    private List<Variant> variants(Emitter host) {
        int most = Math.min(MAX_WIDTH, Layout.widthFor(taps.accesses()));
        Value isAligned = isAligned(host, most);
        int width = Numbers.mayHold(isAligned) && registers(grow(most, 1)) <= MAX_REGISTERS ? most : 1;
        List<List<Integer>> tiles = DEPTHS.stream()
                .limit(group.unit().tuning().autotunes() ? DEPTHS.size() : 1)
                .map(depth -> grow(width, depth))
                .filter(tile -> iterations(tile) > 1 && registers(tile) <= MAX_REGISTERS)
                .distinct()
                .toList();
        return tiles.stream()
                .map(tile -> new Variant(at -> suits(at, tile), at -> launch(at, tile)))
                .map(variant -> width > 1 ? variant.when(_ -> isAligned) : variant)
                .toList();
    }

    /** Whether every access can move {@code width} iterations of the fastest dimension at once. */
    private Value isAligned(Emitter host, int width) {
        Value fastest = loop.indices().get(order.getFirst());
        Range range = loop.ranges().get(order.getFirst());
        var conditions = new ArrayList<>(List.of(
                Numbers.truth(host, range.countsUp() && !taps.masksAlong(fastest)),
                Numbers.isMultiple(host, range.upper(), width)));
        for (Access access : taps.accesses()) {
            if (!taps.indices().uses(access, fastest)) {
                continue;
            }
            if (!access.isPackable()
                    || !access.indices().getLast().equals(fastest)
                    || !taps.indices().walksRow(access, order.getFirst())) {
                return Numbers.truth(host, false);
            }
            List<Value> layout = Layouts.of(host, access.memref());
            conditions.add(Layouts.isAligned(
                    host, access.memref(), width, layout.getFirst(), layout.subList(1, layout.size() - 1)));
        }
        return Numbers.all(host, conditions);
    }

    /** A tile's side along each of the loop's dimensions. It doubles whichever saves most loads, for as long as one does. */
    private List<Integer> grow(int width, int depth) {
        List<Integer> tile = with(Collections.nCopies(order.size(), 1), order.getFirst(), width);
        while (iterations(tile) < width * depth) {
            List<Integer> smaller = tile;
            Optional<List<Integer>> best = order.stream()
                    .skip(1)
                    .filter(dimension -> taps.slidesAlong(loop.indices().get(dimension)))
                    .filter(dimension ->
                            loop.ranges().get(dimension).staticCount().orElse(Long.MAX_VALUE)
                                    >= 2L * smaller.get(dimension))
                    .map(dimension -> with(smaller, dimension, 2 * smaller.get(dimension)))
                    .min(Comparator.comparingInt(this::loads))
                    .filter(larger -> loads(larger) < 2 * loads(smaller)
                            && registers(larger) <= MAX_REGISTERS
                            && iterations(larger) * taps.work() <= MAX_COPIED_OPS);
            if (best.isEmpty()) {
                break;
            }
            tile = best.get();
        }
        return tile;
    }

    private int loads(List<Integer> tile) {
        return taps.distinct(Taps.sites(loop.indices(), with(tile, order.getFirst(), 1)));
    }

    private int registers(List<Integer> tile) {
        double bytes = taps.accesses().stream()
                .filter(access -> !access.isStore())
                .mapToDouble(access -> Bytes.of(access.type()))
                .max()
                .orElseThrow();
        return loads(tile) * (int) Math.ceil(tile.get(order.getFirst()) * bytes / Integer.BYTES);
    }

    private static List<Integer> with(List<Integer> tile, int dimension, int side) {
        var changed = new ArrayList<>(tile);
        changed.set(dimension, side);
        return changed;
    }

    private static int iterations(List<Integer> tile) {
        return tile.stream().reduce(1, Math::multiplyExact);
    }

    private Value suits(Emitter host, List<Integer> tile) {
        var conditions = new ArrayList<Value>();
        for (int i = 0; i < tile.size(); i++) {
            conditions.add(atLeast(host, loop.ranges().get(i).count(host), tile.get(i)));
        }
        conditions.add(less(host, loop.count(host), Numbers.MAX_COUNT * NewKernel.THREADS));
        conditions.add(Overlap.none(host, group.aliasing().overlaps(taps.accesses())));
        return Numbers.all(host, conditions);
    }

    private void launch(Emitter host, List<Integer> tile) {
        String shape =
                tile.stream().filter(side -> side > 1).map(String::valueOf).collect(Collectors.joining("x"));
        var kernel = new NewKernel(group.unit(), loop.op(), "_windows_" + shape);
        kernel.excuseGuarded(loop);
        // Narrow elements may be widened to a register each, and each iteration has a sum.
        int widened = loads(tile) * tile.get(order.getFirst());
        kernel.fit(Math.max(registers(tile), widened) + iterations(tile) <= FEW_REGISTERS ? 2 : 1);
        var maker = new WindowKernel(taps, order, tile);
        maker.emit(kernel.body(), kernel.thread());
        kernel.launch(
                host,
                host.divideUp(Numbers.product(host, maker.counts(host)), host.index(NewKernel.THREADS)),
                "Runs a loop whose iterations read their neighbours' elements, in tiles of %s. Launch the blocks of its plan."
                        .formatted(shape));
    }
}
