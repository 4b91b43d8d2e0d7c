package dev.kiln.compiler.ir;

import dev.kiln.compiler.ops.Llvm;
import dev.kiln.mlir.Operation;
import dev.kiln.mlir.Type;
import dev.kiln.mlir.Value;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * An {@code mma.sync} of 16 x 8 x 32 with 8-bit floats. MLIR 22 has no op for it, so it is a call of LLVM's intrinsic.
 *
 * @param left this and {@code right} are "e4m3" or "e5m2"
 */
public record ByteFloatMma(String left, String right, List<Value> a, List<Value> b, List<Value> sums) {
    private static final String PREFIX = "llvm.nvvm.mma.m16n8k32.row.col.f32.";
    private static final Pattern NAME = Pattern.compile(Pattern.quote(PREFIX) + "(e4m3|e5m2)\\.(e4m3|e5m2)\\.f32");
    private static final String TYPES =
            "[i32, i32, i32, i32, i32, i32, f32, f32, f32, f32][!llvm.struct<(f32, f32, f32, f32)>]";

    public static Optional<ByteFloatMma> of(Operation op) {
        return Llvm.CallIntrinsic.match(op)
                .map(call -> NAME.matcher(call.intrin()))
                .filter(name ->
                        name.matches() && TYPES.equals("" + Emitter.types(op.operands()) + Emitter.types(op.results())))
                .map(name -> new ByteFloatMma(
                        name.group(1),
                        name.group(2),
                        op.operands().subList(0, 4),
                        op.operands().subList(4, 6),
                        op.operands().subList(6, 10)));
    }

    public Value emit(Emitter at, Type result) {
        return Intrinsics.call(
                at,
                PREFIX + left + "." + right + ".f32",
                result,
                Stream.of(a, b, sums).flatMap(List::stream).toList());
    }
}
