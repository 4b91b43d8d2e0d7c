package dev.kiln.compiler.matmul;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.contraction.Factor;
import dev.kiln.compiler.contraction.Feed;
import dev.kiln.compiler.contraction.SharedTile;
import dev.kiln.compiler.contraction.Tiles;
import dev.kiln.compiler.contraction.Wgmma;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Layouts;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * A product on tensor cores whose own threads fetch the operands, so that they may be windows, be masked, have a prologue or lie
 * anywhere. K tiles pass through a ring in shared memory, with the next ones on their way while one is multiplied.
 */
final class StagedKernel {
    private static final int LARGE = 128;
    private static final int SMALL = 64;
    private static final Set<Integer> WITH_NATIVE_BYTE_FLOATS = Set.of(89, 120, 121);

    /** The ring's K tiles. Pieces that pass through registers are fetched only one ahead. */
    private static final int STAGES = 4;

    /**
     * How the operands and the result move.
     *
     * @param widths the elements in a piece of the left and of the right operand
     * @param storesRuns whether a lane's adjacent sums are stored at once
     */
    private record Traffic(List<Integer> widths, boolean storesRuns, boolean usesWgmma) {
        /** The widest whose conditions pass a test. */
        static Traffic of(Emitter host, Operands operands, Predicate<Value> test) {
            int generation = operands.chip().generation();
            List<Integer> widths = IntStream.range(0, 2)
                    .mapToObj(side -> Feed.Route.widest(
                                    host,
                                    operands.both().get(side),
                                    operands.factors().get(side),
                                    generation,
                                    test)
                            .width())
                    .toList();
            return new Traffic(widths, test.test(operands.epilogue().isAligned(host, Warps.run(operands))), false);
        }

        List<Feed.Route> routes(Operands operands) {
            return IntStream.range(0, 2)
                    .mapToObj(side -> new Feed.Route(
                            operands.both().get(side),
                            operands.factors().get(side),
                            widths.get(side),
                            operands.chip().generation()))
                    .toList();
        }

        TileKernel kernel(Emitter host, Operands operands, int height, int width, boolean isLarge) {
            Value suits = routes(operands).stream()
                    .map(route -> route.suits(host))
                    .reduce(
                            storesRuns
                                    ? operands.epilogue().isAligned(host, Warps.run(operands))
                                    : Numbers.truth(host, true),
                            (a, b) -> all(host, a, b));
            return new TileKernel(
                    height,
                    width,
                    isLarge,
                    suits,
                    (at, parts) -> new StagedKernel(parts, this, height, width).launch(at));
        }
    }

    private final Operands operands;
    private final Traffic traffic;
    private final List<Feed.Route> routes;
    private final int depth;
    private final List<SharedTile> tiles;
    private final int stages;
    private final int threads;
    private final TileBlock block;

    private StagedKernel(Operands operands, Traffic traffic, int height, int width) {
        this.operands = operands;
        this.traffic = traffic;
        routes = traffic.routes(operands);
        depth = (traffic.usesWgmma ? SharedTile.SPAN : SharedTile.SPAN / 2) / operands.bytes();
        tiles = List.of(routes.getFirst().tile(height, depth), routes.getLast().tile(width, depth));
        stages = routes.stream().anyMatch(Feed.Route::isAsynchronous) ? STAGES : inUse() + 1;
        threads = traffic.usesWgmma ? Warpgroups.THREADS : Warps.THREADS;
        var cut = new Tiles(operands.axes(), height, width);
        int blocks = traffic.usesWgmma && (width > SMALL || !hasFewPieces(routes)) ? 1 : 2;
        block = TileBlock.start(
                operands.newKernel(traffic.usesWgmma ? "staged_wgmma" : "mma", cut, threads, blocks), cut);
    }

    /** A large and a small one, for operands that lie as well as they may. */
    static List<TileKernel> tuned(Emitter host, Operands operands) {
        var traffic = Traffic.of(host, operands, Numbers::mayHold);
        if (operands.suitsWgmma() && traffic.routes(operands).stream().allMatch(StagedKernel::leavesRoomForWgmma)) {
            var wide = new Traffic(traffic.widths, traffic.storesRuns, true);
            return List.of(
                    wide.kernel(host, operands, Warpgroups.HEIGHT, LARGE, true),
                    wide.kernel(host, operands, Warpgroups.HEIGHT, SMALL, false));
        }
        boolean isSlim =
                Numbers.holds(less(host, operands.axes().columns().count(), SMALL + 1)) || isCrowded(operands, traffic);
        TileKernel small = traffic.kernel(host, operands, SMALL, SMALL, false);
        return hasFewPieces(traffic.routes(operands))
                ? List.of(traffic.kernel(host, operands, LARGE, isSlim ? SMALL : LARGE, true), small)
                : List.of(small);
    }

