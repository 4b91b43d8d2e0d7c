package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Builtin;
import dev.kiln.compiler.ops.InsertionPoint;
import dev.kiln.compiler.ops.Memref;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.compiler.ops.Vector;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Location;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.OperationState;
import dev.kiln.mlir.Scope;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongBinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adds ops at one point of a block. Index arithmetic on constants is folded, so that static sizes stay visible. */
public final class Emitter implements InsertionPoint {
    /** The predicates of {@code arith.cmpi} that Kiln emits. */
    public enum Compare {
        EQUAL(0),
        NOT_EQUAL(1),
        LESS(2),
        GREATER_OR_EQUAL(5),
        /** Unsigned. */
        BELOW(6);

        private final int number;

        Compare(int number) {
            this.number = number;
        }

        public boolean isThatOf(Operation op) {
            return op.is(Arith.CMPI) && op.attribute("predicate").asLong() == number;
        }
    }

    /** Builds one iteration of a loop, and returns the values that it carries to the next. */
    public interface LoopBody {
        List<Value> build(Emitter body, Value index, List<Value> carried);
    }

    private final Block block;
    private final @Nullable Operation before;
    private final Location location;

    private Emitter(Block block, @Nullable Operation before, Location location) {
        this.block = block;
        this.before = before;
        this.location = location;
    }

    public static Emitter before(Operation op) {
        return new Emitter(op.block(), op, op.location());
    }

    public static Emitter after(Operation op) {
        return new Emitter(op.block(), op.next(), op.location());
    }

    public static Emitter atStart(Block block, Location location) {
        return new Emitter(block, block.first(), location);
    }

    public static Emitter atEnd(Block block, Location location) {
        return new Emitter(block, null, location);
    }

    /** At the same point, for ops of another place in the source. */
    public Emitter locatedAt(Operation origin) {
        return new Emitter(block, before, origin.location());
    }

    /** At the start of the function that holds this point, where an allocation happens only once. */
    public Emitter atFunctionStart() {
        return atStart(Symbols.functionOf(block.owner()).body(), location);
    }

    /** At the end of a new block in a region of {@code op}. */
    public Emitter inNewBlock(Operation op, int region, List<Type> arguments) {
        return atEnd(op.region(region).addBlock(arguments), location);
    }

    public Block block() {
        return block;
    }

    @Override
    public Scope scope() {
        return block.scope();
    }

    public Type type(String text) {
        return scope().type(text);
    }

    public Attribute string(String text) {
        return Attribute.string(scope(), text);
    }

    public Attribute i64(long number) {
        return Attribute.integer(type("i64"), number);
    }

    @Override
    public OperationState state(String name) {
        return new OperationState(name, location);
    }

    @Override
    public Operation create(OperationState state) {
        return block.create(state, before);
    }

    public Operation copy(Operation op) {
        return block.copy(op, before);
    }

    public void move(Operation op) {
        block.move(op, before);
    }

    /** An op with one result and no attributes. */
    public Value op(String name, Type result, Value... operands) {
        return create(state(name).operands(operands).results(result)).result();
    }

    /** An op with no results and no attributes. */
    public void statement(String name, List<Value> operands) {
        create(state(name).operands(operands));
    }

    public Value constant(Attribute value) {
        return create(state(Arith.CONSTANT).attribute("value", value).results(value.type()))
                .result();
    }

    public Value integer(String type, long number) {
        return constant(Attribute.integer(type(type), number));
    }

    public Value index(long number) {
        return integer("index", number);
    }

    /** An op whose two operands and result have one type. */
    public Value binary(String name, Value a, Value b) {
        return op(name, a.type(), a, b);
    }

    public Value add(Value a, Value b) {
        return Constants.is(a, 0) ? b : Constants.is(b, 0) ? a : fold(Arith.ADDI, a, b, Long::sum);
    }

    public Value subtract(Value a, Value b) {
        return Constants.is(b, 0) ? a : fold(Arith.SUBI, a, b, (x, y) -> x - y);
    }

