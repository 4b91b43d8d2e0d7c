package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import dev.kiln.sdk.dialect.arith.CmpFPredicate;
import dev.kiln.sdk.dialect.arith.CmpIPredicate;
import dev.kiln.sdk.dialect.kiln.Distribution;
import dev.kiln.sdk.dialect.kiln.Kiln;
import dev.kiln.sdk.dialect.math.MathOps;
import dev.kiln.sdk.dialect.memref.Memref;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * The methods by which a {@link Value} reads like a formula: {@code x.at(i).times(a).plus(y.at(i))}.
 *
 * <p>Each adds its ops to the innermost block that is being filled. Both operands must have one type, which a Java number takes
 * from the other side. Integers are signed, but false is less than true. A mistake is an {@link IllegalArgumentException} that names
 * the types and the caller's line.
 */
public abstract sealed class Formula permits Value {
    private interface Binary extends BiFunction<Value, Value, OpBuilder<Value>> {}

    Formula() {}

    /** The block that formulas now go to, for adding any other op. */
    public abstract Block block();

    /** A constant of this value's type. */
    public final Value like(Number number) {
        return Scalars.constant(block(), own(), number);
    }

    /** An element of a memref. The indices may be of any integer type. */
    public final Value at(Value... indices) {
        return block().load(self(), indices("at", indices));
    }

    public final Value at(long index) {
        return at(block().index(index));
    }

    /** Stores an element of a memref with one dimension. */
    public final void set(Value index, Value element) {
        set(List.of(index), element);
    }

    public final void set(Value index, Number element) {
        set(index, Scalars.constant(block(), memref("set").elementType(), element));
    }

    /** Stores an element of any memref. */
    public final void set(List<Value> indices, Value element) {
        requireElement("set", element);
        block().store(element, self(), indices("set", indices.toArray(Value[]::new)));
    }

    /** Combines a value into an element of a memref atomically, and gives the old element. */
    public final Value atomic(AtomicRMWKind kind, Value operand, Value... indices) {
        requireElement("atomic", operand);
        return block().add(Memref.atomicRmw(kind, operand, self()).indices(indices("atomic", indices)));
    }

    /** Adds to an element of a memref atomically, and gives the old element. */
    public final Value atomicAdd(Value index, Value term) {
        return atomic(Types.isFloat(Types.of(term)) ? AtomicRMWKind.ADDF : AtomicRMWKind.ADDI, term, index);
    }

    public final Value atomicAdd(Value index, Number term) {
        return atomicAdd(index, Scalars.constant(block(), memref("atomicAdd").elementType(), term));
    }

    /** The first size of a memref. */
    public final Value size() {
        memref("size");
        return block().dim(self(), 0);
    }

    /** A view of the first elements of a plain memref with one dimension, which must have as many. */
    public final Value first(Value count) {
        Type column = Type.memref(memref("first").elementType(), Type.DYNAMIC);
        return block().add(Memref.subview()
                .staticOffsets(0)
                .staticSizes(Type.DYNAMIC)
                .staticStrides(1)
                .source(self())
                .result(column)
                .sizes(count));
    }

    /** A bit of a bitmap, which is a memref of i8 in Arrow's order. */
    public final Value bit(Value position) {
        Types.requireSame(
                "a bitmap and the operand of bit",
                List.of(Type.i8),
                List.of(memref("bit").elementType()));
        return block().add(Kiln.getBit(self(), indices("bit", position)[0]));
    }

    /** Integers wrap around. */
    public final Value plus(Value other) {
        return arithmetic("plus", other, Arith::addi, Arith::addf);
    }

    public final Value plus(Number other) {
        return plus(like(other));
    }

    /** Integers wrap around. */
    public final Value minus(Value other) {
        return arithmetic("minus", other, Arith::subi, Arith::subf);
    }

    public final Value minus(Number other) {
        return minus(like(other));
    }

    /** Integers wrap around. */
    public final Value times(Value other) {
        return arithmetic("times", other, Arith::muli, Arith::mulf);
    }

    public final Value times(Number other) {
        return times(like(other));
    }

    /** Integers round towards zero. */
    public final Value dividedBy(Value other) {
        return arithmetic("dividedBy", other, Arith::divsi, Arith::divf);
    }

    public final Value dividedBy(Number other) {
        return dividedBy(like(other));
    }

    /** With the dividend's sign. */
    public final Value remainder(Value other) {
        return arithmetic("remainder", other, Arith::remsi, Arith::remf);
    }

    public final Value remainder(Number other) {
        return remainder(like(other));
    }

    /** NaN if either is. */
    public final Value min(Value other) {
        return arithmetic("min", other, Arith::minsi, Arith::minimumf);
    }

    public final Value min(Number other) {
        return min(like(other));
    }

    /** NaN if either is. */
    public final Value max(Value other) {
        return arithmetic("max", other, Arith::maxsi, Arith::maximumf);
    }

