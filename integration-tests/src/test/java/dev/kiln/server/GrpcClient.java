package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.rpc.ErrorInfo;
import com.google.rpc.Status;
import dev.kiln.internal.Reason;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.KilnServiceGrpc;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.protobuf.StatusProto;
import org.junit.jupiter.api.function.Executable;

/** Plain generated stubs with gRPC's default limits, as a client without the SDK has. */
public record GrpcClient(ManagedChannel channel) implements AutoCloseable {
    public GrpcClient(TestServer server) {
        this(Grpc.newChannelBuilder(server.grpcAddress(), InsecureChannelCredentials.create())
                .build());
    }

    public KilnServiceGrpc.KilnServiceBlockingStub kiln() {
        return KilnServiceGrpc.newBlockingStub(channel);
    }

    KilnServiceGrpc.KilnServiceFutureStub later() {
        return KilnServiceGrpc.newFutureStub(channel);
    }

    /** Asserts that the call fails for this reason, and gives its status. */
    static Status failure(Reason reason, Executable call) throws Exception {
        Status status = StatusProto.fromThrowable(assertThrows(Exception.class, call));
        assertThat(status).isNotNull();
        assertThat(status.getDetails(0).unpack(ErrorInfo.class).getReason())
                .as(status.getMessage())
                .isEqualTo(reason.name());
        assertThat(status.getCode()).isEqualTo(reason.code().getNumber());
        return status;
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }
}
