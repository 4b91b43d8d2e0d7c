package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.internal.PrintFormat;
import dev.kiln.internal.Reason;
import dev.kiln.internal.plan.RunError;
import dev.kiln.runtime.device.NativeCalls;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;

/** What one run prints. The C library writes the numbers, since Java's formats differ from C's. */
final class Output {
    /** Enough for a width and a precision of three digits each, on the largest double. */
    private static final long MAX_NUMBER_BYTES = 1400;

    private static final MatchResult PLAIN = PrintFormat.conversions("%g").getFirst();
    private static final MethodHandle FORMAT_INTEGER = snprintf(JAVA_LONG);
    private static final MethodHandle FORMAT_FLOAT = snprintf(JAVA_DOUBLE);

    private final StringBuilder text = new StringBuilder();
    private final int maxCharacters;
    private final Witness witness;

    /** Past {@code maxCharacters} a run fails, so that no caller takes a part of the output for the whole. */
    Output(int maxCharacters, Witness witness) {
        this.maxCharacters = maxCharacters;
        this.witness = witness;
    }

    private static MethodHandle snprintf(ValueLayout value) {
        return Linker.nativeLinker()
                .downcallHandle(
                        MemorySegment.ofAddress(NativeCalls.libc("snprintf")),
                        FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, value),
                        Linker.Option.firstVariadicArg(3));
    }

    void append(String more) {
        if (text.length() + more.length() > maxCharacters) {
            throw new RunError(
                    Reason.RESPONSE_TOO_LARGE,
                    "prints more than the " + maxCharacters + " characters of kiln.max-output-size");
        }
        text.append(more);
        witness.printed(more);
    }

    /** Prints by a format that the compiler has checked, with a word for each conversion. */
    void print(String format, Words words) {
        append(PrintFormat.CONVERSION
                .matcher(format)
                .replaceAll(found ->
                        found.group().equals("%%") ? "%" : Matcher.quoteReplacement(convert(found, words.next()))));
    }

    /** A number as C++'s streams and MLIR's runner write it. */
    static String plain(double number) {
        return convert(PLAIN, Double.doubleToRawLongBits(number));
    }

    private static String convert(MatchResult conversion, long word) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(MAX_NUMBER_BYTES);
            MemorySegment format = arena.allocateFrom(conversion.group());
            int _ = PrintFormat.takesFloat(conversion)
                    ? (int) FORMAT_FLOAT.invokeExact(buffer, MAX_NUMBER_BYTES, format, Double.longBitsToDouble(word))
                    : (int) FORMAT_INTEGER.invokeExact(buffer, MAX_NUMBER_BYTES, format, word);
            return buffer.getString(0);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
