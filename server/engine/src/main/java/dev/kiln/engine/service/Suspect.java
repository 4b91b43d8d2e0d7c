package dev.kiln.engine.service;

import com.google.protobuf.Message;
import dev.kiln.internal.Watching;
import dev.kiln.v1.Argument;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.Program;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.Target;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Work that might crash a child.
 *
 * @param key the same for the same work of one caller's on the same program
 * @param runs whether it runs the program
 * @param route where {@code replay} is to be sent
 * @param replay makes a request that does the work again, from the program
 * @param arguments a run's, unless it is in a workspace
 */
public record Suspect(
        Source source,
        String key,
        boolean runs,
        String route,
        Function<Program, Message> replay,
        @Nullable List<Argument> arguments) {

    /** A compile, or a check or conversion; {@code work} tells it from others on the same program. */
    static Suspect ofCompiler(Source source, String work, String route, Function<Program, Message> replay) {
        return new Suspect(source, source.digest() + " " + work, false, route, replay, null);
    }

    static Suspect ofCompile(Source source, String chip) {
        return ofCompiler(
                source,
                "compile " + chip,
                "/v1/compile",
                program -> CompileRequest.newBuilder()
                        .setProgram(program)
                        .setTarget(Target.newBuilder().setChip(chip))
                        .setOptions(source.options())
                        .build());
    }

    /** The compiling of a function for a run. A replay has no arguments, and so stops once it has compiled. */
    static Suspect ofLink(Source source, String entry, String chip, Watching watching) {
        return ofCompiler(
                source,
                "link " + chip + watching.label() + " " + entry,
                "/v1/run",
                replayRun(source, entry, chip, watching, List.of()));
    }

    public static Suspect ofRun(
            Source source, String entry, String chip, Watching watching, @Nullable List<Argument> arguments) {
        return new Suspect(
                source,
                source.digest() + " run " + chip + watching.label() + " " + entry,
                true,
                "/v1/run",
                replayRun(source, entry, chip, watching, Objects.requireNonNullElse(arguments, List.of())),
                arguments);
    }

    private static Function<Program, Message> replayRun(
            Source source, String entry, String chip, Watching watching, List<Argument> arguments) {
        return program -> RunRequest.newBuilder()
                .setProgram(program)
                .setOptions(source.options())
                .setEntry(entry)
                .setDevice(chip.isEmpty() ? "cpu" : "cuda")
                .setSanitize(watching.sanitizes())
                .setProfile(watching.counts())
                .addAllArguments(arguments)
                .build();
    }
}
