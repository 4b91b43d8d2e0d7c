package dev.kiln.sdk;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Refers to a function, a kernel or a global by its name, and by those of the modules around it. */
public final class Symbol {
    private static final Pattern PART = Pattern.compile("@(?:\"((?:[^\"\\\\]|\\\\.)*+)\"|([\\w$.]+))");
    private static final Pattern ESCAPE = Pattern.compile("\\\\(\\p{XDigit}{2}|.)");

    private final List<String> path;

    private Symbol(List<String> path) {
        this.path = path;
    }

    /** {@code of("kernels", "saxpy")} is {@code @kernels::@saxpy}. */
    public static Symbol of(String... path) {
        List<String> names = List.of(path);
        if (names.isEmpty() || names.contains("")) {
            throw new IllegalArgumentException("a symbol needs a name for each part, but has " + names);
        }
        return new Symbol(names);
    }

    /** The names, outermost first. */
    public List<String> path() {
        return path;
    }

    /** The API's plain form splits at "::" and drops a leading "@", so names with those go in MLIR's syntax. */
    Attribute toAttribute() {
        return path.stream().anyMatch(name -> name.contains(":") || name.startsWith("@"))
                ? Attribute.of(this)
                : Attribute.of(toString());
    }

    String syntax() {
        return path.stream().map(name -> "@" + Attribute.quote(name)).collect(joining("::"));
    }

    static Symbol from(Attribute attribute) {
        Stream<String> names = attribute
                .mlirSyntax()
                .map(syntax -> PART.matcher(syntax)
                        .results()
                        .map(part -> part.group(1) == null ? part.group(2) : unescape(part.group(1))))
                .orElseGet(
                        () -> Stream.of(attribute.asString().split("::", -1)).map(name -> name.replaceFirst("^@", "")));
        return of(names.toArray(String[]::new));
    }

    /** An escape stands for one byte of UTF-8, so the text passes through a charset with one character for each byte. */
    private static String unescape(String literal) {
        String bytes = ESCAPE.matcher(new String(literal.getBytes(UTF_8), ISO_8859_1))
                .replaceAll(escape -> {
                    String code = escape.group(1);
                    return Matcher.quoteReplacement(
                            code.length() == 2
                                    ? Character.toString(HexFormat.fromHexDigits(code))
                                    : escape.group().translateEscapes());
                });
        return new String(bytes.getBytes(ISO_8859_1), UTF_8);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Symbol symbol && path.equals(symbol.path);
    }

    @Override
    public int hashCode() {
        return path.hashCode();
    }

    @Override
    public String toString() {
        return String.join("::", path);
    }
}
