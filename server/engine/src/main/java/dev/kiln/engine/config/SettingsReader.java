package dev.kiln.engine.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads and checks the settings named {@code kiln.*}. A bad one reads as its default and leaves a problem, so that one start names them all. */
public final class SettingsReader {
    public static final String PREFIX = "kiln.";

    private static final Pattern SIZE = Pattern.compile("(\\d+)([BKMGT]?)");
    private static final Pattern TIME = Pattern.compile("([-+]?\\d+)(MS)?");
    private static final Duration LONGEST_TIME = Duration.ofDays(365);

    private final Function<String, Optional<String>> source;
    private final Set<String> names = new TreeSet<>();
    private final List<String> problems = new ArrayList<>();

    /** {@code source} takes a name such as {@code kiln.cache-size}. An empty value counts as none. */
    public SettingsReader(Function<String, Optional<String>> source) {
        this.source = source;
    }

    /** The environment variable for a setting. */
    public static String variable(String setting) {
        return setting.toUpperCase(Locale.ROOT).replace('.', '_').replace('-', '_');
    }

    /** One line for each bad setting that has been read, and for each of these names that is no setting's. */
    public List<String> problems(Collection<String> given) {
        List<String> all = new ArrayList<>(problems);
        given.stream()
                .filter(name -> !names.contains(name))
                .sorted()
                .forEach(name -> all.add(name + " is not a setting"));
        return all;
    }

    /** One line for each of these environment variables that was surely meant as a setting that has been read. */
    public List<String> misspellings(Set<String> variables) {
        return Misspellings.among(
                variables, names.stream().map(SettingsReader::variable).toList());
    }

    public void refuse(String name, String predicate) {
        problems.add(PREFIX + name + " " + predicate);
    }

    public Optional<String> text(String name) {
        names.add(PREFIX + name);
        return source.apply(PREFIX + name).filter(value -> !value.isEmpty());
    }

    public List<String> list(String name) {
        return text(name).stream()
                .flatMap(value -> Stream.of(value.split(",")))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    public Optional<Path> path(String name) {
        return text(name).map(Path::of);
    }

    /** A file that must exist, if it is given. */
    public Optional<Path> file(String name) {
        Optional<Path> file = path(name);
        file.filter(path -> !Files.isRegularFile(path))
                .ifPresent(path -> refuse(name, "is '" + path + "', which is not a file"));
        return file;
    }

    public Path requiredFile(String name) {
        return file(name).orElseGet(() -> {
            refuse(name, "is not set");
            return Path.of(name);
        });
    }

    public boolean flag(String name, boolean usual) {
        return parse(name, "true or false", word -> switch (word) {
                    case "TRUE", "YES", "ON", "1" -> true;
                    case "FALSE", "NO", "OFF", "0" -> false;
                    default -> throw new IllegalArgumentException();
                })
                .orElse(usual);
    }

    public <T extends Enum<T>> T choice(String name, T usual) {
        Class<T> type = usual.getDeclaringClass();
        String all = Arrays.toString(type.getEnumConstants()).toLowerCase(Locale.ROOT);
        return parse(name, "one of " + all, word -> Enum.valueOf(type, word)).orElse(usual);
    }

    public int count(String name, int usual, int least) {
        return count(name, usual, least, Integer.MAX_VALUE);
    }

    public int count(String name, int usual, int least, int most) {
        return parse(name, "a whole number", Integer::valueOf)
                .filter(value -> within(name, value, least, most, most == Integer.MAX_VALUE ? "" : "" + most))
                .orElse(usual);
    }

    public long number(String name, long usual, long least) {
        return parse(name, "a whole number", Long::valueOf)
                .filter(value -> within(name, value, least, Long.MAX_VALUE, ""))
                .orElse(usual);
    }

    /** In bytes. */
    public long size(String name, long usual, long least) {
        return size(name)
                .filter(value -> within(name, value, least, Long.MAX_VALUE, ""))
                .orElse(usual);
    }

    /** A protobuf message must stay under 2 GiB, and base64 adds a third. */
    public int messageSize(String name, int usual) {
        return size(name)
                .filter(value -> within(name, value, 1, 1 << 30, "1G"))
                .map(Long::intValue)
                .orElse(usual);
    }

    private Optional<Long> size(String name) {
        return parse(name, "a size such as 256M", word -> {
            Matcher parts = SIZE.matcher(word);
            if (!parts.matches()) {
                throw new IllegalArgumentException();
            }
            return Math.multiplyExact(Long.parseLong(parts.group(1)), 1L << (10 * "BKMGT".indexOf(parts.group(2))));
        });
    }

    /** More than nothing. */
    public Optional<Duration> time(String name) {
        return anyTime(name).filter(time -> isSensible(name, time));
    }

    public Duration timeOrZero(String name, Duration usual) {
        return anyTime(name)
                .filter(time -> time.isZero() || isSensible(name, time))
                .orElse(usual);
    }

    /** Seconds, a number with a unit, or ISO 8601's form. */
    public Optional<Duration> anyTime(String name) {
        return parse(name, "a time such as 30s", word -> {
            Matcher whole = TIME.matcher(word);
            if (whole.matches()) {
                return Duration.of(
                        Long.parseLong(whole.group(1)),
                        whole.group(2) == null ? ChronoUnit.SECONDS : ChronoUnit.MILLIS);
            }
            return Duration.parse(word.contains("P") ? word : (word.endsWith("D") ? "P" : "PT") + word);
        });
    }

    private boolean isSensible(String name, Duration time) {
        boolean sensible = time.isPositive() && time.compareTo(LONGEST_TIME) <= 0;
        if (!sensible) {
            refuse(name, "must be more than 0 and at most 365d, but is " + time);
        }
        return sensible;
    }

    private boolean within(String name, long value, long least, long most, String mostAsText) {
        boolean inside = value >= least && value <= most;
        if (!inside) {
            refuse(
                    name,
                    "must be " + (mostAsText.isEmpty() ? "at least " + least : "from " + least + " to " + mostAsText)
                            + ", but is " + value);
        }
        return inside;
    }

    /** {@code convert} gets the value in upper case. */
    private <T> Optional<T> parse(String name, String kind, Function<String, T> convert) {
        return text(name).flatMap(value -> {
            try {
                return Optional.of(convert.apply(value.strip().toUpperCase(Locale.ROOT)));
            } catch (IllegalArgumentException | ArithmeticException | DateTimeException _) {
                refuse(name, "must be " + kind + ", but is '" + value + "'");
                return Optional.empty();
            }
        });
    }
}
