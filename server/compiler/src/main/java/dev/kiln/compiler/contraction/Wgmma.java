package dev.kiln.compiler.contraction;

import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;
import static dev.kiln.compiler.ir.Threads.WARP;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Value;
import java.util.List;

/** Emits {@code wgmma}, by which four warps multiply 64 rows of one shared tile with another tile. Lines must be whole boxes. */
public record Wgmma(Factor.Kind leftKind, SharedTile left, Factor.Kind rightKind, SharedTile right) {
    public static final String CHIP = "sm_90a";
    public static final int THREADS = 4 * WARP;
    public static final int ROWS = 64;

    private static final long SWIZZLE_128 = 1L << 62;

    /**
     * It transposes only elements of 16 bits. It would add 8-bit floats with fewer bits than f32 has, which mma.sync does not on
     * this chip.
     */
    public static boolean takes(Factor factor, Operand operand) {
        return !factor.kind().isByteFloat()
                && !factor.isShifted()
                && (operand.deepIsAdjacent() || factor.kind().bytes() == Short.BYTES);
    }

    /** Lets the tensor cores and the tensor copy engine see what this thread has stored in shared memory, after a barrier. */
    public static void publish(Emitter at) {
        at.create(at.state(Nvvm.FENCE_PROXY)
                .attribute("kind", at.scope().attribute("#nvvm.proxy_kind<async.shared>"))
                .attribute("space", at.scope().attribute("#nvvm.shared_space<cta>")));
    }

    /** Waits for all but this warpgroup's last products. */
    public static void await(Emitter at, int pending) {
        Nvvm.wgmmaWaitGroupSyncAligned(at, pending);
    }

    /**
     * Starts to add the product of the tiles' first {@code depth} terms to {@code sums}, which have a lane's share as {@link Mma}
     * does. {@code group} is the warpgroup's number, in i32.
     */
    public List<Value> multiply(Emitter at, Value a, Value group, Value b, int depth, List<Value> sums) {
        Value rows = Pointers.advance(at, a, times(at, group, left.offset(at, ROWS, 0)));
        Value leftStart = descriptor(at, left, rows);
        Value rightStart = descriptor(at, right, b);
        int step = Patches.DEEP_BYTES / left.bytes();
        Value struct = Structs.pack(at, sums);
        at.statement(Nvvm.WGMMA_FENCE_ALIGNED, List.of());
        for (int deep = 0; deep < depth; deep += step) {
            struct = Nvvm.wgmmaMmaAsync(
                    at,
                    struct.type(),
                    at.scope().attribute("#nvvm.shape<m = 64, n = %d, k = %d>".formatted(2 * sums.size(), step)),
                    Nvvm.WGMMATypes.valueOf(leftKind.name()),
                    Nvvm.WGMMATypes.valueOf(rightKind.name()),
                    leftKind.isInteger() ? Nvvm.WGMMATypes.S32 : Nvvm.WGMMATypes.F32,
                    Nvvm.WGMMAScaleOut.ONE,
                    Nvvm.WGMMAScaleIn.ONE,
                    Nvvm.WGMMAScaleIn.ONE,
                    left.deepIsAdjacent() ? Nvvm.MMALayout.ROW : Nvvm.MMALayout.COL,
                    right.deepIsAdjacent() ? Nvvm.MMALayout.COL : Nvvm.MMALayout.ROW,
                    struct,
                    plus(at, leftStart, left.offset(at, 0, deep) / SharedTile.CHUNK),
                    plus(at, rightStart, right.offset(at, 0, deep) / SharedTile.CHUNK));
        }
        at.statement(Nvvm.WGMMA_COMMIT_GROUP_SYNC_ALIGNED, List.of());
        return Structs.fields(at, struct, sums.getFirst().type(), sums.size());
    }

    /** In units of 16 bytes: the address, the distance between boxes that lie across the sum, and that between eight lines. */
    private static Value descriptor(Emitter at, SharedTile tile, Value start) {
        long boxes = tile.deepIsAdjacent() ? 1 : (long) tile.lines() * SharedTile.SPAN / SharedTile.CHUNK;
        long eights = 8L * SharedTile.SPAN / SharedTile.CHUNK;
        Value units = over(at, Llvm.ptrtoint(at, at.type("i32"), start), SharedTile.CHUNK);
        return Arith.ori(
                at,
                Arith.extui(at, at.type("i64"), units),
                at.integer("i64", SWIZZLE_128 | eights << 32 | boxes << 16));
    }
}
