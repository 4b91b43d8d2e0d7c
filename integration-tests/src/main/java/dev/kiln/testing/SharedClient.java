package dev.kiln.testing;

import dev.kiln.sdk.KilnClient;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.OpenWorkspaceRequest;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.RunResponse;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/** The client of {@link TestServer#shared}. It remembers the last programs that it sent, for the report of a failure. */
public final class SharedClient {
    private static final int REMEMBERED = 3;
    private static final int MAX_TRAILER_BYTES = 1 << 20;
    private static final SequencedSet<CompileRequest> RECENT = new LinkedHashSet<>();

    public static final KilnClient KILN = KilnClient.forChannel(
            Grpc.newChannelBuilder(TestServer.shared().grpcAddress(), InsecureChannelCredentials.create())
                    .maxInboundMetadataSize(MAX_TRAILER_BYTES)
                    .intercept(new Listener())
                    .build());

    private SharedClient() {}

    /** The programs since the last call, oldest first, each with its options and with no target. */
    public static synchronized List<CompileRequest> takePrograms() {
        List<CompileRequest> programs = List.copyOf(RECENT);
        RECENT.clear();
        return programs;
    }

    private static synchronized void note(Object message) {
        switch (message) {
            case CompileRequest compile ->
                RECENT.addLast(compile.toBuilder().clearTarget().build());
            case RunRequest run
            when run.hasProgram() ->
                note(CompileRequest.newBuilder()
                        .setProgram(run.getProgram())
                        .setOptions(run.getOptions())
                        .build());
            case OpenWorkspaceRequest batch -> batch.getCommandsList().forEach(command -> note(command.getRun()));
            default -> {}
        }
        if (RECENT.size() > REMEMBERED) {
            RECENT.removeFirst();
        }
    }

    private static final class Listener implements ClientInterceptor {
        @Override
        public <Q, A> ClientCall<Q, A> interceptCall(MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
            return new SimpleForwardingClientCall<>(next.newCall(method, options)) {
                private volatile @Nullable Q request;

                @Override
                public void start(ClientCall.Listener<A> listener, Metadata headers) {
                    super.start(
                            new SimpleForwardingClientCallListener<>(listener) {
                                @Override
                                @SuppressWarnings("unchecked") // A is RunResponse there.
                                public void onMessage(A answer) {
                                    super.onMessage(
                                            SuiteSettings.fromPlans() && request instanceof RunRequest run
                                                    ? (A) FromPlans.redo(run, (RunResponse) answer)
                                                    : answer);
                                }
                            },
                            headers);
                }

                @Override
                public void sendMessage(Q message) {
                    request = message;
                    note(message);
                    super.sendMessage(message);
                }
            };
        }
    }
}
