package dev.kiln.compiler.matmul;

import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.contraction.Piece;
import dev.kiln.compiler.contraction.Pieces;
import dev.kiln.compiler.contraction.Place;
import dev.kiln.compiler.contraction.Share;
import dev.kiln.compiler.contraction.Tiles;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Layouts;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Vector;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A product with no tensor cores. A block's threads form a grid of 16 rows, and each keeps 4 x 4 sums in registers. That
 * covers one patch of the tile, and a larger tile repeats it down and across. K tiles of the operands pass through two
 * buffers in shared memory, one filling while the other is used.
 */
final class RegisterKernel {
    /** A tile's side, a K tile's depth, and the elements in each load and store. */
    private record Shape(int side, int depth, int width) {}

    /** For any strides. */
    private static final Shape GENERAL = new Shape(64, 16, 1);

    private static final Shape LARGE = new Shape(128, 8, 4);

    private static final int QUAD = 4;
    private static final int THREAD_ROWS = 16;
    private static final int PATCH_HEIGHT = THREAD_ROWS * QUAD;

    private final Operands operands;
    private final Shape shape;
    private final Type type;
    private final Type quad;
    private final int bytes;
    private final int threadColumns;
    private final TileBlock block;
    private final List<Pieces> pieces;

    private RegisterKernel(Operands operands, Shape shape) {
        this.operands = operands;
        this.shape = shape;
        type = operands.product().sumType();
        quad = type.vector(QUAD);
        bytes = type.width() / Byte.SIZE;
        // A thread does best with all the sums that fit: 128 registers of them.
        threadColumns = shape.equals(LARGE) && bytes == Float.BYTES ? 8 : 16;
        int threads = THREAD_ROWS * threadColumns;
        var tiles = new Tiles(operands.axes(), shape.side, shape.side);
        block = TileBlock.start(operands.newKernel("product", tiles, threads, bytes == Float.BYTES ? 2 : 1), tiles);
        pieces = operands.both().stream()
                .map(operand -> new Pieces(
                        block.kernel().body(),
                        operand,
                        new Pieces.Cut(
                                threads,
                                shape.side,
                                shape.depth,
                                shape.width,
                                (operand.deepIsAdjacent() ? shape.depth : shape.side) / shape.width),
                        block.thread(),
                        block.corner().batch()))
                .toList();
    }

    static List<TileKernel> all(Emitter host, Operands operands) {
        Value hasQuads = Numbers.all(
                host,
                operands.left().hasWholePieces(host, LARGE.width),
                operands.right().hasWholePieces(host, LARGE.width),
                operands.epilogue().isAligned(host, LARGE.width));
        return List.of(kernel(LARGE, hasQuads), kernel(GENERAL, Numbers.truth(host, true)));
    }

    private static TileKernel kernel(Shape shape, Value suits) {
        return new TileKernel(
                shape.side, shape.side, shape.equals(LARGE), suits, (host, operands) -> launch(host, operands, shape));
    }

    private static void launch(Emitter host, Operands operands, Shape shape) {
        var maker = new RegisterKernel(operands, shape);
        maker.emit(maker.block.kernel().body());
        maker.block.launch(
                host,
                2 * 2 * shape.depth * maker.pitch() * maker.bytes,
                shape.width == 1 ? "" : " Each matrix's rows must be whole, aligned groups of 4 elements.");
    }

