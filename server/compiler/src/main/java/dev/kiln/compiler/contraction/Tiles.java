package dev.kiln.compiler.contraction;

import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.mlir.Value;

/** A product's result, cut into numbered tiles. */
public record Tiles(Axes axes, int height, int width) {
    /** Numbers go down bands of this many tile rows, so that blocks that run together share their inputs in L2. */
    private static final int BAND = 16;

    public Value count(Emitter at) {
        return at.multiply(axes.batch().count(), ofOneProduct(at));
    }

    public Value ofOneProduct(Emitter at) {
        return at.multiply(down(at), across(at));
    }

    private Value down(Emitter at) {
        return at.divideUp(axes.rows().count(), at.index(height));
    }

    private Value across(Emitter at) {
        return at.divideUp(axes.columns().count(), at.index(width));
    }

    /** The first element of the tile with this i32 number. */
    public Corner corner(Emitter at, Value tile) {
        Value down = Numbers.narrow(at, down(at));
        Value across = Numbers.narrow(at, across(at));
        Value each = at.multiply(down, across);
        boolean batched = !axes.batch().indices().isEmpty();
        Value inBatch = batched ? at.remainder(tile, each) : tile;
        Value bandTiles = times(at, across, BAND);
        Value top = times(at, at.divide(inBatch, bandTiles), BAND);
        Value inBand = at.remainder(inBatch, bandTiles);
        Value bandHeight = at.min(at.subtract(down, top), Numbers.like(at, top, BAND));
        return new Corner(
                batched ? at.divide(tile, each) : Numbers.like(at, tile, 0),
                times(at, at.add(top, at.remainder(inBand, bandHeight)), height),
                times(at, at.divide(inBand, bandHeight), width));
    }

    @Override
    public String toString() {
        return height + "x" + width;
    }
}
