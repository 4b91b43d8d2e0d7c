package dev.kiln.compiler.matmul;

import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.contraction.Corner;
import dev.kiln.compiler.contraction.Factor;
import dev.kiln.compiler.contraction.Operand;
import dev.kiln.compiler.contraction.Patches;
import dev.kiln.compiler.contraction.Share;
import dev.kiln.compiler.contraction.SharedTile;
import dev.kiln.compiler.contraction.Structs;
import dev.kiln.compiler.contraction.Tiles;
import dev.kiln.compiler.contraction.Wgmma;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.MapParameters;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Pointers;
import dev.kiln.compiler.ir.SharedMemory;
import dev.kiln.compiler.ir.Template;
import dev.kiln.compiler.ir.Templates;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.ops.Func;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** A product on the tensor cores of sm_90a: {@code hopper.mlir}, with its tensor maps and its two open functions. */
final class HopperKernel {
    private static final int HEIGHT = 128;
    private static final int LARGE = 256;
    private static final int SMALL = 64;
    private static final Template TEMPLATE = Template.load(HopperKernel.class, "hopper.mlir");
    private static final int THREADS = 3 * Wgmma.THREADS;
    private static final int STAGES = 4;

    /** The barriers need less, but the boxes after them are aligned for their swizzle. */
    private static final int BARRIER_BYTES = 1024;

    /** The columns of one round of an epilogue that stores by itself. */
    private static final int ROUND = 64;

    private final Operands operands;
    private final int width;
    private final Tiles tiles;

    /** Present if it is stored asynchronously. */
    private final Optional<Operand> result;

    private HopperKernel(Operands operands, int width, Optional<Operand> result) {
        this.operands = operands;
        this.width = width;
        this.result = result;
        tiles = new Tiles(operands.axes(), HEIGHT, width);
    }

    /** The tensor copy engine writes straight to shared memory, so it cannot run a prologue. */
    static List<TileKernel> all(Emitter host, Operands operands, Value multiprocessors) {
        if (!operands.suitsWgmma()
                || !operands.left().term().isCopy(operands.factors().getFirst().goal())
                || !operands.right().term().isCopy(operands.factors().getLast().goal())) {
            return List.of();
        }
        Value suits = Numbers.all(
                host,
                TensorMap.suits(host, operands.left()),
                TensorMap.suits(host, operands.right()),
                operands.epilogue().isAligned(host, 2));
        Optional<Operand> result =
                AsyncStore.result(host, operands).filter(found -> Numbers.mayHold(AsyncStore.suits(host, found)));
        Value suitsLarge = result.map(found -> Numbers.all(host, suits, AsyncStore.suits(host, found)))
                .orElse(suits);
        return List.of(
                new TileKernel(
                        HEIGHT,
                        LARGE,
                        true,
                        suitsLarge,
                        (at, whole) -> new HopperKernel(whole, LARGE, result).launch(at, multiprocessors)),
                new TileKernel(
                        HEIGHT,
                        SMALL,
                        false,
                        suits,
                        (at, parts) -> new HopperKernel(parts, SMALL, Optional.empty()).launch(at, multiprocessors)));
    }

    private void launch(Emitter outside, Value multiprocessors) {
        operands.unit().scope().load("nvgpu");
        // A map is made of an unranked memref, which takes stack.
        Operation scope = outside.create(outside.state(Memref.ALLOCA_SCOPE).regions(1));
        Emitter host = outside.inNewBlock(scope, 0, List.of());
        NewKernel kernel = operands.newKernel("wgmma", tiles, THREADS, 1);
        emit(host, kernel);
        int sharedBytes = boxesStart() + (result.isPresent() ? HEIGHT / AsyncStore.ROWS * AsyncStore.WARP_BYTES : 0);
        kernel.launch(
                host,
                host.min(tiles.count(host), multiprocessors),
                sharedBytes,
                ("Multiplies matrices in %s tiles. Launch a block for each multiprocessor, with %d bytes of dynamic shared"
                                + " memory. The result's rows must be whole, aligned pairs.")
                        .formatted(tiles, sharedBytes));
        host.statement(Memref.ALLOCA_SCOPE_RETURN, List.of());
    }

