package dev.kiln.differential;

import java.util.List;

/**
 * Writes scalar code whose results are exact in any order. Integers wrap. A float is a whole number, and one that is kept
 * is "tame": at most 6 in size, so that a product of three still fits bf16.
 */
final class Numbers {
    private final Draft draft;

    Numbers(Draft draft) {
        this.draft = draft;
    }

    static boolean isFloat(String type) {
        return type.contains("f");
    }

    static int width(String type) {
        return type.equals("index") ? Long.SIZE : Integer.parseInt(type.replaceAll("\\D", ""));
    }

    static String suffixed(String op, String type) {
        return "arith." + op + (isFloat(type) ? "f" : "i");
    }

    static String literal(long number, String type) {
        return isFloat(type) ? number + ".0" : type.equals("i1") ? Long.toString(number & 1) : Long.toString(number);
    }

    String constant(long number, String type) {
        return draft.let("arith.constant %s : %s", literal(number, type), type);
    }

    String any(String type) {
        return constant(draft.below(13) - 6, type);
    }

    String binary(String op, String a, String b, String type) {
        return draft.let("%s %s, %s : %s", op, a, b, type);
    }

    /** Floats must be tame, both before and after. */
    String convert(String value, String from, String to) {
        if (from.equals(to)) {
            return value;
        }
        if (isFloat(from) && isFloat(to)) {
            return width(from) == width(to)
                    ? convert(convert(value, from, "f32"), "f32", to)
                    : cast(width(from) < width(to) ? "extf" : "truncf", value, from, to);
        }
        if (isFloat(from)) {
            return convert(cast("fptosi", value, from, "i32"), "i32", to);
        }
        if (isFloat(to)) {
            return cast(
                    "sitofp", binary("arith.remsi", convert(value, from, "i32"), constant(7, "i32"), "i32"), "i32", to);
        }
        if (from.equals("index") || to.equals("index")) {
            return cast("index_cast", value, from, to);
        }
        return cast(width(from) < width(to) ? "extsi" : "trunci", value, from, to);
    }

    private String cast(String op, String value, String from, String to) {
        return draft.let("arith.%s %s : %s to %s", op, value, from, to);
    }

    String tame(String value, String type) {
        if (!isFloat(type)) {
            return value;
        }
        return draft.oneIn(3)
                ? binary(
                        "arith.maximumf",
                        binary("arith.minimumf", value, constant(6, type), type),
                        constant(-6, type),
                        type)
                : convert(convert(value, type, "i32"), "i32", type);
    }

    /** A tame number that differs from place to place. */
    String from(String row, String column, String type) {
        String down = binary("arith.muli", row, draft.index(draft.of(1, 3, 37, 1009)), "index");
        String across = binary("arith.muli", column, draft.index(draft.of(1, 2, 11, -5)), "index");
        String sum = binary(
                "arith.addi", binary("arith.xori", down, across, "index"), draft.index(draft.below(9) - 4), "index");
        return convert(sum, "index", type);
    }

    /** A tame function of all these tame values. */
    String combine(List<String> values, String type) {
        String result = values.getFirst();
        List<String> others = values.size() > 1 ? values.subList(1, values.size()) : List.of(any(type));
        for (int i = 0; i < others.size(); i++) {
            result = step(i > 0 && i % 2 == 0 ? tame(result, type) : result, others.get(i), type);
        }
        return tame(result, type);
    }

    private String step(String a, String b, String type) {
        if (isFloat(type)) {
            return binary(
                    draft.of("arith.addf", "arith.addf", "arith.subf", "arith.mulf", "arith.maximumf"), a, b, type);
        }
        return draft.oneIn(6) && width(type) > 1
                ? divide(draft.oneIn(2) ? a : any(type), b, type)
                : binary(
                        draft.of("arith.addi", "arith.addi", "arith.subi", "arith.muli", "arith.xori", "arith.maxsi"),
                        a,
                        b,
                        type);
    }

    private String divide(String a, String b, String type) {
        String safe = draft.let("arith.cmpi sgt, %s, %s : %s", b, constant(0, type), type);
        String result = draft.let("scf.if %s -> (%s) {", safe, type);
        String op = draft.of("arith.remsi", "arith.remui", "arith.divsi", "arith.floordivsi");
        draft.line("scf.yield %s : %s", binary(op, a, b, type), type);
        draft.line("} else {");
        draft.line("scf.yield %s : %s", b, type);
        draft.line("}");
        return result;
    }

    /** An op that reduces thousands of tame values exactly. */
    String reducer(String type) {
        if (isFloat(type)) {
            return width(type) > Short.SIZE && !draft.oneIn(3)
                    ? "arith.addf"
                    : draft.of("arith.maximumf", "arith.minnumf");
        }
        return draft.of("arith.addi", "arith.addi", "arith.muli", "arith.xori", "arith.minsi", "arith.maxui");
    }

    /** A type in which {@code terms} tame products add up exactly. */
    String sumType(String type, int terms) {
        return switch (type) {
            case "bf16" -> "f32";
            case "f16" -> terms > 48 || draft.oneIn(2) ? "f32" : type;
            case "i8", "i16" -> draft.of(type, "i32");
            default -> type;
        };
    }
}
