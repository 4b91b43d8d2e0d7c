package dev.kiln.compiler;

import dev.kiln.compiler.check.Verify;
import dev.kiln.compiler.ir.Request;
import dev.kiln.compiler.ir.RuntimeCalls;
import dev.kiln.compiler.ir.Unit;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.mlir.MlirException;
import dev.kiln.mlir.Operation;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.Diagnostic;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Carries out the options that name passes: {@code dump_after}, {@code verify_after} and {@code stop_after}. */
final class PassOptions {
    static final String ALL = "all";

    private PassOptions() {}

    /** The passes of a run or of a compile, in order. */
    static List<String> names(boolean isRun) {
        return Stream.of(Passes.NORMALIZE, Passes.KERNELS, isRun ? Passes.RUN : List.<Pass>of())
                .flatMap(List::stream)
                .map(Pass::name)
                .distinct()
                .toList();
    }

    /** Refuses a name that is not that of one of the request's passes. */
    static void check(Request request) {
        CompileOptions options = request.options();
        checkAll("dump_after", options.getDumpAfterList(), request);
        checkAll("verify_after", options.getVerifyAfterList(), request);
        if (!options.getStopAfter().isEmpty()) {
            check("stop_after", options.getStopAfter(), request);
        }
    }

    private static void checkAll(String field, List<String> given, Request request) {
        given.stream().filter(name -> !name.equals(ALL)).forEach(name -> check(field, name, request));
    }

    private static void check(String field, String name, Request request) {
        List<String> names = names(request.isRun());
        if (!names.contains(name)) {
            String problem = names(true).contains(name) ? "only a run has the pass" : "there is no pass";
            throw new Failure(
                    Reason.INVALID_REQUEST,
                    "options.%s: %s '%s'; the passes are %s".formatted(field, problem, name, String.join(", ", names)));
        }
    }

    /** A pass that is named is dumped even if it did not run, so that there is IR to see at any place in the table. */
    static void after(String pass, boolean ran, long nanos, Unit unit) {
        CompileOptions options = unit.request().options();
        if (includes(options.getVerifyAfterList(), pass, ran)) {
            verify(pass, unit);
        }
        boolean stops = options.getStopAfter().equals(pass);
        if (stops || includes(options.getDumpAfterList(), pass, ran)) {
            unit.stages().addPass(pass, nanos, unit::toText);
        }
        if (stops) {
            unit.stages().stop();
        }
    }

    private static boolean includes(List<String> names, String pass, boolean ran) {
        return names.contains(pass) || (ran && names.contains(ALL));
    }

    private static void verify(String pass, Unit unit) {
        Optional<Operation> declared = RuntimeCalls.declareIfMissing(unit.module());
        try {
            Verify.run(unit);
        } catch (MlirException e) {
            throw invalid(
                    pass,
                    e,
                    e.diagnostics().stream().map(unit.sources()::translate).toList());
        } catch (Failure e) {
            throw invalid(pass, e, e.diagnostics());
        }
        declared.ifPresent(Operation::erase);
    }

    private static Failure invalid(String pass, RuntimeException cause, List<Diagnostic> diagnostics) {
        String why = diagnostics.isEmpty() ? cause.getMessage() : Failure.describe(diagnostics.getFirst());
        return new Failure(
                Reason.INTERNAL_ERROR, "the IR is invalid after the pass '" + pass + "': " + why, diagnostics);
    }
}