    private void emit(Emitter host, NewKernel kernel) {
        Emitter at = kernel.body();
        Operation template = Templates.parse(
                operands.unit(), TEMPLATE.name(), text(), kernel.function().location());
        Value ring = SharedMemory.dynamic(at, kernel.function());
        List<Value> arguments = List.of(
                new TensorMap(operands.left(), lines(operands.left(), HEIGHT)).pass(host, kernel, "left operand"),
                new TensorMap(operands.right(), lines(operands.right(), width)).pass(host, kernel, "right operand"),
                ring,
                Numbers.narrow(at, tiles.count(at)),
                operands.kTiles(at, depth()));
        Optional<Value> map = result.map(found -> new TensorMap(found, AsyncStore.ROWS).pass(host, kernel, "result"));
        MapParameters.mark(kernel.function(), map.isPresent() ? 3 : 2);
        Mapping.apply(template.body(), arguments, at);
        map.ifPresent(_ -> AsyncStore.await(at, 0, false));
        for (Operation call : kernel.function().walk(Func.CALL)) {
            if (call.attribute("callee").asSymbolPath().contains("corner")) {
                Corner corner = tiles.corner(Emitter.before(call), call.operand(0));
                call.replaceWith(List.of(corner.batch(), corner.row(), corner.column()));
            } else {
                finish(call, ring, map);
            }
        }
    }

    private void finish(Operation call, Value ring, Optional<Value> map) {
        Emitter at = Emitter.before(call);
        var corner = new Corner(call.operand(1), call.operand(2), call.operand(3));
        Value lane = call.operand(4);
        Optional<AsyncStore> store = map.map(found -> {
            Value warp = over(at, modulo(at, corner.row(), HEIGHT), AsyncStore.ROWS);
            Value boxes = Pointers.advance(at, ring, plus(at, times(at, warp, AsyncStore.WARP_BYTES), boxesStart()));
            return new AsyncStore(result.orElseThrow(), found, boxes, corner, lane);
        });
        operands.epilogue()
                .emit(
                        at,
                        corner.ofLane(at, lane),
                        Share.ofTensorCores(store.map(AsyncStore::columns).orElse(ROUND)),
                        Structs.fields(at, call.operand(0), operands.product().sumType(), width / 2),
                        store.map(sink -> sink));
        call.erase();
    }

    /** The terms of a K tile, which are one swizzled line. */
    private int depth() {
        return SharedTile.SPAN / operands.bytes();
    }

    private int stageBytes() {
        return (HEIGHT + width) * SharedTile.SPAN;
    }

    private int boxesStart() {
        return STAGES * stageBytes() + BARRIER_BYTES;
    }

    private String text() {
        Factor.Kind kind = operands.factors().getFirst().kind();
        Template template = TEMPLATE.with(
                        "accumulators", String.join(", ", Collections.nCopies(width / 2, kind.sumType())))
                .with("sum_type", kind.isInteger() ? "s32" : "f32")
                .with("a_type", kind)
                .with("b_type", operands.factors().getLast().kind())
                .with("depth", depth())
                .with("step", Patches.DEEP_BYTES / operands.bytes())
                .with("width", width)
                .with("stages", STAGES)
                .with("stage_bytes", stageBytes())
                .with("trades_registers", width == LARGE);
        template = withOperand(template, "a", operands.left(), HEIGHT, "row", "col");
        return withOperand(template, "b", operands.right(), width, "col", "row").text();
    }

    /** {@code deep} and {@code across} are what wgmma calls this operand's layout when its lines run that way. */
    private Template withOperand(
            Template template, String name, Operand operand, int breadth, String deep, String across) {
        boolean deepIsAdjacent = operand.deepIsAdjacent();
        return template.with(name + "_lines", deepIsAdjacent ? "deep" : "across")
                .with(name + "_layout", deepIsAdjacent ? deep : across)
                .with(name + "_box", lines(operand, breadth))
                .with(
                        name + "_corner",
                        (deepIsAdjacent ? "%deep, %across" : "%across, %deep")
                                + (operand.isBatched() ? ", %batch" : ""));
    }

    /** How many lines a box has; as it happens, also how much of the tile's breadth it covers. */
    private int lines(Operand operand, int breadth) {
        return operand.deepIsAdjacent() ? breadth : depth();
    }
}
