package dev.kiln.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Refers to a function, a kernel or a global by its name, and by those of the modules around it. */
public final class Symbol {
    private static final HexFormat ESCAPES = HexFormat.of().withPrefix("\\");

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

    /** The API's plain form splits at "::", so a name with a colon goes in MLIR's syntax, every byte escaped. */
    Attribute toAttribute() {
        if (path.stream().noneMatch(name -> name.contains(":"))) {
            return Attribute.of(toString());
        }
        return Attribute.mlir(path.stream()
                .map(name -> "@\"" + ESCAPES.formatHex(name.getBytes(UTF_8)) + "\"")
                .collect(joining("::")));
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
