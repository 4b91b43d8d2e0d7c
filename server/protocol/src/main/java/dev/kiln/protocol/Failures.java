package dev.kiln.protocol;

import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.protocol.v1.Failed;

/** Carries a {@link Failure} from a child to the front. */
public final class Failures {
    private Failures() {}

    public static Failed pack(Failure failure) {
        return Failed.newBuilder()
                .setReason(failure.reason().name())
                .setMessage(String.valueOf(failure.getMessage()))
                .addAllDiagnostics(failure.diagnostics())
                .setStdout(failure.stdout())
                .build();
    }

    public static Failure unpack(Failed failed) {
        return new Failure(Reason.valueOf(failed.getReason()), failed.getMessage(), failed.getDiagnosticsList())
                .withStdout(failed.getStdout());
    }
}
