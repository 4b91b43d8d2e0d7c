package dev.kiln.cli;

import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.DeviceModule;
import dev.kiln.v1.KilnServiceGrpc;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;

/** Gives the usual commands, with a server and without, so that the JVM can archive the classes that they use. */
public final class Rehearsal {
    private Rehearsal() {}

    /** Takes the path of a program whose function has the arguments of saxpy. */
    public static void main(String[] program) throws IOException {
        var canned = new KilnServiceGrpc.KilnServiceImplBase() {
            @Override
            public void compile(CompileRequest request, StreamObserver<CompileResponse> answer) {
                answer.onNext(CompileResponse.newBuilder()
                        .addModules(DeviceModule.getDefaultInstance())
                        .build());
                answer.onCompleted();
            }
        };
        var server = NettyServerBuilder.forAddress(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
                .addService(canned)
                .build()
                .start();
        int worst = Stream.of(
                        List.of("compile", program[0]),
                        List.of("run", program[0], "2", "1,2", "3,4", "--device", "cpu"),
                        List.of("compile", program[0], "--server", "localhost:" + server.getPort()))
                .mapToInt(words -> Main.execute(words.toArray(String[]::new)))
                .max()
                .orElseThrow();
        System.exit(worst);
    }
}
