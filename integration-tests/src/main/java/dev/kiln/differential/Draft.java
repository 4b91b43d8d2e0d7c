package dev.kiln.differential;

import com.google.errorprone.annotations.FormatMethod;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The text of a program as it is written, and its random choices.
 *
 * <p>A program is a tree of steps. Each draws from its own seed, and picks among values by their names, so leaving one step
 * out changes few of the others. That is what makes a failure shrink.
 */
final class Draft {
    private static final Pattern EITHER = Pattern.compile("«([^|»]*)\\|([^»]*)»");

    private final long seed;
    private final Set<String> skipped;
    private final List<String> steps = new ArrayList<>();
    private final Map<String, String> declarations = new LinkedHashMap<>();
    private StringBuilder text = new StringBuilder();
    private int depth;
    private Step step;

    private final class Step {
        final String path;
        final SplittableRandom random;
        int names;
        int children;

        Step(String path) {
            this.path = path;
            random = new SplittableRandom(
                    new SplittableRandom(seed).nextLong() + new SplittableRandom(path.hashCode()).nextLong());
        }
    }

    Draft(long seed, Set<String> skipped) {
        this.seed = seed;
        this.skipped = skipped;
        step = new Step("v");
    }

    /** Writes what a program can do without. */
    void step(Runnable writer) {
        Step outer = step;
        String path = outer.path + "_" + outer.children++;
        if (!skipped.contains(path)) {
            steps.add(path);
            step = new Step(path);
            writer.run();
            step = outer;
        }
    }

    List<String> steps() {
        return List.copyOf(steps);
    }

    int below(int bound) {
        return step.random.nextInt(bound);
    }

    boolean oneIn(int chances) {
        return below(chances) == 0;
    }

    @SafeVarargs
    final <T> T of(T... choices) {
        return choices[below(choices.length)];
    }

    <T> Optional<T> pick(Stream<T> candidates, Function<T, String> name) {
        long salt = step.random.nextLong();
        return candidates.min(Comparator.comparingLong(
                each -> new SplittableRandom(salt + name.apply(each).hashCode()).nextLong()));
    }

    /** A name for a value, with no sigil. */
    String word() {
        return step.path + "n" + step.names++;
    }

    /** What {@link #name} will give next. */
    String nextName() {
        return "%" + step.path + "n" + step.names;
    }

    String name() {
        return "%" + word();
    }

    @FormatMethod
    void line(String format, Object... parts) {
        String line = format.formatted(parts);
        depth -= line.startsWith("}") ? 1 : 0;
        text.append("  ".repeat(depth)).append(line).append('\n');
        depth += line.endsWith("{") ? 1 : 0;
    }

    /** Writes an op with one result, and returns that. */
    @FormatMethod
    String let(String format, Object... parts) {
        String name = name();
        line("%s = %s", name, format.formatted(parts));
        return name;
    }

    String index(long number) {
        return let("arith.constant %d : index", number);
    }

    /** Writes a function or a global outside the current function, once for each symbol. */
    String declare(String symbol, Runnable writer) {
        if (!declarations.containsKey(symbol)) {
            StringBuilder outer = text;
            int outerDepth = depth;
            text = new StringBuilder();
            depth = 0;
            writer.run();
            declarations.put(symbol, text.toString());
            text = outer;
            depth = outerDepth;
        }
        return symbol;
    }

    /** Text for Kiln, where the reference gets another of the same meaning because it cannot take this. */
    static String either(String forKiln, String forReference) {
        return "«" + forKiln + "|" + forReference + "»";
    }

    String text(boolean forReference) {
        return EITHER.matcher(String.join("", declarations.values())).replaceAll(forReference ? "$2" : "$1");
    }
}
