package dev.kiln.internal;

import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The part of C's printf formats that programs may use: the conversions of numbers. */
public final class PrintFormat {
    /** A percent sign and what belongs to it. The groups are the flags with width and precision, the length, the letter. */
    public static final Pattern CONVERSION =
            Pattern.compile("%([-+ #0]*\\d{0,3}(?:\\.\\d{0,3})?)(hh?|ll?|[jzt]|)(.?)", Pattern.DOTALL);

    private PrintFormat() {}

    /** The conversions that take a value. */
    public static List<MatchResult> conversions(String format) {
        return CONVERSION
                .matcher(format)
                .results()
                .filter(found -> !found.group().equals("%%"))
                .toList();
    }

    public static boolean takesFloat(MatchResult conversion) {
        return conversion.group(3).matches("[aAeEfFgG]");
    }

    /** Why the format cannot print values of which these are floats, and the rest integers; empty if it can. */
    public static Optional<String> mismatch(String format, List<Boolean> floats) {
        List<MatchResult> conversions = conversions(format);
        for (int i = 0; i < conversions.size(); i++) {
            MatchResult conversion = conversions.get(i);
            if (!takesFloat(conversion) && !conversion.group(3).matches("[cdiouxX]")) {
                return Optional.of(
                        "has '" + conversion.group() + "' in its format, which is no conversion of a number");
            }
            if (i < floats.size() && takesFloat(conversion) != floats.get(i)) {
                return Optional.of(
                        "prints " + (floats.get(i) ? "a float" : "an integer") + " with '" + conversion.group() + "'");
            }
        }
        return conversions.size() == floats.size()
                ? Optional.empty()
                : Optional.of("has " + conversions.size() + " conversion(s) in its format, but " + floats.size()
                        + " value(s)");
    }
}
