package dev.kiln.sdk;

import java.io.IOException;
import java.io.LineNumberReader;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Parses one Matrix Market file. It allocates only for the entries that it finds, whatever the file claims. */
final class MatrixMarketReader {
    private static final String BYTE_ORDER_MARK = "\u00EF\u00BB\u00BF";
    private static final Pattern SPACE = Pattern.compile("\\s+");

    /** Fortran writes an exponent with a D. */
    private static final Pattern REAL = Pattern.compile("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eEdD][-+]?\\d+)?");

    private enum Format {
        COORDINATE,
        ARRAY
    }

    private enum Field {
        REAL(1),
        DOUBLE(1),
        INTEGER(1),
        /** SciPy writes it. */
        UNSIGNED_INTEGER(1),
        COMPLEX(2),
        PATTERN(0);

        final int numbers;

        Field(int numbers) {
            this.numbers = numbers;
        }
    }

    /** With the signs that an entry's real and imaginary parts take in its mirror image. */
    private enum Symmetry {
        GENERAL(0, 0),
        SYMMETRIC(1, 1),
        SKEW_SYMMETRIC(-1, -1),
        HERMITIAN(1, -1);

        final int real;
        final int imaginary;

        Symmetry(int real, int imaginary) {
            this.real = real;
            this.imaginary = imaginary;
        }
    }

    private final LineNumberReader lines;
    private final String name;
    private final Format format;
    private final Field field;
    private final Symmetry symmetry;
    private final LongStream.Builder rowIndices = LongStream.builder();
    private final LongStream.Builder columnIndices = LongStream.builder();
    private final LongStream.Builder integers = LongStream.builder();
    private final DoubleStream.Builder reals = DoubleStream.builder();

    /** The line of each entry that was mirrored, for {@link #refuseBothHalves}. */
    private final LongStream.Builder mirroredLines = LongStream.builder();

    MatrixMarketReader(LineNumberReader lines, String name) throws IOException {
        this.lines = lines;
        this.name = name;
        String first = "";
        while (first != null && first.isBlank()) {
            first = lines.readLine();
            first = first == null ? null : first.replace(BYTE_ORDER_MARK, "");
        }
        String[] banner = SPACE.split(first == null ? "" : first.strip(), -1);
        if (banner.length != 5 || !banner[0].matches("(?i)%%?MatrixMarket") || !banner[1].equalsIgnoreCase("matrix")) {
            throw fault("expected a first line such as '%%MatrixMarket matrix coordinate real general'");
        }
        format = keyword(banner[2], Format.values());
        field = keyword(banner[3], Field.values());
        symmetry = keyword(banner[4], Symmetry.values());
        if (format == Format.ARRAY && field == Field.PATTERN) {
            throw fault("an array cannot be a pattern");
        }
        if (field == Field.UNSIGNED_INTEGER && symmetry == Symmetry.SKEW_SYMMETRIC) {
            throw fault("a skew-symmetric matrix has negative values, so it cannot be unsigned");
        }
    }

    MatrixMarket read() throws IOException {
        String[] sizes = format == Format.ARRAY
                ? words(2, "the numbers of rows and columns")
                : words(3, "the numbers of rows, columns and entries");
        long rows = within(sizes[0], 0, Long.MAX_VALUE, "number of rows");
        long columns = within(sizes[1], 0, Long.MAX_VALUE, "number of columns");
        if (symmetry != Symmetry.GENERAL && rows != columns) {
            throw fault("a " + spelling(symmetry) + " matrix must be square, not " + rows + " x " + columns);
        }
        if (format == Format.ARRAY) {
            readArray(rows, columns);
        } else {
            readCoordinates(rows, columns, within(sizes[2], 0, Long.MAX_VALUE, "number of entries"));
        }
        if (nextLine() != null) {
            throw fault("there are more entries than the line of sizes says");
        }
        long[] down = rowIndices.build().toArray();
        long[] across = columnIndices.build().toArray();
        refuseBothHalves(down, across);
        Tensor values = field == Field.INTEGER || field == Field.UNSIGNED_INTEGER
                ? Tensor.of(
                        field == Field.INTEGER ? Type.i64 : Type.mlir("ui64"),
                        integers.build().toArray())
                : Tensor.of(
                        field == Field.COMPLEX ? Type.complex(Type.f64) : Type.f64,
                        reals.build().toArray());
        return new MatrixMarket(rows, columns, Tensor.of(down), Tensor.of(across), values);
    }

    private void readCoordinates(long rows, long columns, long count) throws IOException {
        for (long entry = 1; entry <= count; entry++) {
            String[] words = words(2 + field.numbers, "entry " + entry + " of " + count);
            add(
                    within(words[0], 1, rows, "row") - 1,
                    within(words[1], 1, columns, "column") - 1,
                    Arrays.copyOfRange(words, 2, words.length));
        }
    }

    /** By columns, and where there is a symmetry only from the diagonal down. */
    private void readArray(long rows, long columns) throws IOException {
        for (long column = 0; column < columns && rows > 0; column++) {
            long first = symmetry == Symmetry.GENERAL ? 0 : symmetry == Symmetry.SKEW_SYMMETRIC ? column + 1 : column;
            for (long row = first; row < rows; row++) {
                add(row, column, words(field.numbers, "the value at row " + (row + 1) + ", column " + (column + 1)));
            }
        }
    }

