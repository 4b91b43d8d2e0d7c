package dev.kiln.engine.rpc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.rpc.Status;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import dev.kiln.v1.Diagnostic;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class TrailersTest {
    @Test
    void fit_smallFailure_isUnchanged() {
        Failure failure = new Failure(Reason.INVALID_PROGRAM, List.of(diagnostic("wrong")));

        assertThat(Trailers.fit(failure)).isEqualTo(failure.toStatus());
    }

    @Test
    void fit_manyLongDiagnostics_keepsTheFirstAndSaysSo() throws Exception {
        Diagnostic note = diagnostic("\uD83D\uDD25".repeat(5000));
        Diagnostic error = note.toBuilder()
                .setOpName("a.b")
                .addAllNotes(Collections.nCopies(50, note))
                .build();

        Status status = Trailers.fit(new Failure(Reason.INVALID_PROGRAM, Collections.nCopies(40, error)));

        assertThat(status.getSerializedSize()).isLessThan(5000);
        assertThat(status.getMessage()).contains((status.getDetailsCount() - 1) + " of 40 diagnostics");
        Diagnostic first = status.getDetails(1).unpack(Diagnostic.class);
        assertThat(first.getOpName()).isEqualTo("a.b");
        assertThat(first.getMessage()).endsWith("\uD83D\uDD25...");
    }

    private static Diagnostic diagnostic(String message) {
        return Diagnostic.newBuilder().setMessage(message).build();
    }
}
