package dev.kiln.compiler.primitives;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.KilnOps;
import dev.kiln.compiler.ir.ParallelLoop;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.kernel.Group;
import dev.kiln.compiler.kernel.NewKernel;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;

/**
 * An op that is being replaced by kernels, and the shape of their blocks. On the CPU device a block is one thread, which never
 * waits for another, unless the run is to have a GPU's shapes.
 *
 * @param host emits in front of the op
 * @param rows how many it has, which is not negative
 */
record Job(Unit unit, Operation op, Emitter host, Value rows, int threads, int multiprocessors) {
    /** What a kernel's arrays in shared memory may take, besides a few values for each warp. */
    static final int SHARED_BYTES = 40 << 10;

    private static final int BLOCKS_PER_MULTIPROCESSOR = 4;
    private static final int SERIAL_BLOCKS = 32;

    static Job of(Unit unit, Operation op) {
        Emitter host = Emitter.before(op);
        Optional<Integer> multiprocessors = Group.multiprocessors(unit);
        Value rows = host.max(op.operand(0), host.index(0));
        return new Job(
                unit, op, host, rows, multiprocessors.isPresent() ? NewKernel.THREADS : 1, multiprocessors.orElse(1));
    }

    /** The same, emitting elsewhere on the host. */
    Job at(Emitter place) {
        return new Job(unit, op, place, rows, threads, multiprocessors);
    }

    Job withThreads(int fewer) {
        return new Job(unit, op, host, rows, fewer, multiprocessors);
    }

    boolean isSerial() {
        return threads == 1;
    }

    /** Enough to keep the device busy, for kernels whose blocks each have a cost of their own. */
    int blocks() {
        return isSerial() ? SERIAL_BLOCKS : BLOCKS_PER_MULTIPROCESSOR * multiprocessors;
    }

    /** For shared memory. */
    Atomics blockAtomics() {
        return isSerial() ? Atomics.NONE : Atomics.BLOCK;
    }

    Row row(Value... indices) {
        return new Row(op, indices);
    }

    List<Type> types(String region) {
        return KilnOps.types(op, region);
    }

    boolean isFiltered() {
        return KilnOps.block(op, KilnOps.WHERE).isPresent();
    }

    List<Value> outputs() {
        return KilnOps.outputs(op);
    }

    /** How many rows fit in all the outputs. */
    Value capacity() {
        return outputs().stream()
                .map(column -> host.size(column, 0))
                .reduce(host::min)
                .orElseThrow();
    }

    BlockKernel kernel(String suffix) {
        return new BlockKernel(new NewKernel(unit, op, suffix, threads), threads);
    }

    /** A parallel loop, which gets its kernel from the planner. */
    void forEach(Value count, BiConsumer<Emitter, Value> iteration) {
        ParallelLoop.emit(
                host,
                List.of(ParallelLoop.Range.upTo(host, count)),
                (body, indices) -> iteration.accept(body, indices.getFirst()));
    }

    /** A new array of zeros. */
    Value zeros(Value count, String type) {
        Value array = host.allocate(List.of(count), host.type(type));
        forEach(count, (body, i) -> body.store(body.integer(type, 0), array, List.of(i)));
        return array;
    }
}
