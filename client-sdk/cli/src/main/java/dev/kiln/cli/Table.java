package dev.kiln.cli;

import java.util.List;
import java.util.stream.IntStream;

/** Prints rows of equal length in columns. */
final class Table {
    private Table() {}

    static void print(String indent, List<List<String>> rows) {
        int[] widths = IntStream.range(0, rows.get(0).size())
                .map(column -> rows.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElseThrow())
                .toArray();
        for (List<String> row : rows) {
            var line = new StringBuilder(indent);
            for (int column = 0; column < widths.length; column++) {
                String cell = row.get(column).strip().replaceAll("\\s+", " ");
                line.append(cell).append(" ".repeat(widths[column] - cell.length() + 2));
            }
            System.out.println(line.toString().stripTrailing());
        }
    }
}
