package dev.kiln.mlir;

import dev.kiln.mlir.internal.MlirC;
import dev.kiln.mlir.internal.Native;
import dev.kiln.mlir.internal.Printer;
import java.lang.invoke.MethodHandles;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Brings each of MLIR's diagnostics to the open scope of its context. */
final class Diagnostics {
    private static final long HANDLER = Native.callback(MethodHandles.lookup(), "handle", 2);
    private static final Map<Long, Scope> OPEN_SCOPES = new ConcurrentHashMap<>();

    private Diagnostics() {}

    static void attach(long context) {
        MlirC.mlirContextAttachDiagnosticHandler.call(context, HANDLER, context, 0);
    }

    static void listen(long context, Scope scope) {
        if (OPEN_SCOPES.putIfAbsent(context, scope) != null) {
            throw new IllegalStateException("the MLIR context already has an open scope");
        }
    }

    static void stopListening(long context) {
        OPEN_SCOPES.remove(context);
    }

    /** Returns whether the diagnostic was taken; if not, MLIR prints it. An exception here would end the JVM. */
    static long handle(long diagnostic, long context) {
        try {
            Scope scope = OPEN_SCOPES.get(context);
            if (scope == null) {
                return 0;
            }
            scope.diagnostics.add(read(scope, diagnostic));
            return 1;
        } catch (Throwable _) {
            return 0;
        }
    }

    private static Diagnostic read(Scope scope, long diagnostic) {
        return new Diagnostic(
                switch (MlirC.mlirDiagnosticGetSeverity.integer(diagnostic)) {
                    case 0 -> Diagnostic.Severity.ERROR;
                    case 1 -> Diagnostic.Severity.WARNING;
                    case 2 -> Diagnostic.Severity.NOTE;
                    default -> Diagnostic.Severity.REMARK;
                },
                Printer.print(MlirC.mlirDiagnosticPrint, diagnostic),
                new Location(scope, MlirC.mlirDiagnosticGetLocation.call(diagnostic)).place(),
                Handle.list(
                        MlirC.mlirDiagnosticGetNumNotes.call(diagnostic),
                        i -> read(scope, MlirC.mlirDiagnosticGetNote.call(diagnostic, i))));
    }
}
