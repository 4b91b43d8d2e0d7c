package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.either;
import static dev.kiln.compiler.ir.Numbers.less;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.KilnOps;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Reduction;
import dev.kiln.compiler.ir.Symbols;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Cf;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.compiler.ops.MathOps;
import dev.kiln.compiler.ops.Scf;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Block;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Turns checked arithmetic into plain arithmetic and {@code kiln.fail}, and gives each failure its row. */
final class Checked {
    private final Operation op;
    private final Emitter at;
    private final Type type;
    private final Value zero;
    private final List<Value> row;

    private Checked(Operation op, int operands) {
        this.op = op;
        at = Emitter.before(op);
        type = op.result().type();
        zero = at.constant(Attribute.integer(type, 0));
        row = Lists.from(op.operands(), operands);
    }

    static void expand(Unit unit) {
        for (Operation op : unit.module().walkPrefixed(KilnOps.CHECKED_PREFIX)) {
            op.replaceWith(List.of(
                    op.is(Kiln.CHECKED_CAST)
                            ? new Checked(op, 1).cast(op.operand(0))
                            : new Checked(op, 2).binary(op.operand(0), op.operand(1))));
        }
        for (Kiln.Fail fail : Kiln.Fail.in(unit.module())) {
            Operation op = fail.operation();
            Emitter at = Emitter.before(op);
            if (fail.row().isEmpty()) {
                rowAround(op).ifPresent(row -> {
                    fail(at, fail.message(), List.of(row));
                    op.erase();
                });
            }
        }
    }

    private static Optional<Value> rowAround(Operation op) {
        List<Block> blocks = Stream.iterate(
                        op,
                        inner -> !Symbols.isFunction(inner),
                        inner -> inner.block().owner())
                .map(Operation::block)
                .toList();
        return Stream.concat(
                        blocks.reversed().stream().filter(block -> KilnOps.isLoop(block.owner())),
                        blocks.stream().filter(block -> block.owner().is(Scf.FOR)))
                .map(block -> block.arguments().getFirst())
                .filter(index -> index.type().isIndex())
                .findFirst();
    }

    static void fail(Emitter at, String message, List<Value> row) {
        at.create(at.state(Kiln.FAIL).operands(row).attribute(Kiln.Fail.MESSAGE, at.string(message)));
    }

    /** A client's launch has no runtime to tell. */
    static void toAssertions(Unit unit) {
        for (Kiln.Fail fail : Kiln.Fail.in(unit.module())) {
            Emitter at = Emitter.before(fail.operation());
            Cf.assertOp(at, fail.message(), Numbers.truth(at, false));
            fail.operation().erase();
        }
    }

    private Value binary(Value a, Value b) {
        return switch (op.name()) {
            case Kiln.CHECKED_ADD -> {
                Value sum = Arith.addi(at, a, b);
                yield unlessOverflow(less(at, Arith.andi(at, at.xor(sum, a), at.xor(sum, b)), 0), sum);
            }
            case Kiln.CHECKED_SUB -> {
                Value difference = Arith.subi(at, a, b);
                yield unlessOverflow(less(at, Arith.andi(at, at.xor(a, b), at.xor(a, difference)), 0), difference);
            }
            case Kiln.CHECKED_MUL -> {
                Type twice = at.type("i" + 2 * type.width());
                yield narrow(Arith.muli(at, Arith.extsi(at, twice, a), Arith.extsi(at, twice, b)));
            }
            default -> divide(a, b);
        };
    }

    private Value divide(Value a, Value b) {
        Value byZero = Numbers.is(at, b, 0);
        at.when(byZero, then -> fail(then, "divides by zero", row));
        Value overflows = all(
                at,
                Numbers.is(at, b, -1),
                at.compare(Emitter.Compare.EQUAL, a, at.constant(Reduction.MAXS.identity(type))));
        Value divisor = at.select(either(at, byZero, overflows), Numbers.like(at, b, 1), b);
        return op.is(Kiln.CHECKED_REM)
                ? Arith.remsi(at, a, divisor)
                : unlessOverflow(overflows, at.select(byZero, zero, Arith.divsi(at, a, divisor)));
    }

    private Value cast(Value source) {
        if (!source.type().isFloat()) {
            return source.type().width() > type.width() ? narrow(source) : at.convert(Arith.EXTSI, source, type);
        }
        Type real = at.type("f64");
        Value whole = MathOps.trunc(at, at.convert(Arith.EXTF, source, real));
        double bound = Math.scalb(1.0, type.width() - 1);
        Value fits = all(
                at,
                Arith.cmpf(at, Arith.CmpFPredicate.OGE, whole, at.constant(Attribute.floating(real, -bound))),
                Arith.cmpf(at, Arith.CmpFPredicate.OLT, whole, at.constant(Attribute.floating(real, bound))));
        return unlessOverflow(Bits.not(at, fits), Arith.fptosi(at, type, whole));
    }

    private Value narrow(Value wide) {
        Value narrow = Arith.trunci(at, type, wide);
        return unlessOverflow(
                at.compare(Emitter.Compare.NOT_EQUAL, Arith.extsi(at, wide.type(), narrow), wide), narrow);
    }

    private Value unlessOverflow(Value overflows, Value result) {
        at.when(overflows, then -> fail(then, "overflows " + type, row));
        return at.select(overflows, zero, result);
    }
}
