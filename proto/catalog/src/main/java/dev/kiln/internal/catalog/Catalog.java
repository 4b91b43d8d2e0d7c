package dev.kiln.internal.catalog;

import static java.util.stream.Collectors.toUnmodifiableMap;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.kiln.internal.Resources;
import dev.kiln.internal.v1.AttributeForm;
import dev.kiln.internal.v1.DialectSpec;
import dev.kiln.internal.v1.EnumSpec;
import dev.kiln.internal.v1.OpSpec;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Looks up op definitions. A dialect is loaded when it is first asked for. Safe for any thread. */
public final class Catalog {
    private record Loaded(DialectSpec spec, Map<String, OpSpec> ops, Map<String, EnumSpec> enums) {}

    private static final List<String> DIALECTS =
            Resources.text(Catalog.class, "dialects.txt").lines().toList();
    private static final Map<String, Loaded> LOADED = new ConcurrentHashMap<>();

    private Catalog() {}

    /** The dialects' names, sorted. */
    public static List<String> dialects() {
        return DIALECTS;
    }

    /** One of {@link #dialects()}; any other name is an {@link IllegalArgumentException}. */
    public static DialectSpec dialect(String name) {
        return load(name).spec();
    }

    /** The op with this full name, such as "gpu.thread_id". */
    public static Optional<OpSpec> op(String name) {
        String dialect = dialectOf(name);
        return DIALECTS.contains(dialect)
                ? Optional.ofNullable(load(dialect).ops().get(name))
                : Optional.empty();
    }

    /** The full names of a dialect's ops, sorted; none if the catalog lacks the dialect. */
    public static List<String> opNames(String dialect) {
        return DIALECTS.contains(dialect)
                ? dialect(dialect).getOpsList().stream().map(OpSpec::getName).toList()
                : List.of();
    }

    /** The enum of a {@code KIND_ENUM} form that belongs to one of this op's attributes. */
    public static EnumSpec enumOf(OpSpec op, AttributeForm form) {
        EnumSpec found = load(dialectOf(op.getName())).enums().get(form.getEnumName());
        if (found == null) {
            throw new IllegalArgumentException(op.getName() + " uses no enum '" + form.getEnumName() + "'");
        }
        return found;
    }

    /** The part of an op's name before its first dot. */
    public static String dialectOf(String opName) {
        int dot = opName.indexOf('.');
        return dot < 0 ? opName : opName.substring(0, dot);
    }

    private static Loaded load(String dialect) {
        return LOADED.computeIfAbsent(dialect, Catalog::parse);
    }

    private static Loaded parse(String dialect) {
        if (!DIALECTS.contains(dialect)) {
            throw new IllegalArgumentException("the catalog has no dialect '" + dialect + "'");
        }
        try {
            DialectSpec spec = DialectSpec.parseFrom(Resources.bytes(Catalog.class, dialect + ".binpb"));
            return new Loaded(
                    spec,
                    spec.getOpsList().stream().collect(toUnmodifiableMap(OpSpec::getName, op -> op)),
                    spec.getEnumsList().stream().collect(toUnmodifiableMap(EnumSpec::getName, each -> each)));
        } catch (InvalidProtocolBufferException e) {
            throw new UncheckedIOException(e);
        }
    }
}
