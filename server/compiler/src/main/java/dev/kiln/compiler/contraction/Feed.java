package dev.kiln.compiler.contraction;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Layouts;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Has a block's threads bring an operand's tiles into shared memory: by {@code cp.async} where that can, or else through registers. */
public final class Feed {
    /** The least that {@code cp.async} moves. */
    private static final int MIN_COPY_BYTES = 4;

    private static final int FIRST_WITH_COPIES = 80;

    /**
     * How an operand is fetched.
     *
     * @param width the elements of a piece
     * @param generation the chip's
     */
    public record Route(Operand operand, Factor factor, int width, int generation) {
        /** With the widest pieces whose condition passes a test. Single elements need none. */
        public static Route widest(
                Emitter host, Operand operand, Factor factor, int generation, Predicate<Value> test) {
            int bytes = factor.kind().bytes();
            return IntStream.iterate(Layouts.WIDEST_BYTES, piece -> piece >= MIN_COPY_BYTES, piece -> piece / 2)
                    .mapToObj(piece -> new Route(operand, factor, piece / bytes, generation))
                    .filter(route -> test.test(route.suits(host)))
                    .findFirst()
                    .orElseGet(() -> new Route(operand, factor, 1, generation));
        }

        public boolean isAsynchronous() {
            return generation >= FIRST_WITH_COPIES
                    && pieceBytes() >= MIN_COPY_BYTES
                    && operand.term().isCopy(factor.goal());
        }

        public int pieceBytes() {
            return width * factor.kind().bytes();
        }

        public Value suits(Emitter host) {
            return isAsynchronous() ? operand.isAligned(host, width) : operand.hasWholePieces(host, width);
        }

        public SharedTile tile(int breadth, int depth) {
            return new SharedTile(breadth, depth, factor.kind().bytes(), operand.deepIsAdjacent());
        }
    }

    private final Route route;
    private final SharedTile tile;
    private final Pieces pieces;
    private final Value first;

    /** The numbers are in i32. A tile must have a piece for each thread. */
    public Feed(Emitter at, Route route, SharedTile tile, int threads, Value thread, Value batch) {
        this.route = route;
        this.tile = tile;
        var cut = new Pieces.Cut(threads, tile.breadth(), tile.depth(), route.width, tile.span() / route.pieceBytes());
        pieces = new Pieces(at, route.operand, cut, thread, batch);
        first = tile.offset(at, pieces.first());
    }

    /** Starts to fetch the tile at {@code origin}. What it returns stores the pieces that pass through registers. */
    public Runnable start(Emitter at, Place origin, Value target) {
        List<Piece> own = pieces.locate(at, origin);
        Function<Piece, Value> place = piece -> tile.pointer(at, target, first, piece.across(), piece.deep());
        if (route.isAsynchronous()) {
            own.forEach(piece -> piece.copy(at, place.apply(piece)));
            return () -> {};
        }
        List<Value> loaded = own.stream().map(piece -> piece.load(at)).toList();
        return () -> IntStream.range(0, own.size())
                .forEach(i -> Pointers.store(
                        at,
                        own.get(i).terms(at, loaded.get(i), route.factor.goal()),
                        place.apply(own.get(i)),
                        route.pieceBytes()));
    }

    /** Ends a group of the copies that these routes have started. */
    public static void commit(Emitter at, List<Route> routes) {
        if (routes.stream().anyMatch(Route::isAsynchronous)) {
            at.statement(Nvvm.CP_ASYNC_COMMIT_GROUP, List.of());
        }
    }

    /** Waits for all but the last groups of this thread. */
    public static void await(Emitter at, List<Route> routes, int pending) {
        if (routes.stream().anyMatch(Route::isAsynchronous)) {
            Nvvm.cpAsyncWaitGroup(at, pending);
        }
    }
}