    private void emit(Emitter at) {
        // A warp is 4 x 8 threads, so that it reads few different quads of each operand.
        Value warp = over(at, block.thread(), 32);
        int warpColumns = threadColumns / 8;
        Value row =
                times(at, join(at, over(at, warp, warpColumns), 4, modulo(at, over(at, block.thread(), 8), 4)), QUAD);
        Value column = times(at, join(at, modulo(at, warp, warpColumns), 8, modulo(at, block.thread(), 8)), QUAD);
        Value first = at.integer("i32", 0);
        fetch(at, first).run();
        List<Value> zeros = Collections.nCopies(
                shape.side * shape.side / (THREAD_ROWS * threadColumns * QUAD), at.op(Llvm.MLIR_ZERO, quad));
        List<Value> quads = Numbers.loop(at, operands.kTiles(at, shape.depth), zeros, (body, kTile, sums) -> {
            Runnable store = fetch(body, plus(body, kTile, 1));
            var more = new ArrayList<>(sums);
            for (int deep = 0; deep < shape.depth; deep++) {
                multiply(body, read(body, kTile, 0, deep, row), read(body, kTile, 1, deep, column), more);
            }
            store.run();
            return more;
        });
        List<Share.Offset> runs = IntStream.range(0, shape.side / THREAD_ROWS * QUAD / shape.width)
                .map(run -> run * shape.width)
                .mapToObj(sum -> new Share.Offset(sum / QUAD / QUAD * PATCH_HEIGHT + sum / QUAD % QUAD, sum % QUAD))
                .toList();
        operands.epilogue()
                .emit(
                        at,
                        block.corner().plus(at, row, column),
                        new Share(shape.width, runs, new Share.Offset(0, threadColumns * QUAD)),
                        quads.stream()
                                .flatMap(vector -> at.elements(vector).stream())
                                .toList());
    }

    /** The sums are quads along rows: all those of the first patches from top to bottom, and then those beside them. */
    private void multiply(Emitter at, List<Value> left, List<Value> right, List<Value> sums) {
        int rows = QUAD * left.size();
        for (int row = 0; row < rows; row++) {
            Value a = at.op(Vector.BROADCAST, quad, at.extract(left.get(row / QUAD), row % QUAD));
            for (int patch = 0; patch < right.size(); patch++) {
                Value b = right.get(patch);
                Value sum = sums.get(patch * rows + row);
                sums.set(
                        patch * rows + row,
                        type.isFloat()
                                ? at.op(Llvm.INTR_FMULADD, quad, a, b, sum)
                                : at.binary(Arith.ADDI, sum, at.binary(Arith.MULI, a, b)));
            }
        }
    }

    /** This thread's quad of each patch. */
    private List<Value> read(Emitter at, Value kTile, int operand, int deep, Value across) {
        Value first = address(at, kTile, operand, new Place(across, at.integer("i32", 0)));
        int patchSide = operand == 0 ? PATCH_HEIGHT : threadColumns * QUAD;
        return IntStream.range(0, shape.side / patchSide)
                .mapToObj(patch -> Pointers.advance(
                        at, first, at.index(((long) deep * pitch() + (long) patch * patchSide) * bytes)))
                .map(pointer -> Pointers.load(at, pointer, quad, Layouts.WIDEST_BYTES))
                .toList();
    }

    /** Starts this thread's loads of a K tile. What it returns stores them in their buffers, and waits for the other threads. */
    private Runnable fetch(Emitter at, Value kTile) {
        var stores = new ArrayList<Runnable>();
        for (int side = 0; side < 2; side++) {
            Value first = address(at, kTile, side, pieces.get(side).first());
            for (Piece piece : pieces.get(side).locate(at, block.origin(at, side, kTile, shape.depth))) {
                Value loaded = piece.load(at);
                stores.add(() -> put(at, piece, loaded, first));
            }
        }
        return () -> {
            stores.forEach(Runnable::run);
            at.statement(Gpu.BARRIER, List.of());
        };
    }

    private void put(Emitter at, Piece piece, Value loaded, Value first) {
        Value terms = at.convert(
                Arith.EXTF, piece.terms(at, loaded, piece.operand().term().value()), type.vector(shape.width));
        List<Value> parts = piece.operand().deepIsAdjacent() ? at.elements(terms) : List.of(terms);
        for (int i = 0; i < parts.size(); i++) {
            long elements = (long) (piece.deep() + i) * pitch() + piece.across();
            Pointers.store(
                    at,
                    parts.get(i),
                    Pointers.advance(at, first, at.index(elements * bytes)),
                    Layouts.alignment(bytes, shape.width / parts.size()));
        }
    }

    /** A buffer has a line for each depth, whatever the operand's own layout. */
    private Value address(Emitter at, Value kTile, int operand, Place place) {
        Value buffer = plus(at, times(at, modulo(at, kTile, 2), 2), operand);
        Value line = join(at, buffer, shape.depth, place.deep());
        return Pointers.advance(at, block.shared(), times(at, join(at, line, pitch(), place.across()), bytes));
    }

    /** The extra quad puts the threads that store along the depth on different banks. */
    private int pitch() {
        return shape.side + QUAD;
    }
}