    private void add(long row, long column, String[] value) throws IOException {
        boolean zero = put(row, column, value, 1, 1);
        if (row == column && symmetry == Symmetry.SKEW_SYMMETRIC && !zero) {
            throw fault("a skew-symmetric matrix has only zeros on its diagonal");
        }
        if (row != column && symmetry != Symmetry.GENERAL) {
            put(/* row= */ column, /* column= */ row, value, symmetry.real, symmetry.imaginary);
            mirroredLines.add(lines.getLineNumber());
        }
    }

    /** Returns whether the value is zero. */
    private boolean put(long row, long column, String[] value, int realSign, int imaginarySign) throws IOException {
        rowIndices.add(row);
        columnIndices.add(column);
        if (field == Field.UNSIGNED_INTEGER) {
            long number = unsigned(value[0]);
            integers.add(number);
            return number == 0;
        }
        if (field == Field.INTEGER) {
            long number = within(value[0], realSign < 0 ? -Long.MAX_VALUE : Long.MIN_VALUE, Long.MAX_VALUE, "value");
            integers.add(realSign * number);
            return number == 0;
        }
        double real = field == Field.PATTERN ? 1 : real(value[0]);
        double imaginary = field == Field.COMPLEX ? real(value[1]) : 0;
        reals.add(realSign * real);
        if (field == Field.COMPLEX) {
            reals.add(imaginarySign * imaginary);
        }
        return real == 0 && imaginary == 0;
    }

    /** A file may give either half, but one that gives an entry and its mirror image would have that entry doubled. */
    private void refuseBothHalves(long[] down, long[] across) throws IOException {
        long[] lineOf = mirroredLines.build().toArray();
        int[] given = new int[lineOf.length];
        for (int i = 0, next = 0; next < given.length; i++) {
            if (down[i] != across[i]) {
                // Its mirror image follows it.
                given[next++] = i++;
            }
        }
        Set<List<Long>> above = new HashSet<>();
        Arrays.stream(given).filter(i -> down[i] < across[i]).forEach(i -> above.add(List.of(down[i], across[i])));
        for (int n = 0; n < given.length && !above.isEmpty(); n++) {
            long row = down[given[n]];
            long column = across[given[n]];
            if (above.contains(List.of(column, row))) {
                throw new IOException(
                        "%s:%d: the file has both (%d, %d) and (%d, %d); give only one half, or say 'general'"
                                .formatted(name, lineOf[n], row + 1, column + 1, column + 1, row + 1));
            }
        }
    }

    private String[] words(int count, String what) throws IOException {
        String line = nextLine();
        if (line == null) {
            throw fault("the file ends before " + what);
        }
        String[] words = SPACE.split(line);
        if (words.length != count) {
            throw fault("expected " + count + " number(s) for " + what + ", not " + quote(line));
        }
        return words;
    }

    /** The next line that has more than a comment. */
    private @Nullable String nextLine() throws IOException {
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            int comment = line.indexOf('%');
            String content = (comment < 0 ? line : line.substring(0, comment)).strip();
            if (!content.isEmpty()) {
                return content;
            }
        }
        return null;
    }

    private long within(String word, long least, long most, String what) throws IOException {
        long number;
        try {
            number = Long.parseLong(word);
        } catch (NumberFormatException e) {
            throw fault("the " + what + " " + quote(word) + " is not an integer of at most 64 bits");
        }
        if (number < least || number > most) {
            throw fault("the " + what + " " + number + " is not between " + least + " and " + most);
        }
        return number;
    }

    private long unsigned(String word) throws IOException {
        try {
            return Long.parseUnsignedLong(word);
        } catch (NumberFormatException e) {
            throw fault("the value " + quote(word) + " is not an unsigned integer of at most 64 bits");
        }
    }

    private double real(String word) throws IOException {
        if (REAL.matcher(word).matches()) {
            double number = Double.parseDouble(word.replace('d', 'e').replace('D', 'e'));
            if (Double.isInfinite(number)) {
                throw fault("the value " + quote(word) + " is too large for f64");
            }
            return number;
        }
        return switch (word.toLowerCase(Locale.ROOT)) {
            case "nan", "-nan", "+nan" -> Double.NaN;
            case "inf", "+inf", "infinity", "+infinity" -> Double.POSITIVE_INFINITY;
            case "-inf", "-infinity" -> Double.NEGATIVE_INFINITY;
            default -> throw fault("the value " + quote(word) + " is not a number such as -1.5e3");
        };
    }

    private <E extends Enum<E>> E keyword(String word, E[] choices) throws IOException {
        return Arrays.stream(choices)
                .filter(choice -> spelling(choice).equalsIgnoreCase(word))
                .findFirst()
                .orElseThrow(() -> fault(quote(word) + " is not one of "
                        + Arrays.stream(choices)
                                .map(MatrixMarketReader::spelling)
                                .toList()));
    }

    private static String spelling(Enum<?> keyword) {
        return keyword.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private static String quote(String text) {
        return "'" + text.replaceFirst("(?s)(?<=^.{60}).+", "...").replaceAll("[^\\t -~]", "?") + "'";
    }

    private IOException fault(String problem) {
        return new IOException(name + ":" + Math.max(1, lines.getLineNumber()) + ": " + problem);
    }
}
