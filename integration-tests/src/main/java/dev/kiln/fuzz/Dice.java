package dev.kiln.fuzz;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** One case's random choices, which lean to the values that code gets wrong. */
final class Dice {
    private static final List<Long> NUMBERS = List.of(
            0L,
            1L,
            -1L,
            2L,
            3L,
            5L,
            31L,
            33L,
            255L,
            1025L,
            65_536L,
            1L << 31,
            (1L << 31) - 1,
            -(1L << 31),
            1L << 32,
            1L << 62,
            Long.MAX_VALUE,
            Long.MIN_VALUE);
    private static final List<Double> FLOATS = List.of(
            0.0, -0.0, 0.5, -1.0, 1e39, 1e-320, 65_520.0, Double.NaN, Double.POSITIVE_INFINITY, Double.MAX_VALUE);
    private static final List<String> ELEMENTS = List.of(
            "i1",
            "i8",
            "i16",
            "i32",
            "i64",
            "index",
            "f16",
            "bf16",
            "f32",
            "f64",
            "ui8",
            "si32",
            "i0",
            "i7",
            "i128",
            "f80",
            "f128",
            "tf32",
            "f8E5M2",
            "f4E2M1FN",
            "complex<f32>",
            "vector<2xf32>",
            "!llvm.ptr",
            "none");
    private static final List<String> ODD_TEXTS = List.of(
            "",
            " ",
            "\0",
            "\n",
            "\uFEFF",
            "é漢😀",
            "\"",
            "\\",
            "%s%n",
            "@",
            "?",
            "*",
            "<",
            "[[[[[[[[",
            "-",
            "0x",
            "1e999",
            "x".repeat(5000));
    private static final Pattern ELEMENT = Pattern.compile("(?<![a-wyz_%@])(b?f\\d+|i\\d+|index)\\b(?!\\.)");
    private static final Pattern SIZE = Pattern.compile("(?<![\\w%])\\d+|\\?");
    private static final Pattern TOKEN = Pattern.compile("[%@^#!]?[\\w.]+|\\S");

    private final SplittableRandom random;

    /** The same seed and number give the same choices, whatever cases came before. */
    Dice(long seed, int number) {
        random = new SplittableRandom(new SplittableRandom(seed).nextLong() + number);
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    boolean oneIn(int chances) {
        return below(chances) == 0;
    }

    <T> T of(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    long number() {
        return of(NUMBERS);
    }

    double floating() {
        return of(FLOATS);
    }

    String elementType() {
        return of(ELEMENTS);
    }

    String oddText() {
        return of(ODD_TEXTS);
    }

    /** MLIR or JSON with one small change. */
    String change(String text) {
        return switch (below(8)) {
            case 0, 1 -> replace(text, ELEMENT, elementType());
            case 2, 3 -> replace(text, SIZE, oneIn(6) ? "?" : String.valueOf(number()));
            case 4, 5 -> replace(text, TOKEN, token(text));
            case 6 -> replace(text, TOKEN, oddText());
            default -> text.substring(0, below(text.length() + 1));
        };
    }

    /** With one element type in place of another throughout, which often leaves a program valid. */
    String retype(String text) {
        List<MatchResult> types = ELEMENT.matcher(text).results().toList();
        String from = types.isEmpty() ? "" : of(types).group();
        String to = elementType();
        return ELEMENT.matcher(text).replaceAll(type -> type.group().equals(from) ? to : type.group());
    }

    byte[] change(byte[] bytes) {
        if (bytes.length == 0 || oneIn(4)) {
            return Arrays.copyOf(bytes, below(bytes.length + 9));
        }
        byte[] changed = bytes.clone();
        changed[below(bytes.length)] = (byte) below(256);
        return changed;
    }

    private String token(String text) {
        List<MatchResult> tokens = TOKEN.matcher(text).results().toList();
        return tokens.isEmpty() ? oddText() : of(tokens).group();
    }

    private String replace(String text, Pattern part, String replacement) {
        List<MatchResult> found = part.matcher(text).results().toList();
        if (found.isEmpty()) {
            return replacement;
        }
        MatchResult chosen = of(found);
        return text.substring(0, chosen.start()) + replacement + text.substring(chosen.end());
    }
}
