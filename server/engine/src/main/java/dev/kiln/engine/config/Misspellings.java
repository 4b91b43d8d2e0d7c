package dev.kiln.engine.config;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Finds variables that were surely meant as settings, and would be ignored. Not every unknown KILN_* is one: the launcher
 * and the command line have their own, and Kubernetes adds some for a Service.
 */
final class Misspellings {
    private static final String PREFIX = "KILN_";

    /** One slip is allowed for so many characters of a name, up to two. */
    private static final int CHARS_PER_SLIP = 7;

    private Misspellings() {}

    /** One line for each. */
    static List<String> among(Set<String> variables, List<String> settings) {
        return variables.stream()
                .filter(name -> name.startsWith(PREFIX) && !settings.contains(name))
                .sorted()
                .flatMap(name -> settings.stream()
                        .filter(known -> distance(name, known) <= Math.min(known.length() / CHARS_PER_SLIP, 2))
                        .min(Comparator.comparingInt(known -> distance(name, known)))
                        .map(known -> name + " is not a setting; did you mean " + known + "?")
                        .stream())
                .toList();
    }

    /** Levenshtein's. */
    private static int distance(String a, String b) {
        int[] row = IntStream.rangeClosed(0, b.length()).toArray();
        for (int i = 0; i < a.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < b.length(); j++) {
                int replaced = diagonal + (a.charAt(i) == b.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replaced, Math.min(row[j], row[j + 1]) + 1);
            }
        }
        return row[b.length()];
    }
}
