package dev.kiln.compiler.device;

import dev.kiln.internal.Resources;
import java.util.List;

/** The LLVM IR that stands in for a GPU: {@code cpu_kernel.ll}, and the families of functions that differ only in name. */
final class CpuPrelude {
    /** The size of the array in {@code cpu_kernel.ll}. */
    static final int DYNAMIC_SHARED_BYTES = 227 * 1024;

    /** libdevice's functions that libm has under the same name, for f64 and with an "f" for f32. */
    private static final List<String> UNARY = List.of(
            "acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "ceil", "cos", "cosh", "erf", "erfc", "exp",
            "exp2", "expm1", "fabs", "floor", "log", "log10", "log1p", "log2", "rint", "round", "sin", "sinh", "sqrt",
            "tan", "tanh", "trunc");

    private static final List<String> BINARY = List.of("atan2", "copysign", "fmax", "fmin", "fmod", "pow");
    private static final List<String> FAST_UNARY = List.of("cosf", "expf", "log10f", "log2f", "logf", "sinf", "tanf");

    private static final String CALL = """
            define linkonce_odr $T @cpu.__nv_$NAME($PARAMETERS) {
              %r = call $T @$TARGET($PARAMETERS)
              ret $T %r
            }
            """;

    private static final String REGISTER = """
            define linkonce_odr i32 @cpu.nvvm.read.ptx.sreg.$NAME() alwaysinline {
              %r = $VALUE
              ret i32 %r
            }
            """;

    private static final String CLUSTER_REGISTERS = Resources.text(CpuPrelude.class, "cpu_cluster.ll");

    private CpuPrelude() {}

    static String text() {
        var text = new StringBuilder(Resources.text(CpuPrelude.class, "cpu_kernel.ll"))
                .append(Resources.text(CpuPrelude.class, "cpu_warp.ll"))
                .append(Resources.text(CpuPrelude.class, "cpu_hopper.ll"));
        for (String axis : List.of("x", "y", "z")) {
            for (String register : List.of("tid", "ntid", "ctaid", "nctaid")) {
                text.append(register(register + "." + axis, "load i32, ptr @cpu." + register + "." + axis));
            }
            text.append(register("cluster.nctaid." + axis, "load i32, ptr @cpu.cluster." + axis));
            text.append(CLUSTER_REGISTERS.replace("$AXIS", axis));
        }
        String shuffles = Resources.text(CpuPrelude.class, "cpu_shuffle.ll");
        for (String mode : List.of("up", "down", "bfly", "idx")) {
            text.append(shuffles.replace("$MODE", mode).replace("$KIND", "i32").replace("$T", "i32"));
            text.append(shuffles.replace("$MODE", mode).replace("$KIND", "f32").replace("$T", "float"));
        }
        for (String type : List.of("float", "double")) {
            boolean single = type.equals("float");
            String suffix = single ? "f" : "";
            text.append(Resources.text(CpuPrelude.class, "cpu_math.ll")
                    .replace("$SUFFIX", suffix)
                    .replace("$KIND", single ? "f32" : "f64")
                    .replace("$LETTER", single ? "f" : "d")
                    .replace("$FINITE", single ? "finitef" : "isfinited")
                    .replace("$T", type));
            UNARY.forEach(name -> text.append(libm(name + suffix, type, "$T %a")));
            BINARY.forEach(name -> text.append(libm(name + suffix, type, "$T %a, $T %b")));
            text.append(libm("fma" + suffix, type, "$T %a, $T %b, $T %c"));
        }
        FAST_UNARY.forEach(name -> text.append(call("fast_" + name, name, "float", "$T %a")));
        return text.append(call("fast_powf", "powf", "float", "$T %a, $T %b")).toString();
    }

    private static String register(String name, String value) {
        return REGISTER.replace("$NAME", name).replace("$VALUE", value);
    }

    /** Nobody reads errno, and without it LLVM may use an instruction in place of the call. */
    private static String libm(String name, String type, String parameters) {
        return "declare %s @%s(%s) nounwind willreturn memory(none)\n"
                        .formatted(type, name, parameters.replace("$T", type))
                + call(name, name, type, parameters);
    }

    private static String call(String name, String target, String type, String parameters) {
        return CALL.replace("$NAME", name)
                .replace("$TARGET", target)
                .replace("$PARAMETERS", parameters)
                .replace("$T", type);
    }
}
