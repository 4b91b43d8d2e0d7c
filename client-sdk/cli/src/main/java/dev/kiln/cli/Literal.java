package dev.kiln.cli;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import dev.kiln.internal.Elements;
import dev.kiln.internal.Scalar;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Values that are typed on the command line: {@code 2.5}, {@code 1,2,3}, {@code [[1,2],[3,4]]} or {@code ones:2x3}. */
final class Literal {
    private static final Pattern NUMBER =
            Pattern.compile("[-+]?((\\d+\\.?\\d*|\\.\\d+)(e[-+]?\\d{1,4})?|inf)|nan|true|false");
    private static final Pattern FILLER = Pattern.compile("(zeros|ones|range):(\\d{1,9}(?:x\\d{1,9})*)");
    private static final int MAX_FILLED = Integer.MAX_VALUE / Integer.BYTES;

    private Literal() {}

    /** Takes a word in lower case. */
    static Optional<Input> parse(String word) {
        Matcher filler = FILLER.matcher(word);
        if (filler.matches()) {
            List<Long> shape = Arrays.stream(filler.group(2).split("x", -1))
                    .map(Long::valueOf)
                    .toList();
            if (shape.stream().mapToDouble(Long::doubleValue).reduce(1, (a, b) -> a * b) > MAX_FILLED) {
                throw new Problem("'" + word + "' is too large: a tensor holds less than 2 GiB");
            }
            String kind = filler.group(1);
            return Optional.of(new Input.Filler(kind.equals("ones") ? 1 : 0, kind.equals("range") ? 1 : 0, shape));
        }
        // A shell may take brackets for a pattern, so a flat list needs none.
        String json = word.contains(",") && !word.startsWith("[") ? "[" + word + "]" : word;
        if (!json.startsWith("[") && !NUMBER.matcher(word).matches()) {
            return Optional.empty();
        }
        try {
            List<String> numbers = new ArrayList<>();
            List<Long> shape = flatten(JsonParser.parseString(json), numbers);
            return Optional.of(new Input.Numbers(numbers, shape));
        } catch (JsonParseException e) {
            throw new Problem("'" + word + "' is not a list of numbers whose rows are equally long");
        }
    }

    /** Collects the numbers, and returns their shape. */
    private static List<Long> flatten(JsonElement value, List<String> numbers) {
        if (value instanceof JsonArray rows) {
            List<List<Long>> shapes = rows.asList().stream()
                    .map(row -> flatten(row, numbers))
                    .distinct()
                    .toList();
            if (shapes.size() <= 1) {
                return Stream.concat(
                                Stream.of((long) rows.size()), shapes.stream().flatMap(List::stream))
                        .toList();
            }
        } else if (value.isJsonPrimitive()
                && NUMBER.matcher(value.getAsString()).matches()) {
            numbers.add(value.getAsString().replace("true", "1").replace("false", "0"));
            return List.of();
        }
        throw new JsonParseException("not numbers");
    }

    static Tensor toTensor(List<String> numbers, Type type) {
        if (Elements.isFloating(Scalar.named(type.toString()).orElseThrow())) {
            return Tensor.of(numbers.stream().mapToDouble(Literal::real).toArray())
                    .as(type);
        }
        return Tensor.of(
                type, numbers.stream().map(number -> integer(number, type)).toArray(BigInteger[]::new));
    }

    private static double real(String number) {
        double value = Double.parseDouble(number.replace("inf", "Infinity").replace("nan", "NaN"));
        if (Double.isInfinite(value) && !number.endsWith("inf")) {
            throw new IllegalArgumentException(number + " is too large for any type");
        }
        return value;
    }

    /** Not by way of a double, which would round one above 2^53. */
    private static BigInteger integer(String number, Type type) {
        try {
            BigInteger value = new BigDecimal(number).toBigIntegerExact();
            if (!Elements.fitsExact(Scalar.named(type.toString()).orElseThrow(), value)) {
                throw new ArithmeticException("out of range");
            }
            return value;
        } catch (ArithmeticException | NumberFormatException e) {
            throw new IllegalArgumentException(number + " is not an integer that " + type + " holds", e);
        }
    }
}
