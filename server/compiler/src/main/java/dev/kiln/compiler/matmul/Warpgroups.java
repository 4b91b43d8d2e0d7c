package dev.kiln.compiler.matmul;

import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.times;
import static dev.kiln.compiler.ir.Threads.WARP;

import dev.kiln.compiler.contraction.Corner;
import dev.kiln.compiler.contraction.Patches;
import dev.kiln.compiler.contraction.Share;
import dev.kiln.compiler.contraction.Wgmma;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;

/** Multiplies by {@code wgmma}. Two warpgroups each take 64 rows, and one K tile is still being read when the next starts. */
record Warpgroups(Wgmma wgmma, Value thread) implements Multiplier {
    static final int THREADS = 2 * Wgmma.THREADS;
    static final int HEIGHT = 2 * Wgmma.ROWS;

    /** The columns of one round of the epilogue. */
    private static final int ROUND = 32;

    @Override
    public List<Value> zeros(Emitter at) {
        return Collections.nCopies(
                wgmma.right().breadth() / 2,
                Llvm.mlirZero(at, at.type(wgmma.leftKind().sumType())));
    }

    @Override
    public List<Value> multiply(Emitter at, Value left, Value right, List<Value> carried, Runnable meanwhile) {
        List<Value> sums = wgmma.multiply(
                at, left, over(at, thread, Wgmma.THREADS), right, wgmma.left().depth(), carried);
        meanwhile.run();
        Wgmma.await(at, 1);
        return sums;
    }

    @Override
    public List<Value> finish(Emitter at, List<Value> carried) {
        Wgmma.await(at, 0);
        return carried;
    }

    @Override
    public Corner first(Emitter at, Corner corner) {
        return corner.plus(at, times(at, over(at, thread, WARP), Patches.BREADTH), at.integer("i32", 0))
                .ofLane(at, modulo(at, thread, WARP));
    }

    @Override
    public Share share() {
        return Share.ofTensorCores(ROUND);
    }
}