    /** One for any operands. */
    static TileKernel general(Emitter host, Operands operands) {
        return Traffic.of(host, operands, Numbers::holds).kernel(host, operands, SMALL, SMALL, false);
    }

    /** A thread has twice the pieces for wgmma, too many if they are single bytes, or single elements of different windows. */
    private static boolean leavesRoomForWgmma(Feed.Route route) {
        return route.width() > 1
                || (route.pieceBytes() > 1
                        && (!route.operand().deepIsAdjacent()
                                || route.operand().across().isStraight()));
    }

    /** Whether the sums of a square tile would not fit beside staged bytes, or beside 8-bit floats that ptxas widens. */
    private static boolean isCrowded(Operands operands, Traffic traffic) {
        Factor.Kind kind = operands.factors().getFirst().kind();
        return kind.isByteFloat()
                ? !WITH_NATIVE_BYTE_FLOATS.contains(operands.chip().generation())
                : (kind.isInteger() && !traffic.routes(operands).stream().allMatch(Feed.Route::isAsynchronous));
    }

    /** Each piece takes registers, for its elements or for its address. */
    private static boolean hasFewPieces(List<Feed.Route> routes) {
        return routes.stream().allMatch(route -> route.pieceBytes() == Layouts.WIDEST_BYTES);
    }

    /** How many K tiles the tensor cores may be reading at once. */
    private int inUse() {
        return traffic.usesWgmma ? 2 : 1;
    }

    private int stageBytes() {
        return tiles.getFirst().size() + tiles.getLast().size();
    }

    private void launch(Emitter host) {
        emit(block.kernel().body());
        block.launch(
                host,
                stages * stageBytes(),
                " The operands' rows must start at multiples of %d and %d elements%s."
                        .formatted(
                                traffic.widths.getFirst(),
                                traffic.widths.getLast(),
                                traffic.storesRuns
                                        ? ", and the result's be whole, aligned groups of " + Warps.run(operands)
                                        : ""));
    }

    private void emit(Emitter at) {
        Multiplier multiplier = multiplier(at);
        List<Feed> feeds = IntStream.range(0, 2)
                .mapToObj(side -> new Feed(
                        at,
                        routes.get(side),
                        tiles.get(side),
                        threads,
                        block.thread(),
                        block.corner().batch()))
                .toList();
        int ahead = stages - inUse();
        Numbers.loop(at, at.integer("i32", ahead), List.of(), (body, kTile, none) -> {
            fetch(body, feeds, kTile).forEach(Runnable::run);
            return none;
        });
        List<Value> totals = Numbers.loop(at, operands.kTiles(at, depth), multiplier.zeros(at), (body, kTile, sums) -> {
            Feed.await(body, routes, ahead - 1);
            if (traffic.usesWgmma) {
                Wgmma.publish(body);
            }
            // Now every thread's part of this K tile is there, and no thread still reads the one that is replaced next.
            body.statement(Gpu.BARRIER, List.of());
            var stores = new ArrayList<Runnable>();
            List<Value> more = multiplier.multiply(
                    body,
                    stage(body, kTile, 0),
                    stage(body, kTile, 1),
                    sums,
                    () -> stores.addAll(fetch(body, feeds, plus(body, kTile, ahead))));
            stores.forEach(Runnable::run);
            return more;
        });
        Feed.await(at, routes, 0);
        List<Value> sums = multiplier.finish(at, totals);
        operands.epilogue()
                .emit(
                        at,
                        multiplier.first(at, block.corner()),
                        multiplier.share().narrowedUnless(traffic.storesRuns),
                        sums);
    }

    private Multiplier multiplier(Emitter at) {
        List<Factor> factors = operands.factors();
        return traffic.usesWgmma
                ? new Warpgroups(
                        new Wgmma(
                                factors.getFirst().kind(),
                                tiles.getFirst(),
                                factors.getLast().kind(),
                                tiles.getLast()),
                        block.thread())
                : new Warps(at, operands, tiles.getFirst(), tiles.getLast(), block.thread());
    }

    private List<Runnable> fetch(Emitter at, List<Feed> feeds, Value kTile) {
        List<Runnable> stores = IntStream.range(0, 2)
                .mapToObj(
                        side -> feeds.get(side).start(at, block.origin(at, side, kTile, depth), stage(at, kTile, side)))
                .toList();
        Feed.commit(at, routes);
        return stores;
    }

    /** Where the left or the right operand's part of a K tile lies. */
    private Value stage(Emitter at, Value kTile, int side) {
        Value start = Pointers.advance(at, block.shared(), times(at, modulo(at, kTile, stages), stageBytes()));
        return Pointers.advance(
                at, start, at.index((long) side * tiles.getFirst().size()));
    }
}
