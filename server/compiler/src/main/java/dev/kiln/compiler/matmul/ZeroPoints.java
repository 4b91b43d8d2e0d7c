package dev.kiln.compiler.matmul;

import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;
import static dev.kiln.compiler.ir.Threads.WARP;

import dev.kiln.compiler.contraction.Factor;
import dev.kiln.compiler.contraction.Mma;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Mapping;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ir.Threads;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Lets tensor cores multiply the raw bytes of a quantized product. The sum of (a + s)(b + t) over K terms is that of ab, plus t
 * times that of a, s times that of b, and Kst. That is exact in 32 bits, overflow included.
 *
 * @param down this and {@code across} count a warp's patches
 */
record ZeroPoints(Operands operands, int down, int across) {
    /** The totals that a lane carries: of both halves of each left patch, and then of each right one, where they are needed. */
    int count() {
        return rowTotals() + (isShifted(0) ? 2 * across : 0);
    }

    private int rowTotals() {
        return isShifted(1) ? 2 * down : 0;
    }

    private boolean isShifted(int side) {
        return operands.factors().get(side).isShifted();
    }

    void gather(Emitter at, List<List<Value>> rows, List<List<Value>> columns, List<Value> totals) {
        for (int i = 0; i < totals.size(); i++) {
            int side = i < rowTotals() ? 0 : 1;
            List<Value> patch = side == 0 ? rows.get(i / 2) : columns.get((i - rowTotals()) / 2);
            Factor.Kind kind = operands.factors().get(side).kind();
            totals.set(
                    i, addBytes(at, kind, patch.get(i % 2 + 2), addBytes(at, kind, patch.get(i % 2), totals.get(i))));
        }
    }

    private static Value addBytes(Emitter at, Factor.Kind kind, Value word, Value total) {
        Type bytes = at.type("vector<4xi8>");
        Nvvm.DotAccumulateType sign =
                kind == Factor.Kind.S8 ? Nvvm.DotAccumulateType.SIGNED : Nvvm.DotAccumulateType.UNSIGNED;
        Value ones = Llvm.bitcast(at, bytes, at.integer("i32", 0x01010101));
        return Nvvm.dotAccumulate4way(at, sign, sign, Llvm.bitcast(at, bytes, word), ones, total);
    }

    /** The sums of the shifted terms, from those of the raw ones as {@link Mma} leaves them. */
    List<Value> correct(Emitter at, Value lane, List<Value> raw, List<Value> parts) {
        if (parts.isEmpty()) {
            return raw;
        }
        List<Value> totals =
                parts.stream().map(part -> Mma.overRow(at, Arith.ADDI, part)).toList();
        var sums = new ArrayList<>(raw);
        if (isShifted(1)) {
            Value shift = shift(at, 1);
            Value both = isShifted(0)
                    ? at.multiply(
                            shift(at, 0),
                            Numbers.narrow(at, operands.axes().depth().count()))
                    : at.integer("i32", 0);
            List<Value> ofRows = totals.subList(0, rowTotals()).stream()
                    .map(total -> at.multiply(shift, at.add(total, both)))
                    .toList();
            add(at, sums, i -> ofRows.get(i / Mma.SUMS / across * 2 + i / 2 % 2));
        }
        if (isShifted(0)) {
            Value shift = shift(at, 0);
            // A column's terms are with other lanes than its sums.
            Value holder = times(at, modulo(at, lane, 4), 8);
            List<Value> ofColumns = totals.subList(rowTotals(), totals.size()).stream()
                    .flatMap(total -> Stream.of(0, 4).map(next -> ofLane(at, total, plus(at, holder, next))))
                    .map(total -> at.multiply(shift, total))
                    .toList();
            add(at, sums, i -> ofColumns.get(i / 4 % (2 * across) * 2 + i % 2));
        }
        return sums;
    }

    private static void add(Emitter at, List<Value> sums, IntFunction<Value> addend) {
        IntStream.range(0, sums.size()).forEach(i -> sums.set(i, at.add(sums.get(i), addend.apply(i))));
    }

    private static Value ofLane(Emitter at, Value value, Value lane) {
        return Threads.shuffle(at, "idx", value, lane, at.integer("i32", WARP)).getFirst();
    }

    /** It is the term of a byte that is 0. */
    private Value shift(Emitter at, int side) {
        return new Mapping()
                .put(operands.factors().get(side).goal(), at.integer("i8", 0))
                .compute(
                        operands.both().get(side).term().value(),
                        operands.product().loop().op(),
                        at);
    }
}
