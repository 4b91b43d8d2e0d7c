package dev.kiln.compiler.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Refuses an object file for the host's processor that needs a symbol which is not the runtime's. The executor's linker
 * would find any of the C library's, and attributes such as {@code "probe-stack"} make LLVM call one that no op names.
 */
public final class CheckImports {
    private static final String RUNTIME = "kiln_\\w+|_mlir_memref_to_llvm_(alloc|free)|_GLOBAL_OFFSET_TABLE_";

    /** What LLVM makes of copies and loops. */
    private static final String MEMORY = "mem(cpy|move|set|cmp|chr)|bcmp|strlen|wcslen";

    /** Arithmetic on types that the processor lacks, such as __divti3 and __truncsfbf2. */
    private static final String HELPERS = "__(add|sub|mul|mulo|u?div|u?mod|neg|ashl|ashr|lshr|powi|extend|trunc"
            + "|fix|fixuns|float|floatun|eq|ne|lt|le|gt|ge|unord|cmp)([hsdtxb][ifc]){1,2}[234]?";

    private static final String MATH =
            "(a?(sin|cos|tan)h?|sincos|atan2|exp(2|10|m1)?|log(2|10|1p|b)?|pow|sqrt|cbrt|hypot"
                    + "|erfc?|[lt]gamma|ceil|floor|trunc|l{0,2}(round|rint)|roundeven|nearbyint|fabs|copysign|fma|fdim|fmod"
                    + "|remainder|modf|ldexp|frexp|scalbn|ilogb|nextafter|fm(in|ax)(imum(_num)?)?)(f|l|f128)?";

    private static final String ANYWHERE = String.join("|", RUNTIME, MEMORY, HELPERS, MATH);
    private static final Pattern FOR_HOST_CODE = Pattern.compile(ANYWHERE);

    /** A GPU's driver gives kernels a heap too. */
    private static final Pattern FOR_KERNELS = Pattern.compile(ANYWHERE + "|malloc|calloc|free");

    private static final int SYMBOL_TABLE = 2;
    private static final int SECTION_BYTES = 64;
    private static final int SYMBOL_BYTES = 24;

    private CheckImports() {}

    public static byte[] ofHostCode(byte[] object) {
        return check(object, FOR_HOST_CODE, "host code");
    }

    public static byte[] ofCpuKernels(byte[] object) {
        return check(object, FOR_KERNELS, "a kernel on the CPU device");
    }

    private static byte[] check(byte[] object, Pattern allowed, String code) {
        for (String name : undefinedSymbols(object)) {
            if (!allowed.matcher(name).matches()) {
                throw new Failure(
                        Reason.UNSUPPORTED_PROGRAM,
                        "%s uses @%s, which neither the program nor Kiln's runtime defines"
                                .formatted(code, name.replaceFirst("^user\\.", "")));
            }
        }
        return object;
    }

    /** The offsets are those of ELF64's file header, section header and symbol. */
    private static List<String> undefinedSymbols(byte[] object) {
        ByteBuffer elf = ByteBuffer.wrap(object).order(ByteOrder.LITTLE_ENDIAN);
        int sections = Math.toIntExact(elf.getLong(40));
        // Where there are too many for the file header, the first section's size has their number.
        long count = elf.getChar(60) == 0 ? elf.getLong(sections + 32) : elf.getChar(60);
        List<String> names = new ArrayList<>();
        for (int section = sections; section < sections + count * SECTION_BYTES; section += SECTION_BYTES) {
            if (elf.getInt(section + 4) == SYMBOL_TABLE) {
                int strings = Math.toIntExact(elf.getLong(sections + elf.getInt(section + 40) * SECTION_BYTES + 24));
                int first = Math.toIntExact(elf.getLong(section + 24));
                long end = first + elf.getLong(section + 32);
                for (int symbol = first + SYMBOL_BYTES; symbol < end; symbol += SYMBOL_BYTES) {
                    if (elf.getShort(symbol + 6) == 0) {
                        names.add(string(object, strings + elf.getInt(symbol)));
                    }
                }
            }
        }
        return names;
    }

    private static String string(byte[] object, int start) {
        int end = start;
        while (object[end] != 0) {
            end++;
        }
        return new String(object, start, end - start, UTF_8);
    }
}
