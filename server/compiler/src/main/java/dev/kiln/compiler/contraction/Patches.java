package dev.kiln.compiler.contraction;

import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Reads a warp's operands of {@code mma.sync} from a shared tile. A patch is 16 elements across, and 32 bytes deep. */
public final class Patches {
    public static final int BREADTH = 16;
    public static final int DEEP_BYTES = 32;

    private final SharedTile tile;

    /** The offset of what this lane names in the warp's first patch. */
    private final Value first;

    /** {@code origin} is how far across the warp's patches start; it and the lane are in i32. */
    public Patches(Emitter at, SharedTile tile, Value lane, Value origin) {
        this.tile = tile;
        first = tile.offset(at, place(at, lane).plus(at, new Place(origin, at.integer("i32", 0))));
    }

    /** Two sums as one register of a patch of 16-bit floats. */
    public static Value pack(Emitter at, List<Value> pair, Type element) {
        return Llvm.bitcast(at, at.type("i32"), Arith.truncf(at, element.vector(2), at.vector(pair)));
    }

    /** Whether the first half of a patch has its even elements across, and the second half the odd ones. */
    public static boolean interleaves(boolean deepIsAdjacent, int bytes) {
        return !deepIsAdjacent && bytes == Byte.BYTES;
    }

    /** Each eight lanes name the rows of one of ldmatrix's four matrices. That cannot transpose words, which are read singly. */
    private Place place(Emitter at, Value lane) {
        Value half = over(at, lane, 16);
        Value second = modulo(at, over(at, lane, 8), 2);
        if (tile.deepIsAdjacent()) {
            return new Place(modulo(at, lane, 16), times(at, half, SharedTile.CHUNK / tile.bytes()));
        }
        return switch (tile.bytes()) {
            case Short.BYTES -> new Place(times(at, second, 8), join(at, half, 8, modulo(at, lane, 8)));
            case Byte.BYTES -> {
                // A lane gets two terms from each of two matrices, and they must be four in a row.
                Value four = join(at, half, 4, modulo(at, over(at, lane, 2), 4));
                yield new Place(at.integer("i32", 0), join(at, four, 4, join(at, second, 2, modulo(at, lane, 2))));
            }
            default -> new Place(over(at, lane, 4), modulo(at, lane, 4));
        };
    }

    /** The four i32 registers of a patch: both halves across of its first 16 bytes, and then of its last. */
    public List<Value> read(Emitter at, Value start, int across, int deep) {
        Type word = at.type("i32");
        if (!tile.deepIsAdjacent() && tile.bytes() == Float.BYTES) {
            return IntStream.range(0, 4)
                    .mapToObj(i -> tile.pointer(at, start, first, across + i % 2 * 8, deep + i / 2 * 4))
                    .map(pointer -> Pointers.load(at, pointer, word, Float.BYTES))
                    .toList();
        }
        Operation load = at.create(at.state(Nvvm.LDMATRIX)
                .attribute("num", Attribute.integer(word, 4))
                .attribute(
                        "layout",
                        at.scope().attribute(tile.deepIsAdjacent() ? "#nvvm.mma_layout<row>" : "#nvvm.mma_layout<col>"))
                .attribute("shape", at.scope().attribute("#nvvm.ld_st_matrix_shape<m = 8, n = 8>"))
                .attribute("eltType", at.scope().attribute("#nvvm.ld_st_matrix_elt_type<b16>"))
                .operands(tile.pointer(at, start, first, across, deep))
                .results(Structs.type(word, 4)));
        List<Value> words = Structs.fields(at, load.result(), word, 4);
        return interleaves(tile.deepIsAdjacent(), tile.bytes())
                ? IntStream.range(0, 4)
                        .mapToObj(i -> everyOther(at, words.get(i / 2 * 2), words.get(i / 2 * 2 + 1), i % 2))
                        .toList()
                : words;
    }

    private static Value everyOther(Emitter at, Value low, Value high, int from) {
        Type bytes = at.type("vector<4xi8>");
        Value picked = Llvm.shufflevector(
                at,
                bytes,
                LongStream.range(0, 4).mapToObj(i -> from + 2 * i).toList(),
                Llvm.bitcast(at, bytes, low),
                Llvm.bitcast(at, bytes, high));
        return Llvm.bitcast(at, low.type(), picked);
    }
}
