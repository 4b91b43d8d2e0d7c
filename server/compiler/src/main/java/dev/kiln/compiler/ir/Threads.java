package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Gpu;
import dev.kiln.mlir.Value;
import java.util.List;

/** Emits what a thread knows of its block and its warp. */
public final class Threads {
    public static final int WARP = 32;

    private Threads() {}

    /** This thread's number in its block. */
    public static Value number(Emitter at) {
        Value row =
                at.add(at.multiply(at.id(Gpu.THREAD_ID, "z"), at.id(Gpu.BLOCK_DIM, "y")), at.id(Gpu.THREAD_ID, "y"));
        return at.add(at.multiply(row, at.id(Gpu.BLOCK_DIM, "x")), at.id(Gpu.THREAD_ID, "x"));
    }

    /** How many threads the block has. */
    public static Value count(Emitter at) {
        return at.multiply(
                at.multiply(at.id(Gpu.BLOCK_DIM, "x"), at.id(Gpu.BLOCK_DIM, "y")), at.id(Gpu.BLOCK_DIM, "z"));
    }

    public static Value warp(Emitter at) {
        return at.divide(number(at), at.index(WARP));
    }

    public static Value warps(Emitter at) {
        return at.divideUp(count(at), at.index(WARP));
    }

    /** A {@code gpu.shuffle} among the first {@code lanes} lanes; gives the value, and whether its source was one. */
    public static List<Value> shuffle(Emitter at, String mode, Value value, Value offset, Value lanes) {
        if (value.type().isIndex()) {
            List<Value> moved = shuffle(at, mode, Numbers.cast(at, value, "i64"), offset, lanes);
            return List.of(Numbers.widen(at, moved.getFirst()), moved.getLast());
        }
        return at.create(at.state(Gpu.SHUFFLE)
                        .attribute("mode", at.scope().attribute("#gpu<shuffle_mode " + mode + ">"))
                        .operands(value, offset, lanes)
                        .results(value.type(), at.type("i1")))
                .results();
    }
}
