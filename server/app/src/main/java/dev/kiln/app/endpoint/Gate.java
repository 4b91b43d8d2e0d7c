package dev.kiln.app.endpoint;

import dev.kiln.app.auth.Authenticator;
import dev.kiln.app.auth.Right;
import dev.kiln.app.caller.Caller;
import dev.kiln.app.telemetry.Trace;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import jakarta.inject.Singleton;
import java.util.function.Consumer;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** What every call of the API passes, on either port, before its request is read. */
@Singleton
final class Gate {
    private final Authenticator authenticator;
    private final Drain drain;
    private final Heap heap;

    Gate(Authenticator authenticator, Drain drain, Heap heap) {
        this.authenticator = authenticator;
        this.drain = drain;
        this.heap = heap;
    }

    /** Calls one of the two consumers, on any thread. Either way the call must {@link #leave} once it is over. */
    void enter(
            @Nullable Right right,
            @Nullable String authorization,
            @Nullable SSLSession session,
            Consumer<Caller> admit,
            Consumer<Failure> refuse) {
        drain.enter();
        if (drain.isDraining()) {
            refuse.accept(new Failure(Reason.SERVER_UNAVAILABLE, "the server is stopping"));
            return;
        }
        var _ = authenticator
                .admit(right, authorization, session)
                .thenAccept(admit)
                .whenComplete((_, problem) -> {
                    if (problem != null) {
                        refuse.accept(Call.asFailure(problem));
                    }
                });
    }

    void leave() {
        drain.leave();
    }

    Call newCall(Caller caller, Trace trace) {
        return new Call(caller, heap, trace);
    }
}
