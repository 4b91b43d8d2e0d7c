package dev.kiln.bench;

import dev.kiln.testing.TestServer;
import dev.kiln.v1.KilnServiceGrpc;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.util.Map;

/** A server of its own, and a bare gRPC channel to it. */
record Connected(TestServer server, ManagedChannel channel) implements AutoCloseable {
    static Connected start(Map<String, String> settings) {
        TestServer server = TestServer.start(settings);
        return new Connected(
                server,
                Grpc.newChannelBuilder(server.grpcAddress(), InsecureChannelCredentials.create())
                        .directExecutor()
                        .build());
    }

    KilnServiceGrpc.KilnServiceBlockingStub kiln() {
        return KilnServiceGrpc.newBlockingStub(channel);
    }

    @Override
    public void close() {
        channel.shutdownNow();
        server.close();
    }
}
