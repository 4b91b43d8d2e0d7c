package dev.kiln.compiler.rewrite;

import dev.kiln.compiler.check.Verify;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.mlir.Pipeline;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs the pipeline of MLIR's passes that a request names, unless one could reach beyond the program. */
public final class CallersPasses {
    /**
     * The passes that read or write files, start programs, or print to the server's log, and those that can run others
     * which the pipeline does not show. A new MLIR may add more: look through {@code mlir-opt --help}.
     */
    private static final Pattern REFUSED = Pattern.compile("(?<![\\w-])("
            + String.join(
                    "|",
                    "gpu-module-to-binary",
                    "gpu-lower-to-\\w+-pipeline",
                    "sparsifier",
                    "snapshot-op-locations",
                    "transform-interpreter",
                    "transform-preload-library",
                    "print-ir",
                    "print-op-stats",
                    "view-op-graph",
                    "opt-reduction-pass",
                    "reduction-tree")
            + ")(?![\\w-])");

    private CallersPasses() {}

    public static void run(Unit unit, String passes) {
        String text = passes.strip();
        try (Pipeline pipeline =
                parse(unit, text.startsWith("builtin.module(") ? text : "builtin.module(" + text + ")")) {
            // As parsed, named pipelines are spelled out, and pipelines within options are still there to see.
            Matcher refused = REFUSED.matcher(pipeline.toString());
            if (refused.find()) {
                throw refuse("the pass '" + refused.group()
                        + "' is not allowed, since it can reach files or other programs");
            }
            pipeline.run(unit.module());
        }
        Verify.run(unit);
    }

    private static Pipeline parse(Unit unit, String text) {
        try {
            return unit.scope().pipeline(text);
        } catch (IllegalArgumentException e) {
            throw refuse(String.valueOf(e.getMessage()));
        }
    }

    private static Failure refuse(String why) {
        return new Failure(Reason.INVALID_REQUEST, "options.pipeline: " + why);
    }
}
