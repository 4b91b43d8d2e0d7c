package dev.kiln.compiler.matmul;

import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.times;
import static dev.kiln.compiler.ir.Threads.WARP;

import dev.kiln.compiler.contraction.Corner;
import dev.kiln.compiler.contraction.Mma;
import dev.kiln.compiler.contraction.Patches;
import dev.kiln.compiler.contraction.Share;
import dev.kiln.compiler.contraction.SharedTile;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Multiplies by {@code mma.sync}. Four warps each take a quarter of the tile. */
final class Warps implements Multiplier {
    static final int THREADS = 4 * WARP;

    private final Operands operands;
    private final Mma mma;
    private final SharedTile left;
    private final SharedTile right;
    private final Value lane;
    private final Value row;
    private final Value column;
    private final Patches leftPatches;
    private final Patches rightPatches;

    /** How many patches a warp has of each operand. */
    private final int down;

    private final int across;
    private final ZeroPoints zeroPoints;

    Warps(Emitter at, Operands operands, SharedTile left, SharedTile right, Value thread) {
        this.operands = operands;
        this.left = left;
        this.right = right;
        mma = new Mma(
                operands.factors().getFirst().kind(),
                operands.factors().getLast().kind(),
                operands.chip().generation());
        lane = modulo(at, thread, WARP);
        row = times(at, over(at, thread, 2 * WARP), left.breadth() / 2);
        column = times(at, modulo(at, over(at, thread, WARP), 2), right.breadth() / 2);
        leftPatches = new Patches(at, left, lane, row);
        rightPatches = new Patches(at, right, lane, column);
        down = left.breadth() / 2 / Patches.BREADTH;
        across = right.breadth() / 2 / Patches.BREADTH;
        zeroPoints = new ZeroPoints(operands, down, across);
    }

    /** How many of a lane's sums are neighbours in a row. */
    static int run(Operands operands) {
        return Patches.interleaves(operands.right().deepIsAdjacent(), operands.bytes()) ? 4 : 2;
    }

    private int sums() {
        return down * across * Mma.SUMS;
    }

    @Override
    public List<Value> zeros(Emitter at) {
        return Collections.nCopies(
                sums() + zeroPoints.count(),
                Llvm.mlirZero(at, operands.product().sumType()));
    }

    @Override
    public List<Value> multiply(Emitter at, Value a, Value b, List<Value> carried, Runnable meanwhile) {
        var more = new ArrayList<>(carried);
        for (int deep = 0; deep < left.depth(); deep += Patches.DEEP_BYTES / left.bytes()) {
            List<List<Value>> rows = read(at, leftPatches, a, down, deep);
            List<List<Value>> columns = read(at, rightPatches, b, across, deep);
            if (deep == 0) {
                meanwhile.run();
            }
            for (int i = 0; i < down * across; i++) {
                mma.multiply(
                        at,
                        rows.get(i / across),
                        columns.get(i % across),
                        more.subList(i * Mma.SUMS, (i + 1) * Mma.SUMS));
            }
            zeroPoints.gather(at, rows, columns, more.subList(sums(), more.size()));
        }
        return more;
    }

    private static List<List<Value>> read(Emitter at, Patches patches, Value tile, int count, int deep) {
        return IntStream.range(0, count)
                .mapToObj(patch -> patches.read(at, tile, patch * Patches.BREADTH, deep))
                .toList();
    }

    @Override
    public List<Value> finish(Emitter at, List<Value> carried) {
        List<Value> sums =
                zeroPoints.correct(at, lane, carried.subList(0, sums()), carried.subList(sums(), carried.size()));
        return run(operands) == 2
                ? sums
                : IntStream.range(0, sums.size())
                        .mapToObj(i -> sums.get(i - i % Mma.SUMS + i % 2 * 4 + i % Mma.SUMS / 2))
                        .toList();
    }

    private boolean interleavesRows() {
        return Patches.interleaves(left.deepIsAdjacent(), left.bytes());
    }

    @Override
    public Corner first(Emitter at, Corner corner) {
        return corner.plus(
                at,
                join(at, over(at, lane, 4), interleavesRows() ? 2 : 1, row),
                join(at, modulo(at, lane, 4), run(operands), column));
    }

    @Override
    public Share share() {
        return Share.ofTensorCores(
                run(operands), interleavesRows() ? 1 : 8, right.breadth() / 2, new Share.Offset(Patches.BREADTH, 0));
    }
}