    public Value multiply(Value a, Value b) {
        return Constants.is(a, 1) ? b : Constants.is(b, 1) ? a : fold(Arith.MULI, a, b, (x, y) -> x * y);
    }

    /** Unsigned. A zero divisor can only stand in a loop that has no iterations. */
    public Value divide(Value a, Value b) {
        return Constants.is(b, 1) ? a : fold(Arith.DIVUI, a, b, (x, y) -> y == 0 ? 0 : Long.divideUnsigned(x, y));
    }

    public Value remainder(Value a, Value b) {
        return fold(Arith.REMUI, a, b, (x, y) -> y == 0 ? 0 : Long.remainderUnsigned(x, y));
    }

    /** For indices that are not negative. */
    public Value divideUp(Value a, Value b) {
        return divide(add(a, subtract(b, index(1))), b);
    }

    public Value xor(Value a, Value b) {
        return Constants.is(b, 0) ? a : fold(Arith.XORI, a, b, (x, y) -> x ^ y);
    }

    public Value min(Value a, Value b) {
        return fold(Arith.MINSI, a, b, Math::min);
    }

    public Value max(Value a, Value b) {
        return fold(Arith.MAXSI, a, b, Math::max);
    }

    private Value fold(String name, Value a, Value b, LongBinaryOperator operator) {
        Optional<Long> x = Constants.integer(a);
        Optional<Long> y = Constants.integer(b);
        return x.isPresent() && y.isPresent() && a.type().isIndex()
                ? index(operator.applyAsLong(x.get(), y.get()))
                : binary(name, a, b);
    }

    public Value compare(Compare predicate, Value a, Value b) {
        return create(state(Arith.CMPI)
                        .attribute("predicate", i64(predicate.number))
                        .operands(a, b)
                        .results(type("i1")))
                .result();
    }

    public Value select(Value condition, Value yes, Value no) {
        return Constants.integer(condition)
                .map(bits -> bits != 0 ? yes : no)
                .orElseGet(() -> op(Arith.SELECT, yes.type(), condition, yes, no));
    }

    /** A cast, unless the value has that type already. */
    public Value convert(String cast, Value value, Type type) {
        return value.type().equals(type) ? value : op(cast, type, value);
    }

    /** The same bits under another type that lowers to the same LLVM type. */
    public Value retype(Value value, Type type) {
        return convert(Builtin.UNREALIZED_CONVERSION_CAST, value, type);
    }

    public Value load(Value memref, List<Value> indices) {
        return create(state(Memref.LOAD)
                        .operands(memref)
                        .operands(indices)
                        .results(memref.type().element()))
                .result();
    }

    public void store(Value value, Value memref, List<Value> indices) {
        create(state(Memref.STORE).operands(value, memref).operands(indices));
    }

    /** {@code memref.alloc} or {@code memref.alloca}. */
    public Value allocate(String name, Type memref, List<Value> sizes, List<Value> symbols) {
        return create(state(name).operandGroups(List.of(sizes, symbols)).results(memref))
                .result();
    }

    /** {@code memref.alloc} or {@code memref.alloca} of one static dimension. */
    public Value allocate(String name, long length, Type element) {
        return allocate(name, type("memref<" + length + "x" + element + ">"), List.of(), List.of());
    }

    /** A {@code memref.alloc} of these sizes, which are static where they are constants. */
    public Value allocate(List<Value> sizes, Type element) {
        List<Value> dynamic =
                sizes.stream().filter(size -> Constants.integer(size).isEmpty()).toList();
        return allocate(Memref.ALLOC, memrefType(sizes, element), dynamic, List.of());
    }

    public Type memrefType(List<Value> sizes, Type element) {
        return type(sizes.stream()
                .map(size -> Constants.integer(size).map(String::valueOf).orElse("?") + "x")
                .collect(Collectors.joining("", "memref<", element + ">")));
    }

    public void free(Value memref) {
        statement(Memref.DEALLOC, List.of(memref));
    }