    public final Value max(Number other) {
        return max(like(other));
    }

    /** Overflow fails the run, and the error names the first such row. */
    public final Value plusExact(Value other) {
        return ofIntegers("plusExact", other, Kiln::checkedAdd);
    }

    public final Value plusExact(Number other) {
        return plusExact(like(other));
    }

    /** Overflow fails the run. */
    public final Value minusExact(Value other) {
        return ofIntegers("minusExact", other, Kiln::checkedSub);
    }

    public final Value minusExact(Number other) {
        return minusExact(like(other));
    }

    /** Overflow fails the run. */
    public final Value timesExact(Value other) {
        return ofIntegers("timesExact", other, Kiln::checkedMul);
    }

    public final Value timesExact(Number other) {
        return timesExact(like(other));
    }

    /** A zero divisor or overflow fails the run, on a GPU too. */
    public final Value dividedByExact(Value other) {
        return ofIntegers("dividedByExact", other, Kiln::checkedDiv);
    }

    public final Value dividedByExact(Number other) {
        return dividedByExact(like(other));
    }

    /** A zero divisor fails the run, on a GPU too. */
    public final Value remainderExact(Value other) {
        return ofIntegers("remainderExact", other, Kiln::checkedRem);
    }

    public final Value remainderExact(Number other) {
        return remainderExact(like(other));
    }

    /** Of truth values or of bits. Both sides are computed. */
    public final Value and(Value other) {
        return ofIntegers("and", other, Arith::andi);
    }

    public final Value and(Number other) {
        return and(like(other));
    }

    /** Of truth values or of bits. Both sides are computed. */
    public final Value or(Value other) {
        return ofIntegers("or", other, Arith::ori);
    }

    public final Value or(Number other) {
        return or(like(other));
    }

    /** Of truth values or of bits. */
    public final Value xor(Value other) {
        return ofIntegers("xor", other, Arith::xori);
    }

    public final Value xor(Number other) {
        return xor(like(other));
    }

    /** By less than the type's width. */
    public final Value shiftLeft(Value other) {
        return ofIntegers("shiftLeft", other, Arith::shli);
    }

    public final Value shiftLeft(Number other) {
        return shiftLeft(like(other));
    }

    /** By less than the type's width, keeping the sign. */
    public final Value shiftRight(Value other) {
        return ofIntegers("shiftRight", other, Arith::shrsi);
    }

    public final Value shiftRight(Number other) {
        return shiftRight(like(other));
    }

    /** False if either is NaN. */
    public final Value equalTo(Value other) {
        return compare("equalTo", other, CmpIPredicate.EQ, CmpFPredicate.OEQ);
    }

    public final Value equalTo(Number other) {
        return equalTo(like(other));
    }

    /** True if either is NaN. */
    public final Value notEqualTo(Value other) {
        return compare("notEqualTo", other, CmpIPredicate.NE, CmpFPredicate.UNE);
    }

    public final Value notEqualTo(Number other) {
        return notEqualTo(like(other));
    }

    /** False if either is NaN. */
    public final Value lessThan(Value other) {
        return compare("lessThan", other, CmpIPredicate.SLT, CmpFPredicate.OLT);
    }

    public final Value lessThan(Number other) {
        return lessThan(like(other));
    }

    /** False if either is NaN. */
    public final Value atMost(Value other) {
        return compare("atMost", other, CmpIPredicate.SLE, CmpFPredicate.OLE);
    }

    public final Value atMost(Number other) {
        return atMost(like(other));
    }

    /** False if either is NaN. */
    public final Value greaterThan(Value other) {
        return compare("greaterThan", other, CmpIPredicate.SGT, CmpFPredicate.OGT);
    }

    public final Value greaterThan(Number other) {
        return greaterThan(like(other));
    }

    /** False if either is NaN. */
    public final Value atLeast(Value other) {
        return compare("atLeast", other, CmpIPredicate.SGE, CmpFPredicate.OGE);
    }

    public final Value atLeast(Number other) {
        return atLeast(like(other));
    }

    /** Whether this is at least {@code low} and at most {@code high}, as in SQL. */
    public final Value between(Number low, Number high) {
        return atLeast(low).and(atMost(high));
    }

    public final Value negated() {
        return Types.isFloat(own()) ? block().add(Arith.negf(self())) : like(0).minus(self());
    }

    public final Value abs() {
        return Types.isFloat(own()) ? block().add(MathOps.absf(self())) : max(negated());
    }

    /** Of a truth value or of bits. */
    public final Value not() {
        return xor(own().equals(Type.i1) ? 1 : -1);
    }

    public final Value sqrt() {
        return ofFloat("sqrt", MathOps::sqrt);
    }

    public final Value exp() {
        return ofFloat("exp", MathOps::exp);
    }

