package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.kiln.internal.Reason;
import dev.kiln.sdk.KilnException;
import java.util.concurrent.CompletionException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Checks the errors of calls through the SDK. */
final class Refusals {
    private Refusals() {}

    /** Asserts that a call, or the future that it waits for, fails for this reason and with these words. */
    static KilnException refused(Reason reason, ThrowingCallable call, String... words) {
        Throwable thrown = catchThrowable(call);
        Throwable cause = thrown instanceof CompletionException ? thrown.getCause() : thrown;
        assertThat(cause).isInstanceOf(KilnException.class);
        KilnException error = (KilnException) cause;
        assertThat(error.reason()).as(error.toString()).isEqualTo(reason.name());
        assertThat(error.code().value()).isEqualTo(reason.code().getNumber());
        assertThat(words).allSatisfy(word -> assertThat(error).hasMessageContaining(word));
        return error;
    }
}
