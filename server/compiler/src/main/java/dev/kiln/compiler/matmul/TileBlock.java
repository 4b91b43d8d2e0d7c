package dev.kiln.compiler.matmul;

import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.contraction.Corner;
import dev.kiln.compiler.contraction.Place;
import dev.kiln.compiler.contraction.Tiles;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.SharedMemory;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.mlir.Value;

/**
 * The start of a kernel that has a block for each tile, whose own threads fetch the operands.
 *
 * @param thread its number, in i32
 */
record TileBlock(NewKernel kernel, Tiles tiles, Value shared, Value thread, Corner corner) {
    static TileBlock start(NewKernel kernel, Tiles tiles) {
        Emitter at = kernel.body();
        return new TileBlock(
                kernel,
                tiles,
                SharedMemory.dynamic(at, kernel.function()),
                Numbers.narrow(at, at.id(Gpu.THREAD_ID, "x")),
                tiles.corner(at, Numbers.narrow(at, at.id(Gpu.BLOCK_ID, "x"))));
    }

    /** Where the left or the right operand's part of a K tile starts. */
    Place origin(Emitter at, int side, Value kTile, int depth) {
        return new Place(side == 0 ? corner.row() : corner.column(), times(at, kTile, depth));
    }

    /** {@code needs} ends the kernel's description. */
    void launch(Emitter host, int sharedBytes, String needs) {
        kernel.launch(
                host,
                tiles.count(host),
                sharedBytes,
                "Multiplies matrices. Launch a block for each %s tile of the result, with %d bytes of dynamic shared memory.%s"
                        .formatted(tiles, sharedBytes, needs));
    }
}
