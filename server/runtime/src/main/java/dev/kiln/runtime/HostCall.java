package dev.kiln.runtime;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.kiln.runtime.device.NativeCalls;
import dev.kiln.runtime.device.SupportCode;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/** Calls native host code, and carries an exception from one of its runtime calls back past the native frames. */
final class HostCall {
    /** Answers {@code kiln_runtime}. */
    interface Server {
        long serve(long call, long site, long words);
    }

    /** The answer on which host.ll leaves the host code. */
    private static final long FAILED = -1;

    private static final ScopedValue<HostCall> CURRENT = ScopedValue.newInstance();
    private static final long UPCALL = upcall();

    private final Server server;
    private @Nullable Throwable thrown;

    private HostCall(Server server) {
        this.server = server;
    }

    static void invoke(SupportCode support, long entry, long slots, Server server) {
        var call = new HostCall(server);
        ScopedValue.where(CURRENT, call)
                .run(() -> NativeCalls.call(support.address("kiln_invoke"), entry, slots, UPCALL));
        if (call.thrown != null) {
            throw call.thrown instanceof RuntimeException unchecked
                    ? unchecked
                    : new IllegalStateException(call.thrown);
        }
    }

    static long answer(long call, long site, long words) {
        HostCall current = CURRENT.get();
        try {
            return current.server.serve(call, site, words);
        } catch (Throwable e) {
            current.thrown = e;
            return FAILED;
        }
    }

    private static long upcall() {
        var descriptor = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
        try {
            var target = MethodHandles.lookup().findStatic(HostCall.class, "answer", descriptor.toMethodType());
            return Linker.nativeLinker()
                    .upcallStub(target, descriptor, Arena.global())
                    .address();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("answer", e);
        }
    }
}