    public Value size(Value memref, int dimension) {
        long size = memref.type().shape().get(dimension);
        return size == Type.DYNAMIC ? op(Memref.DIM, type("index"), memref, index(dimension)) : index(size);
    }

    public Value extract(Value vector, long position) {
        // LLVM may split a load into its elements' and join those again. It then has the line of the first extract.
        Emitter at = vector.definition()
                .filter(op -> op.is(Vector.LOAD))
                .map(this::locatedAt)
                .orElse(this);
        return create(at.state(Vector.EXTRACT)
                        .attribute("static_position", Attribute.denseI64(scope(), position))
                        .operands(vector)
                        .results(vector.type().element()))
                .result();
    }

    /** Those of a vector with one dimension. */
    public List<Value> elements(Value vector) {
        return LongStream.range(0, vector.type().elementCount())
                .mapToObj(i -> extract(vector, i))
                .toList();
    }

    public Value vector(List<Value> elements) {
        return op(
                Vector.FROM_ELEMENTS,
                elements.getFirst().type().vector(elements.size()),
                elements.toArray(Value[]::new));
    }

    /** An {@code scf.for}; returns what its last iteration carried. */
    public List<Value> loop(Value from, Value to, Value step, List<Value> initial, LoopBody iteration) {
        List<Type> carried = types(initial);
        Operation loop = create(state(Scf.FOR)
                .operands(from, to, step)
                .operands(initial)
                .results(carried)
                .regions(1));
        Emitter body = inNewBlock(
                loop, 0, Stream.concat(Stream.of(from.type()), carried.stream()).toList());
        List<Value> arguments = body.block.arguments();
        body.statement(Scf.YIELD, iteration.build(body, arguments.getFirst(), arguments.subList(1, arguments.size())));
        return loop.results();
    }

    /** A loop from 0 to {@code count}. */
    public void repeat(Value count, BiConsumer<Emitter, Value> iteration) {
        loop(index(0), count, index(1), List.of(), (body, index, carried) -> {
            iteration.accept(body, index);
            return carried;
        });
    }

    /** An {@code scf.while} that runs at least once. An iteration gives whether another follows, and then what it carries. */
    public List<Value> doWhile(List<Value> initial, BiFunction<Emitter, List<Value>, List<Value>> iteration) {
        List<Type> carried = types(initial);
        Operation loop =
                create(state(Scf.WHILE).operands(initial).results(carried).regions(2));
        Emitter body = inNewBlock(loop, 0, carried);
        body.statement(Scf.CONDITION, iteration.apply(body, body.block.arguments()));
        Emitter back = inNewBlock(loop, 1, carried);
        back.statement(Scf.YIELD, back.block.arguments());
        return loop.results();
    }

    public void when(Value condition, Consumer<Emitter> then) {
        Emitter body = inNewBlock(create(state(Scf.IF).operands(condition).regions(2)), 0, List.of());
        then.accept(body);
        body.statement(Scf.YIELD, List.of());
    }

    /** An {@code scf.if} whose branches give values of {@code types}. */
    public List<Value> choose(
            Value condition, List<Type> types, Function<Emitter, List<Value>> yes, Function<Emitter, List<Value>> no) {
        Operation choice =
                create(state(Scf.IF).operands(condition).results(types).regions(2));
        Emitter first = inNewBlock(choice, 0, List.of());
        first.statement(Scf.YIELD, yes.apply(first));
        Emitter second = inNewBlock(choice, 1, List.of());
        second.statement(Scf.YIELD, no.apply(second));
        return choice.results();
    }

    /** An op such as {@code gpu.thread_id}, along {@code axis}. */
    public Value id(String name, String axis) {
        return create(state(name)
                        .attribute("dimension", scope().attribute("#gpu<dim " + axis + ">"))
                        .results(type("index")))
                .result();
    }

    public static List<Type> types(List<Value> values) {
        return values.stream().map(Value::type).toList();
    }
}
