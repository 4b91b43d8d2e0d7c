package dev.kiln.compiler.matmul;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * One configuration of a product's kernel.
 *
 * @param isLarge whether it pays only if there are tiles for most multiprocessors
 * @param suits the host's value of whether the operands lie as it needs
 * @param launch takes these operands, or parts of them that lie alike
 */
record TileKernel(int height, int width, boolean isLarge, Value suits, BiConsumer<Emitter, Operands> launch) {
    /** Those for a product, the fastest first. The last suits any operands. */
    static List<TileKernel> all(Emitter host, Operands operands, Value multiprocessors) {
        if (operands.factors().isEmpty()) {
            return RegisterKernel.all(host, operands);
        }
        List<TileKernel> tuned = HopperKernel.all(host, operands, multiprocessors).stream()
                .filter(kernel -> Numbers.mayHold(kernel.suits))
                .toList();
        var all = new ArrayList<>(tuned.isEmpty() ? StagedKernel.tuned(host, operands) : tuned);
        if (!Numbers.holds(all.getLast().suits)) {
            all.add(StagedKernel.general(host, operands));
        }
        return all;
    }
}
