package dev.kiln.compiler.contraction;

import dev.kiln.compiler.ir.ByteFloatMma;
import dev.kiln.compiler.ir.Emitter;
import dev.kiln.compiler.ir.Threads;
import dev.kiln.compiler.ops.Llvm;
import dev.kiln.compiler.ops.Nvvm;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.Collections;
import java.util.List;

/** Emits {@code mma.sync} for these kinds of factors on a chip. */
public record Mma(Factor.Kind left, Factor.Kind right, int generation) {
    /** A lane's sums of the product of two patches. */
    public static final int SUMS = 8;

    /** Older chips take half a patch's depth at a time, and of integers half its rows too. */
    private static final int FIRST_WITH_WHOLE_PATCHES = 80;

    /** Adds the product of two {@link Patches} to {@code sums}: two in the upper row and two in the lower, for each half across. */
    public void multiply(Emitter at, List<Value> a, List<Value> b, List<Value> sums) {
        for (int half = 0; half < 2; half++) {
            List<Value> own = sums.subList(4 * half, 4 * half + 4);
            if (generation >= FIRST_WITH_WHOLE_PATCHES) {
                add(at, a, List.of(b.get(half), b.get(half + 2)), own);
                continue;
            }
            for (int deep = 0; deep < 4; deep += 2) {
                List<Value> column = List.of(b.get(half + deep));
                if (left.isInteger()) {
                    add(at, a.subList(deep, deep + 1), column, own.subList(0, 2));
                    add(at, a.subList(deep + 1, deep + 2), column, own.subList(2, 4));
                } else {
                    add(at, a.subList(deep, deep + 2), column, own);
                }
            }
        }
    }

    /** Combines the parts of the four lanes that share a row, by a binary op. */
    public static Value overRow(Emitter at, String op, Value part) {
        Value total = part;
        for (int distance = 1; distance < 4; distance *= 2) {
            Value other = Threads.shuffle(
                            at, "xor", total, at.integer("i32", distance), at.integer("i32", Threads.WARP))
                    .getFirst();
            total = at.binary(op, total, other);
        }
        return total;
    }

    private void add(Emitter at, List<Value> a, List<Value> b, List<Value> sums) {
        Type sum = sums.getFirst().type();
        Type result = Structs.type(sum, sums.size());
        Value more = left.isByteFloat()
                ? new ByteFloatMma(left.toString(), right.toString(), a, b, sums).emit(at, result)
                : sync(at, result, a, b, sums);
        Collections.copy(sums, Structs.fields(at, more, sum, sums.size()));
    }

    private Value sync(Emitter at, Type result, List<Value> a, List<Value> b, List<Value> sums) {
        String shape = "#nvvm.shape<m = %d, n = 8, k = %d>"
                .formatted(4 * sums.size(), b.size() * SharedTile.CHUNK / left.bytes());
        Nvvm.MmaSync mma = Nvvm.MmaSync.create(
                        at,
                        result,
                        at.scope().attribute(shape),
                        Nvvm.MMALayout.ROW,
                        Nvvm.MMALayout.COL,
                        typed(at, a),
                        typed(at, b),
                        sums)
                .setMultiplicandAPtxType(Nvvm.MMATypes.valueOf(left.name()))
                .setMultiplicandBPtxType(Nvvm.MMATypes.valueOf(right.name()));
        if (left.isInteger()) {
            mma.setIntOverflowBehavior(Nvvm.MMAIntOverflow.WRAPPED);
        }
        return mma.operation().result();
    }

    private List<Value> typed(Emitter at, List<Value> words) {
        return words.stream()
                .map(word -> left == Factor.Kind.F16 ? Llvm.bitcast(at, at.type("vector<2xf16>"), word) : word)
                .toList();
    }
}
