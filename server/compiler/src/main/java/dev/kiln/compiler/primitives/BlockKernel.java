package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.atLeast;
import static dev.kiln.compiler.ir.Numbers.join;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Threads.WARP;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.SharedMemory;
import dev.kiln.compiler.ir.Threads;
import dev.kiln.compiler.kernel.Collectives;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.compiler.ops.Gpu;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A kernel whose blocks' threads work together. With one thread, all that they would do together is nothing. */
record BlockKernel(NewKernel kernel, int threads) {
    /** The most ops that the copies of a loop's body may have. */
    private static final int MAX_UNROLLED_OPS = 1200;

    Emitter body() {
        return kernel.body();
    }

    Value thread(Emitter at) {
        return threads == 1 ? at.index(0) : at.id(Gpu.THREAD_ID, "x");
    }

    Value isThread(Emitter at, long number) {
        return Numbers.is(at, thread(at), number);
    }

    Value shared(int length, Type element) {
        return SharedMemory.allocate(
                Emitter.atStart(kernel.function().body(), kernel.function().location()),
                kernel.function(),
                length,
                element);
    }

    List<Value> shared(int length, List<Type> elements) {
        return elements.stream().map(element -> shared(length, element)).toList();
    }

    void barrier(Emitter at) {
        if (threads > 1) {
            at.statement(Gpu.BARRIER, List.of());
        }
    }

    /** Gives all threads what {@code source} emits for the one thread for which {@code has} holds. */
    List<Value> broadcast(Emitter at, Value has, List<Type> types, Function<Emitter, List<Value>> source) {
        if (threads == 1) {
            return source.apply(at);
        }
        List<Value> cells = shared(1, types);
        at.when(has, then -> Lists.store(then, source.apply(then), cells, then.index(0)));
        barrier(at);
        return Lists.load(at, cells, at.index(0));
    }

    /**
     * Visits the first {@code items} x {@code threads} places of a tile, adjacent threads at adjacent places. Short bodies are unrolled,
     * so that their loads are under way together.
     */
    void striped(Emitter at, int items, BiConsumer<Emitter, Value> visit) {
        Value thread = thread(at);
        BiConsumer<Emitter, Value> item = (body, number) -> visit.accept(body, join(body, number, threads, thread));
        at.repeat(at.index(items), item);
        Operation loop = at.block().operations().getLast();
        if (threads > 1 && loop.walk().size() * items <= MAX_UNROLLED_OPS) {
            IntStream.range(0, items).forEach(number -> Mapping.apply(loop.body(), List.of(at.index(number)), at));
            loop.erase();
        }
    }

    /** Each thread gets the combination of its own values with those of all threads before it, in their order. */
    List<Value> scan(Emitter at, List<Value> own, Collectives.Combiner combiner) {
        if (threads == 1) {
            return own;
        }
        Value lane = modulo(at, thread(at), WARP);
        List<Value> running = own;
        for (int distance = 1; distance < WARP; distance *= 2) {
            List<Value> earlier = shuffle(at, "up", running, distance);
            running = Lists.select(at, atLeast(at, lane, distance), combiner.combine(at, earlier, running), running);
        }
        if (threads == WARP) {
            return running;
        }
        Value warp = over(at, thread(at), WARP);
        var collectives = new Collectives(kernel.function(), threads, combiner);
        List<Value> totals = collectives.publish(at, running, threads / WARP, warp, Numbers.is(at, lane, WARP - 1));
        List<Value> ofWarp = running;
        return Lists.replaceIf(
                at,
                atLeast(at, warp, 1),
                ofWarp,
                later -> combiner.combine(
                        later, collectives.gather(later, totals, later.index(0), warp, later.index(1)), ofWarp));
    }

    static List<Value> shuffle(Emitter at, String mode, List<Value> values, int lanes) {
        return values.stream()
                .map(value -> Threads.shuffle(at, mode, value, at.integer("i32", lanes), at.integer("i32", WARP))
                        .getFirst())
                .toList();
    }

    void launch(Emitter host, Value blocks, String description) {
        kernel.launch(host, blocks, description);
    }
}
