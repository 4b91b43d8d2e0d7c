package dev.kiln.engine.rpc;

import dev.kiln.engine.caller.Caller;
import dev.kiln.engine.caller.Ledger;
import dev.kiln.engine.caller.Right;
import dev.kiln.engine.caller.Trace;
import dev.kiln.engine.config.Settings;
import dev.kiln.internal.Failure;
import dev.kiln.internal.Reason;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** What every call of the API passes, on either port, before its request is read. */
public final class Gate {
    /** Says who calls, if that caller has the right. The future fails with a {@link Failure} otherwise. */
    public interface Authenticator {
        CompletableFuture<Caller> admit(
                @Nullable Right right, @Nullable String authorization, @Nullable SSLSession session);
    }

    private final Authenticator authenticator;
    private final Drain drain;
    private final Heap heap;

    public Gate(Authenticator authenticator, Drain drain, Settings settings, Ledger ledger) {
        this.authenticator = authenticator;
        this.drain = drain;
        heap = new Heap(settings, ledger);
    }

    /** Calls one of the two consumers, on any thread. Either way the call must {@link #leave} once it is over. */
    public void enter(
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

    public void leave() {
        drain.leave();
    }

    public Call newCall(Caller caller, Trace trace) {
        return new Call(caller, heap, trace);
    }

    Heap heap() {
        return heap;
    }
}
