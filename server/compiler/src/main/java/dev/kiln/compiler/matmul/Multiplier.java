package dev.kiln.compiler.matmul;

import dev.kiln.compiler.contraction.Corner;
import dev.kiln.compiler.contraction.Share;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.mlir.Value;
import java.util.List;

/** A thread's part in multiplying K tiles that lie in shared memory. */
interface Multiplier {
    /** What it carries from K tile to K tile, at the start. */
    List<Value> zeros(Emitter at);

    /** {@code meanwhile} emits work that should run while the tensor cores do. */
    List<Value> multiply(Emitter at, Value left, Value right, List<Value> carried, Runnable meanwhile);

    /** The sums, in the order of {@link #share}. */
    List<Value> finish(Emitter at, List<Value> carried);

    /** Where the first of them lies, in the tile at {@code corner}. */
    Corner first(Emitter at, Corner corner);

    Share share();
}