    public final Value log() {
        return ofFloat("log", MathOps::log);
    }

    /** One of two values, by this truth value. Both are computed; {@link Block#choose} computes only one. */
    public final Value select(Value ifTrue, Value ifFalse) {
        Types.requireSame("a truth value and the condition of select", List.of(Type.i1), List.of(own()));
        Types.requireSame("the choices of select", List.of(Types.of(ifTrue)), List.of(Types.of(ifFalse)));
        return typed(Types.of(ifTrue), Arith.select(self(), ifTrue, ifFalse));
    }

    /** Converts as Java's casts do, but true becomes 1, and a float that its integer cannot hold gives anything. */
    public final Value to(Type type) {
        return Scalars.cast(block(), self(), requireNonNull(type, "type"));
    }

    /** Converts to an integer type. A number that does not fit fails the run. */
    public final Value toExact(Type type) {
        Value source = own().equals(Type.index) || own().equals(Type.i1) ? to(Type.i64) : self();
        return block().add(Kiln.checkedCast(source, type.equals(Type.index) ? Type.i64 : type))
                .to(type);
    }

    /** The number from [0, 1), or the random integer, that this seed has at a counter of one of its streams. */
    public final Value uniform(Type type, Value counter, Value stream) {
        return random(Distribution.UNIFORM, type, counter, stream);
    }

    /** The same, from the standard normal distribution. */
    public final Value normal(Type type, Value counter, Value stream) {
        return random(Distribution.NORMAL, type, counter, stream);
    }

    private Value random(Distribution distribution, Type type, Value counter, Value stream) {
        return block().add(
                        Kiln.random()
                                .distribution(distribution)
                                .seed(to(Type.i64))
                                .counter(counter.to(Type.index))
                                .result(type)
                                .stream(stream.to(Type.index)));
    }

    private Value arithmetic(String name, Value other, Binary ofIntegers, Binary ofFloats) {
        Type type = common(name, other);
        if (type.equals(Type.i1)) {
            throw Types.error(name + " takes numbers, but got i1; to(type) makes 0 or 1 of it");
        }
        return typed(type, (Types.isFloat(type) ? ofFloats : ofIntegers).apply(self(), other));
    }

    private Value ofIntegers(String name, Value other, Binary op) {
        Type type = common(name, other);
        if (!Types.isInteger(type)) {
            throw Types.error(name + " takes integers, but got " + type);
        }
        return type.equals(Type.index) && name.endsWith("Exact")
                ? typed(Type.i64, op.apply(to(Type.i64), other.to(Type.i64))).to(type)
                : typed(type, op.apply(self(), other));
    }

    private Value ofFloat(String name, Function<Value, OpBuilder<Value>> op) {
        if (!Types.isFloat(own())) {
            throw Types.error(name + " takes a float, but got " + own() + "; to(type) converts a value");
        }
        return typed(own(), op.apply(self()));
    }

    private Value compare(String name, Value other, CmpIPredicate ofIntegers, CmpFPredicate ofFloats) {
        Type type = common(name, other);
        if (type.equals(Type.i1)) {
            return typed(type, Arith.cmpi(ofIntegers, to(Type.i8), other.to(Type.i8)));
        }
        return typed(
                Type.i1,
                Types.isFloat(type) ? Arith.cmpf(ofFloats, self(), other) : Arith.cmpi(ofIntegers, self(), other));
    }

    private Type common(String name, Value other) {
        Type type = own();
        Types.requireSame("the operands of " + name, List.of(type), List.of(Types.of(requireNonNull(other, "other"))));
        if (!Scalars.isNumber(type)) {
            throw Types.error(name + " takes signless integers or floats, but got " + type);
        }
        return type;
    }

    private Type memref(String name) {
        if (!own().toString().startsWith("memref<")) {
            throw Types.error(name + " takes a memref, but got " + own());
        }
        return own();
    }

    private void requireElement(String name, Value element) {
        Types.requireSame(
                "the memref's elements and the value of " + name,
                List.of(memref(name).elementType()),
                List.of(Types.of(element)));
    }

    private Value[] indices(String name, Value... indices) {
        if (memref(name).shape().length != indices.length) {
            throw Types.error(name + " got " + indices.length + " indices for " + own());
        }
        return Arrays.stream(indices)
                .map(index -> {
                    Type type = Types.find(index).orElse(Type.index);
                    if (!Types.isInteger(type)) {
                        throw Types.error(name + " needs an index into " + own() + ", but got " + type);
                    }
                    return type.equals(Type.index) ? index : index.to(Type.index);
                })
                .toArray(Value[]::new);
    }

    private Value typed(Type type, OpBuilder<Value> op) {
        Value result = block().add(op);
        result.inferred = type;
        return result;
    }

    private Type own() {
        return Types.of(self());
    }

    private Value self() {
        return (Value) this;
    }
}
