package dev.kiln.internal.sdkgen;

import com.palantir.javapoet.ClassName;
import dev.kiln.internal.v1.EnumSpec;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.lang.model.SourceVersion;

/** How MLIR's names become Java's. Users' code depends on every rule here. */
final class Names {
    static final ClassName ATTRIBUTE = sdk("Attribute");
    static final ClassName BLOCK = sdk("Block");
    static final ClassName TYPE = sdk("Type");
    static final ClassName VALUE = sdk("Value");

    /** Not keywords, but Java refuses them as the name of a static or a statically imported method. */
    private static final Set<String> RESERVED = Set.of("wait", "notify", "clone", "finalize", "yield");

    /** The methods of {@code Op} and {@code Object} that take no arguments. */
    private static final Pattern TAKEN_BY_OP = Pattern.compile(
            "op(Name|Location|Block|Results|Operands|Attributes|Successors|Regions)|copy|builder|whenAdded|toString|hashCode");

    private Names() {}

    static ClassName sdk(String simpleName) {
        return ClassName.get("dev.kiln.sdk", simpleName);
    }

    /** {@code Gpu}; but {@code MathOps}, so that importing it does not hide {@code java.lang.Math}. */
    static ClassName dialectClass(String dialect) {
        return inDialect(dialect, dialect.equals("math") ? "MathOps" : upperCamel(dialect));
    }

    /** {@code ThreadIdOp} for "thread_id". */
    static ClassName opClass(String dialect, String mnemonic) {
        return inDialect(dialect, upperCamel(mnemonic) + "Op");
    }

    /** {@code GpuDialectOp}, which all the dialect's ops implement. */
    static ClassName sealedType(String dialect) {
        return inDialect(dialect, upperCamel(dialect) + "DialectOp");
    }

    /** The class that the SDK's {@code OpClasses} looks for. */
    static ClassName blanks(String dialect) {
        return inDialect(dialect, "Blanks");
    }

    static ClassName enumClass(EnumSpec spec) {
        return inDialect(spec.getDialect(), spec.getName());
    }

    /** {@code threadId} for "thread_id", and {@code forOp} for "for". */
    static String factory(String mnemonic) {
        return unreserved(lowerCamel(mnemonic), "Op");
    }

    /** {@code upperBound} for "upper_bound". */
    static String field(String name) {
        return unreserved(lowerCamel(name), "Value");
    }

    /** The same on a view, but {@code copyValue} for "copy", since every op has a {@code copy()}. */
    static String getter(String name) {
        return TAKEN_BY_OP.matcher(field(name)).matches() ? field(name) + "Value" : field(name);
    }

    /** {@code NON_TRANSPOSE} for "NON_TRANSPOSE", {@code NON_LEAF} for "non-leaf". */
    static String constant(String caseName) {
        String name = caseName.replaceAll("([a-z])([A-Z])", "$1_$2")
                .replaceAll("\\W", "_")
                .replaceAll("^_+", "")
                .toUpperCase(Locale.ROOT);
        return name.isEmpty() ? "DEFAULT" : SourceVersion.isName(name) ? name : "_" + name;
    }

    /** A first word that starts with a digit goes last: {@code Sdot2d} for "2d.sdot". */
    static String upperCamel(String name) {
        return Arrays.stream(name.replaceFirst("^(\\d[^._]*)[._](.*)", "$2.$1").split("[._]"))
                .filter(word -> !word.isEmpty())
                .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
                .collect(Collectors.joining());
    }

    private static String lowerCamel(String name) {
        String upper = upperCamel(name);
        return Character.toLowerCase(upper.charAt(0)) + upper.substring(1);
    }

    private static String unreserved(String name, String suffix) {
        return SourceVersion.isKeyword(name) || RESERVED.contains(name) ? name + suffix : name;
    }

    private static ClassName inDialect(String dialect, String simpleName) {
        return ClassName.get("dev.kiln.sdk.dialect." + dialect, simpleName);
    }
}
