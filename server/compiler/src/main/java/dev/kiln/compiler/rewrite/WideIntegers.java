package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Emitter.Compare;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.mlir.Attribute;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Set;

/** Converts between floats and integers of 65 to 128 bits in kernels. LLVM would call a library, and a GPU has none. */
public final class WideIntegers {
    private static final Set<String> TO_FLOAT = Set.of("arith.sitofp", "arith.uitofp", "llvm.sitofp", "llvm.uitofp");
    private static final Set<String> FROM_FLOAT = Set.of("arith.fptosi", "arith.fptoui", "llvm.fptosi", "llvm.fptoui");
    private static final int WIDE = 128;

    private WideIntegers() {}

    public static void run(Unit unit) {
        for (Operation module : unit.deviceModules()) {
            for (Operation op : module.walk()) {
                boolean signed = op.name().contains("si");
                if (TO_FLOAT.contains(op.name()) && isWide(op.operand(0), op.result())) {
                    Type type = op.result().type().element();
                    VectorElements.replaceEach(op, (at, operands) -> toFloat(at, operands.getFirst(), signed, type));
                } else if (FROM_FLOAT.contains(op.name()) && isWide(op.result(), op.operand(0))) {
                    Type type = op.result().type().element();
                    VectorElements.replaceEach(op, (at, operands) -> fromFloat(at, operands.getFirst(), type));
                }
            }
        }
    }

    private static boolean isWide(Value integer, Value floating) {
        int width = integer.type().element().width();
        return width > Long.SIZE && width <= WIDE && floating.type().element().width() <= Double.SIZE;
    }

    /** The leading 64 bits round as the whole would, once their last says whether any are lost. */
    private static Value toFloat(Emitter at, Value number, boolean signed, Type type) {
        Type wide = at.type("i128");
        Type word = at.type("i64");
        Value whole = at.convert(signed ? "arith.extsi" : "arith.extui", number, wide);
        Value zero = at.integer("i128", 0);
        Value negative = signed ? at.compare(Compare.LESS, whole, zero) : at.integer("i1", 0);
        Value size = at.select(negative, at.binary("arith.subi", zero, whole), whole);
        Value high = at.op("arith.trunci", word, at.binary("arith.shrui", size, at.integer("i128", Long.SIZE)));
        Value excess = at.subtract(at.integer("i64", Long.SIZE), at.op("math.ctlz", word, high));
        Value shift = at.op("arith.extui", wide, excess);
        Value leading = at.binary("arith.shrui", size, shift);
        Value lost = at.compare(Compare.NOT_EQUAL, at.binary("arith.shli", leading, shift), size);
        Value sticky = at.binary("arith.ori", at.op("arith.trunci", word, leading), at.op("arith.extui", word, lost));
        Value exponent = at.binary("arith.shli", at.add(excess, at.integer("i64", 1023)), at.integer("i64", 52));
        Value scale = at.convert("arith.truncf", at.op("arith.bitcast", at.type("f64"), exponent), type);
        Value value = at.binary("arith.mulf", at.op("arith.uitofp", type, sticky), scale);
        return at.select(negative, at.op("arith.negf", type, value), value);
    }

    /** Each step is exact. A number that the type cannot hold gives anything, as it may. */
    private static Value fromFloat(Emitter at, Value number, Type type) {
        Type real = at.type("f64");
        Type wide = at.type("i128");
        Type word = at.type("i64");
        Value exact = at.convert("arith.extf", number, real);
        Value size = at.op("math.absf", real, exact);
        Value high = at.op(
                "arith.fptoui", word, at.binary("arith.mulf", size, at.constant(Attribute.floating(real, 0x1p-64))));
        Value taken = at.binary(
                "arith.mulf", at.op("arith.uitofp", real, high), at.constant(Attribute.floating(real, 0x1p64)));
        Value low = at.op("arith.fptoui", word, at.binary("arith.subf", size, taken));
        Value whole = at.binary(
                "arith.ori",
                at.binary("arith.shli", at.op("arith.extui", wide, high), at.integer("i128", Long.SIZE)),
                at.op("arith.extui", wide, low));
        Value negative = at.compare(Compare.LESS, at.op("arith.bitcast", word, exact), at.integer("i64", 0));
        return at.convert(
                "arith.trunci",
                at.select(negative, at.binary("arith.subi", at.integer("i128", 0), whole), whole),
                type);
    }
}
