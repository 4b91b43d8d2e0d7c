package dev.kiln.compiler.primitives;

import static dev.kiln.compiler.ir.Numbers.all;
import static dev.kiln.compiler.ir.Numbers.less;
import static dev.kiln.compiler.ir.Numbers.modulo;
import static dev.kiln.compiler.ir.Numbers.over;
import static dev.kiln.compiler.ir.Numbers.plus;
import static dev.kiln.compiler.ir.Numbers.times;

import dev.kiln.compiler.ir.Bits;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Numbers;
import dev.kiln.compiler.ops.Arith;
import dev.kiln.compiler.ops.Kiln;
import dev.kiln.mlir.Value;
import java.util.List;

/** Lowers the ops that read and write bitmaps. */
final class Bitmaps {
    private Bitmaps() {}

    static void lower(Kiln.GetBit op) {
        Emitter at = Emitter.before(op.operation());
        Value bits = at.load(op.bitmap(), List.of(over(at, op.position(), Byte.SIZE)));
        Value place = Numbers.cast(at, modulo(at, op.position(), Byte.SIZE), "i8");
        op.operation().replaceWith(List.of(Bits.resize(at, Arith.shrui(at, bits, place), 1)));
    }

    /** An iteration makes a byte. Returns the number of bytes that the rows take. */
    static Value write(Job job, Value bitmap) {
        Emitter host = job.host();
        Value bytes = host.divideUp(job.rows(), host.index(Byte.SIZE));
        job.forEach(host.min(bytes, host.size(bitmap, 0)), (body, number) -> {
            Value first = times(body, number, Byte.SIZE);
            Value last = plus(body, job.rows(), -1);
            Value bits = body.integer("i8", 0);
            for (int place = 0; place < Byte.SIZE; place++) {
                Value row = plus(body, first, place);
                Value bit = all(body, job.row(body.min(row, last)).passes(body), less(body, row, job.rows()));
                bits = Arith.ori(body, bits, Bits.left(body, Bits.resize(body, bit, Byte.SIZE), place));
            }
            body.store(bits, bitmap, List.of(number));
        });
        return bytes;
    }
}
