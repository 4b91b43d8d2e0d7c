package dev.kiln.compiler.ir;

import dev.kiln.internal.Watching;
import dev.kiln.v1.CompileOptions;
import java.util.Optional;

/**
 * What a program is compiled for.
 *
 * @param entry the function that a run calls; empty for a compile, which lowers no host code
 * @param target a chip, or "" for the CPU device
 */
public record Request(CompileOptions options, Optional<String> entry, String target, Watching watching) {
    /** For a program that is only read. */
    public static final Request NONE = toCompile(CompileOptions.getDefaultInstance(), "");

    public static Request toCompile(CompileOptions options, String chip) {
        return new Request(options, Optional.empty(), chip, Watching.NONE);
    }

    public boolean isRun() {
        return entry.isPresent();
    }
}
