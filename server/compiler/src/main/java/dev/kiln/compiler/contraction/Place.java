package dev.kiln.compiler.contraction;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.mlir.Value;

/** An element of an operand, or of a tile of it: how far it lies across the sum, and how deep along it. */
public record Place(Value across, Value deep) {
    /** From a line's number and a position in that line. A line is what lies adjacent in memory. */
    static Place of(boolean deepIsAdjacent, Value line, Value along) {
        return deepIsAdjacent ? new Place(line, along) : new Place(along, line);
    }

    Place plus(Emitter at, Place other) {
        return new Place(at.add(across, other.across), at.add(deep, other.deep));
    }
}
