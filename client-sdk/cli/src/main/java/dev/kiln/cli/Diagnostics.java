package dev.kiln.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.v1.Diagnostic;
import dev.kiln.v1.Location;
import java.util.List;
import picocli.CommandLine.Help.Ansi;

/** Prints diagnostics to standard error as a compiler does: the place, the message, the line and a caret. */
final class Diagnostics {
    /** What the server calls a program's own text. */
    private static final String TEXT = "<input>";

    private static final int MAX_EXCERPT = 160;

    private final String file;
    private final List<String> lines;

    Diagnostics(String file, String text) {
        this.file = file;
        lines = List.of(text.split("\r?\n", -1));
    }

    /** A failure's message repeats its first diagnostic, if it has one. */
    void printFailure(String message, List<Diagnostic> diagnostics) {
        if (diagnostics.isEmpty() || !message.contains(diagnostics.get(0).getMessage())) {
            System.err.println("kiln: " + label(Diagnostic.Severity.SEVERITY_ERROR) + message);
        }
        print(diagnostics);
    }

    void print(List<Diagnostic> diagnostics) {
        for (Diagnostic diagnostic : diagnostics) {
            System.err.println(place(diagnostic) + ": " + label(diagnostic.getSeverity()) + diagnostic.getMessage());
            Location at = diagnostic.getLocation();
            if (at.getFile().equals(TEXT) && at.getLine() >= 1 && at.getLine() <= lines.size()) {
                printLine(at.getLine(), at.getColumn());
            }
            print(diagnostic.getNotesList());
        }
    }

    private String place(Diagnostic diagnostic) {
        Location at = diagnostic.getLocation();
        if (!diagnostic.hasLocation()) {
            return diagnostic.getOpPath().isEmpty() ? file : file + ": " + diagnostic.getOpPath();
        }
        return (at.getFile().equals(TEXT) ? file : at.getFile()) + ":" + at.getLine()
                + (at.getColumn() == 0 ? "" : ":" + at.getColumn());
    }

    /** MLIR counts columns in bytes. Of a long line, only what is near the column is shown. */
    private void printLine(int number, int column) {
        String line = lines.get(number - 1);
        byte[] bytes = line.getBytes(UTF_8);
        int caret = new String(bytes, 0, Math.min(Math.max(column - 1, 0), bytes.length), UTF_8).length();
        int from = line.length() <= MAX_EXCERPT ? 0 : Math.max(0, caret - MAX_EXCERPT / 2);
        String shown = line.substring(from, Math.min(line.length(), from + MAX_EXCERPT));
        String indent = line.substring(from, Math.min(caret, line.length())).replaceAll("[^\t]", " ");
        System.err.printf("%5d | %s%n      | %s^%n", number, shown.replaceAll("[\\p{Cc}&&[^\t]]", "?"), indent);
    }

    private static String label(Diagnostic.Severity severity) {
        String markup = switch (severity) {
            case SEVERITY_WARNING -> "@|bold,yellow warning:|@ ";
            case SEVERITY_REMARK -> "@|bold remark:|@ ";
            case SEVERITY_NOTE -> "@|bold note:|@ ";
            default -> "@|bold,red error:|@ ";
        };
        return (Terminal.hasColour() ? Ansi.ON : Ansi.OFF).string(markup);
    }
}
