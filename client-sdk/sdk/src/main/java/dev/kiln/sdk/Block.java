package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import dev.kiln.sdk.dialect.func.Func;
import dev.kiln.sdk.dialect.gpu.Gpu;
import dev.kiln.sdk.dialect.memref.Memref;
import dev.kiln.sdk.dialect.scf.Scf;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Ops that run in order. The lambda that fills a region is given its block, and can add to it until it returns.
 *
 * <p>{@link #add(OpBuilder)} takes any op. The other methods are short forms of common ones.
 */
public final class Block {
    /** The body of a loop that carries a value from each iteration to the next. */
    @FunctionalInterface
    public interface CarryingBody {
        /** Adds one iteration's ops to {@code body}, and returns the value for the next iteration. */
        Value build(Block body, Value index, Value carried);
    }

    /** The body of a loop over two dimensions. */
    @FunctionalInterface
    public interface GridBody {
        void build(Block body, Value i, Value j);
    }

    final Region region;
    final List<Value> arguments = new ArrayList<>();
    final List<Op<?>> ops = new ArrayList<>();

    /** The op that new ones go before; null at the end. */
    private @Nullable Op<?> cursor;

    Block(Region region) {
        this.region = region;
    }

    /**
     * Builds an op and appends it.
     *
     * @return the op's result if it always has exactly one, and else the op
     * @throws IllegalArgumentException if an operand is out of scope, or from another program
     */
    public <R> R add(OpBuilder<R> builder) {
        return add(requireNonNull(builder, "builder").build());
    }

    /** Appends an op, as {@link #add(OpBuilder)} does. */
    public <R> R add(Op<R> op) {
        requireOpen(requireNonNull(op, "op").fields);
        int position = position();
        if (position > 0 && ops.get(position - 1).fields.terminator) {
            throw new IllegalStateException(
                    op.fields + " comes after " + ops.get(position - 1).fields + ", which ends its block");
        }
        region.noteAdding(this);
        op.enter(this);
        // Entering may have added constants.
        ops.add(position(), op);
        return op.whenAdded();
    }

    /** Appends an argument: the next of a function's or a kernel's, a loop's index, or one that a branch passes. */
    public Value addArgument(Type type) {
        Value argument = new Value(requireNonNull(type, "type"), CallSite.find());
        requireOpen(argument);
        argument.region = region;
        arguments.add(argument);
        return argument;
    }

    /** Appends an empty block to this block's region, for ops to branch to. */
    public Block newBlock() {
        requireOpen("a new block");
        return region.newBlock();
    }

    /** The arguments as they are now. */
    public List<Value> arguments() {
        return List.copyOf(arguments);
    }

    /** The ops as they are now. */
    public List<Op<?>> ops() {
        return List.copyOf(ops);
    }

    /** The ops of this block and of all regions inside it, each before those that it holds. Collect them before you edit. */
    public Stream<Op<?>> walk() {
        return ops.stream().flatMap(Op::walk);
    }

    /** Opens a finished block again, and runs code whose ops go before {@code anchor}. */
    public void insertBefore(Op<?> anchor, Consumer<Block> code) {
        indexOf(anchor);
        reopen(anchor, code);
    }

    /** Opens a finished block again, and runs code whose ops go at its end. */
    public void append(Consumer<Block> code) {
        reopen(null, code);
    }

    /**
     * Takes an op out. It can then be added elsewhere.
     *
     * @throws IllegalStateException if another op uses one of its results
     */
    public void remove(Op<?> op) {
        int position = indexOf(op);
        op.opResults().stream()
                .flatMap(result -> result.users().stream())
                .findFirst()
                .ifPresent(user -> {
                    throw new IllegalStateException(op.fields + " cannot be removed while " + user.fields + " uses it");
                });
        ops.remove(position);
        op.placeIn(null);
    }

    /** An {@code arith.constant} of the type {@code index}. */
    public Value index(long value) {
        return constant(Type.index, value);
    }

    /** An {@code arith.constant}. */
    public Value constant(Type type, long value) {
        return add(Arith.constant().value(value).result(type));
    }

    /** An {@code arith.constant} of a floating-point type. */
    public Value constant(Type type, double value) {
        return add(Arith.constant().value(value).result(type));
    }

    /** A {@code memref.dim}: the size along one dimension. */
    public Value dim(Value memref, int dimension) {
        return add(Memref.dim(memref, index(dimension)));
    }

    /** A {@code memref.load}. */
    public Value load(Value memref, Value... indices) {
        return add(Memref.load(memref).indices(indices));
    }

    /** A {@code memref.store}. */
    public void store(Value value, Value memref, Value... indices) {
        add(Memref.store(value, memref).indices(indices));
    }

    /** A {@code func.return}. */
    public void returns(Value... results) {
        add(Func.returnOp().operands(results));
    }

    /** An {@code scf.if} with no results. */
    public void ifThen(Value condition, Consumer<Block> then) {
        add(Scf.ifOp().condition(condition).thenRegion(then));
    }

    /** An {@code scf.if} with both branches and no results. */
    public void ifThenElse(Value condition, Consumer<Block> then, Consumer<Block> otherwise) {
        add(Scf.ifOp().condition(condition).thenRegion(then).elseRegion(otherwise));
    }

    /** An {@code scf.for} over {@code index} values, from {@code from} up to but not including {@code to}. */
    public void forLoop(Value from, Value to, Value step, BiConsumer<Block, Value> body) {
        requireNonNull(body, "body");
        add(Scf.forOp()
                .lowerBound(from)
                .upperBound(to)
                .step(step)
                .region(block -> body.accept(block, block.addArgument(Type.index))));
    }

    /** An {@code scf.for} that carries one value of this type, and returns its last. */
    public Value forLoop(Value from, Value to, Value step, Type type, Value initial, CarryingBody body) {
        requireNonNull(body, "body");
        Consumer<Block> iteration = block -> block.add(
                Scf.yieldOp().results(body.build(block, block.addArgument(Type.index), block.addArgument(type))));
        return add(Scf.forOp()
                        .lowerBound(from)
                        .upperBound(to)
                        .step(step)
                        .region(iteration)
                        .initArgs(initial)
                        .results(type))
                .results()
                .get(0);
    }

    /** An {@code scf.if} with a value. Only one branch runs. */
    public Value choose(Value condition, Function<Block, Value> then, Function<Block, Value> otherwise) {
        return Loops.choose(this, condition, requireNonNull(then, "then"), requireNonNull(otherwise, "otherwise"));
    }

    /** An {@code scf.while}: replaces some values by the next for as long as the condition holds, and returns the last. */
    public List<Value> whileLoop(
            List<Value> initial,
            BiFunction<Block, List<Value>, Value> condition,
            BiFunction<Block, List<Value>, List<Value>> next) {
        return Loops.whileLoop(this, initial, requireNonNull(condition, "condition"), requireNonNull(next, "next"));
    }

    /** A {@code memref.alloc} of these sizes. */
    public Value allocate(Type element, Value... sizes) {
        long[] shape =
                LongStream.generate(() -> Type.DYNAMIC).limit(sizes.length).toArray();
        return add(Memref.alloc(Type.memref(element, shape)).dynamicSizes(sizes));
    }

    /** In a kernel, an array that a block's threads share. */
    public Value shared(Type element, long... shape) {
        return add(Memref.alloc(Type.memref(element, shape).inWorkgroupMemory()));
    }

    /** In a kernel, waits for all threads of the block. */
    public void barrier() {
        add(Gpu.barrier());
    }

    /** The rows from 0 to {@code count}, to filter, reduce, scan, sort, group or join. */
    public Rows rows(Value count) {
        return new Rows(requireNonNull(count, "count"), List.of());
    }

    /**
     * A parallel loop from 0 to {@code size}. In a host function, it runs on the device. It is an {@code affine.parallel} if the
     * size is one that MLIR allows there, and else an {@code scf.parallel}.
     */
    public void parallel(Value size, BiConsumer<Block, Value> body) {
        requireNonNull(body, "body");
        parallel(List.of(size), (block, indices) -> body.accept(block, indices.get(0)));
    }

    /** The same over two dimensions. */
    public void parallel(Value rows, Value columns, GridBody body) {
        requireNonNull(body, "body");
        parallel(List.of(rows, columns), (block, indices) -> body.build(block, indices.get(0), indices.get(1)));
    }

    /** The same over any number of dimensions. */
    public void parallel(List<Value> sizes, BiConsumer<Block, List<Value>> body) {
        Loops.parallel(this, sizes, requireNonNull(body, "body"));
    }

    /** A parallel loop from 0 to {@code size} that combines the values, of this type, that its body returns. */
    public Value reduce(AtomicRMWKind kind, Type type, Value size, BiFunction<Block, Value, Value> body) {
        requireNonNull(body, "body");
        return Loops.reduce(
                        this,
                        List.of(kind),
                        List.of(size),
                        List.of(type),
                        (block, indices) -> List.of(body.apply(block, indices.get(0))))
                .get(0);
    }

    /** The same over any number of dimensions, with a result for each kind. */
    public List<Value> reduce(
            List<AtomicRMWKind> kinds, List<Value> sizes, BiFunction<Block, List<Value>, List<Value>> body) {
        return Loops.reduce(this, kinds, sizes, List.of(), requireNonNull(body, "body"));
    }

    boolean isTerminated() {
        return !ops.isEmpty() && ops.get(ops.size() - 1).fields.terminator;
    }

    private void requireOpen(Object what) {
        if (region.state == Region.State.WAITING) {
            throw new IllegalStateException(what + " is added to an outer block from inside a nested lambda;"
                    + " add it to the block that the lambda was given");
        }
        if (region.state == Region.State.CLOSED) {
            throw new IllegalStateException(
                    what + " is added to a block whose lambda has returned; insertBefore and append open it again");
        }
    }

    private void reopen(@Nullable Op<?> anchor, Consumer<Block> code) {
        requireNonNull(code, "code");
        Region.State before = region.state;
        Op<?> outerCursor = cursor;
        // A block that waits for a nested lambda stays shut.
        region.state = before == Region.State.CLOSED ? Region.State.OPEN : before;
        cursor = anchor;
        try {
            region.fill(this, code);
        } finally {
            region.state = before;
            cursor = outerCursor;
        }
    }

    private int position() {
        return cursor == null ? ops.size() : indexOf(cursor);
    }

    @SuppressWarnings("ReferenceEquality") // A block may hold several equal ops.
    private int indexOf(Op<?> op) {
        requireNonNull(op, "op");
        for (int i = 0; i < ops.size(); i++) {
            if (ops.get(i) == op) {
                return i;
            }
        }
        throw new IllegalArgumentException(op.fields + " is not in this block");
    }
}
