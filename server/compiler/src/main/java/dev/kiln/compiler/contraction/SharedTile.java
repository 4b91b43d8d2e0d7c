package dev.kiln.compiler.contraction;

import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Constants;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.mlir.Value;

/**
 * The layout of an operand's tile in shared memory, which has the operand's own row order. It is that of the tensor copy engine:
 * lines are cut into boxes of at most 128 bytes, whose 16-byte chunks are swizzled, so that no access has a bank conflict.
 * A tile starts at a multiple of 1024 bytes.
 *
 * @param bytes those of an element
 */
public record SharedTile(int breadth, int depth, int bytes, boolean deepIsAdjacent) {
    /** The widest box. */
    public static final int SPAN = 128;

    static final int CHUNK = 16;

    /** The bits of an offset that the swizzle may change. */
    private static final int SWIZZLED = SPAN - CHUNK;

    public int size() {
        return breadth * depth * bytes;
    }

    int lines() {
        return deepIsAdjacent ? breadth : depth;
    }

    /** The bytes of a box's line. */
    int span() {
        return Math.min(SPAN, size() / lines());
    }

    /** The offset of a place in i32, or of a constant one in indices. */
    public Value offset(Emitter at, Place place) {
        Value line = position(at, deepIsAdjacent ? place.across() : place.deep());
        Value along = times(at, deepIsAdjacent ? place.deep() : place.across(), bytes);
        Value plain = join(at, join(at, over(at, along, span()), lines(), line), span(), modulo(at, along, span()));
        return at.xor(plain, times(at, modulo(at, over(at, plain, SPAN), span() / CHUNK), CHUNK));
    }

    /** Lines across the sum of 1 or 4 bytes an element are read out of order, so they lie in the order of {@link Patches}. */
    private Value position(Emitter at, Value line) {
        if (deepIsAdjacent || bytes == Short.BYTES) {
            return line;
        }
        if (bytes == Byte.BYTES) {
            Value pairs = join(at, modulo(at, over(at, line, 2), 2), 4, modulo(at, over(at, line, 4), 4));
            return join(at, join(at, over(at, line, 16), 8, pairs), 2, modulo(at, line, 2));
        }
        return join(at, join(at, over(at, line, 8), 4, modulo(at, line, 4)), 2, modulo(at, over(at, line, 4), 2));
    }

    int offset(Emitter at, int across, int deep) {
        return Constants.integer(offset(at, new Place(at.index(across), at.index(deep))))
                .orElseThrow()
                .intValue();
    }

    /**
     * A pointer to what lies a constant distance past the place with this {@code offset}. Adding the two must carry no bit
     * within a box's line, or within 16 lines.
     */
    public Value pointer(Emitter at, Value tile, Value offset, int across, int deep) {
        int further = offset(at, across, deep);
        Value near = Pointers.advance(at, tile, at.xor(offset, Numbers.like(at, offset, further & SWIZZLED)));
        return Pointers.advance(at, near, at.index(further & ~SWIZZLED));
    }
}
