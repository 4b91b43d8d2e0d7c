package dev.kiln.mlir;

import java.util.List;

/** Something that MLIR said of a place. */
public record Diagnostic(Severity severity, String message, Location.Place place, List<Diagnostic> notes) {
    /** How much it matters. */
    public enum Severity {
        ERROR,
        WARNING,
        NOTE,
        REMARK
    }
}
