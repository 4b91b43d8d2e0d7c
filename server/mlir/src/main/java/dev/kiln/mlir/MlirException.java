package dev.kiln.mlir;

import java.util.List;

/** MLIR refused something. */
public final class MlirException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient List<Diagnostic> diagnostics;

    MlirException(String fallback, List<Diagnostic> diagnostics) {
        super(diagnostics.isEmpty() ? fallback : diagnostics.getFirst().message());
        this.diagnostics = diagnostics;
    }

    /** The errors that MLIR gave, if any. */
    public List<Diagnostic> diagnostics() {
        return diagnostics;
    }
}
