package dev.kiln.sdk.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.kiln.sdk.AsyncKilnClient;
import dev.kiln.sdk.ClientBuilder;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.KilnServiceGrpc;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.RunResponse;
import io.grpc.InsecureServerCredentials;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerCredentials;
import io.grpc.ServerInterceptor;
import io.grpc.Status;
import io.grpc.TlsServerCredentials;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import javax.net.ssl.KeyManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Futures, deadlines, retries, TLS and tokens, against a stand-in server on loopback. */
@Timeout(60)
class ConnectionTest {
    private static final Program PROGRAM = Program.forText("");
    private static final Metadata.Key<String> AUTHORIZATION =
            Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);

    /** One for each call that arrived. */
    private final List<String> authorizations = new CopyOnWriteArrayList<>();

    private final CountDownLatch hanging = new CountDownLatch(1);
    private final CountDownLatch cancelled = new CountDownLatch(1);
    private final List<AutoCloseable> opened = new ArrayList<>();

    @AfterEach
    void close() throws Exception {
        for (AutoCloseable each : opened) {
            each.close();
        }
    }

    @Test
    void run_largeRequestUnavailableTwice_isRetried() throws IOException {
        KilnClient kiln = client(KilnClient.builder(serve(failing(Status.UNAVAILABLE, 2))));
        assertThat(kiln.run(PROGRAM, Tensor.of(new byte[3 << 20])).device()).isEqualTo("stand-in");
        assertThat(authorizations).hasSize(3);
    }

    @ParameterizedTest
    @CsvSource({"UNAVAILABLE, 2, 2", "UNAVAILABLE, 1, 1", "INTERNAL, 4, 1", "INVALID_ARGUMENT, 4, 1"})
    void run_alwaysFailing_isRetriedOnlyIfUnavailable(Status.Code code, int allowed, int made) throws IOException {
        KilnClient kiln =
                client(KilnClient.builder(serve(failing(code.toStatus(), 9))).maxAttempts(allowed));
        KilnException error = catchThrowableOfType(KilnException.class, () -> kiln.run(PROGRAM));
        assertThat(error.code()).isEqualTo(code);
        assertThat(error.getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals(getClass().getName()));
        assertThat(authorizations).hasSize(made);
    }

    @Test
    void async_failure_isAKilnException() throws IOException {
        AsyncKilnClient kiln =
                client(KilnClient.builder(serve(failing(Status.INTERNAL, 1)))).async();
        assertThatThrownBy(kiln.run(PROGRAM)::join)
                .isInstanceOf(CompletionException.class)
                .hasCauseInstanceOf(KilnException.class);
        assertThat(kiln.run(PROGRAM).join().device()).isEqualTo("stand-in");
    }

    @Test
    void async_futureCancelled_cancelsTheCall() throws Exception {
        CompletableFuture<RunResult> run =
                client(KilnClient.builder(serve(this::hang))).async().run(PROGRAM);
        hanging.await();
        assertThat(run.cancel(true)).isTrue();
        cancelled.await();
    }

    @Test
    void run_threadInterrupted_cancelsTheCallAndKeepsTheFlag() throws Exception {
        Thread caller = Thread.currentThread();
        KilnClient kiln = client(KilnClient.builder(serve(answer -> {
            hang(answer);
            caller.interrupt();
        })));
        assertThat(catchThrowableOfType(KilnException.class, () -> kiln.run(PROGRAM))
                        .code())
                .isEqualTo(Status.Code.CANCELLED);
        assertThat(Thread.interrupted()).isTrue();
        cancelled.await();
    }

    @Test
    void withDeadline_serverNeverAnswers_ends() throws IOException {
        KilnClient kiln = client(KilnClient.builder(serve(this::hang))).withDeadline(Duration.ofMillis(50));
        assertThat(catchThrowableOfType(KilnException.class, () -> kiln.run(PROGRAM))
                        .code())
                .isEqualTo(Status.Code.DEADLINE_EXCEEDED);
        assertThatIllegalArgumentException().isThrownBy(() -> kiln.withDeadline(Duration.ZERO));
    }

    @Test
    void token_fromASupplier_isFreshInEachCall() throws IOException {
        AtomicInteger issued = new AtomicInteger();
        KilnClient kiln =
                client(KilnClient.builder(serve(failing(Status.OK, 0))).token(() -> "t" + issued.incrementAndGet()));
        kiln.run(PROGRAM);
        kiln.run(PROGRAM);
        assertThat(authorizations).containsExactly("Bearer t1", "Bearer t2");
    }

    @Test
    void token_supplierThrows_isUnauthenticatedAndSendsNothing() throws IOException {
        KilnClient kiln =
                client(KilnClient.builder(serve(failing(Status.OK, 0))).token(() -> {
                    throw new IllegalStateException("expired");
                }));
        assertThatThrownBy(() -> kiln.run(PROGRAM)).hasMessageContainingAll("UNAUTHENTICATED", "expired");
        assertThat(authorizations).isEmpty();
    }

    /** Neither builder makes a client, so nothing is sent anywhere. */
    @Test
    void token_malformedOrInTheClearBeyondLoopback_isRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> KilnClient.builder("localhost:1").token("secret\r\nx: y"))
                .withMessageNotContaining("secret");
        assertThatIllegalStateException()
                .isThrownBy(KilnClient.builder("kiln.invalid:9000").token("secret")::build)
                .withMessageContaining("tls()");
    }

    @Test
    void tls_onlyATrustedCertificate_getsTheToken(@TempDir Path directory) throws Exception {
        char[] password = "password".toCharArray();
        Path store = directory.resolve("server.p12");
        assertThat(new ProcessBuilder(
                                System.getProperty("java.home") + "/bin/keytool",
                                "-genkeypair",
                                "-keyalg",
                                "EC",
                                "-dname",
                                "CN=localhost",
                                "-ext",
                                "SAN=dns:localhost",
                                "-alias",
                                "server",
                                "-keystore",
                                store.toString(),
                                "-storepass",
                                "password")
                        .start()
                        .waitFor())
                .isZero();
        KeyStore keys = KeyStore.getInstance(store.toFile(), password);
        KeyManagerFactory managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        managers.init(keys, password);
        Path pem = Files.writeString(
                directory.resolve("server.pem"),
                "-----BEGIN CERTIFICATE-----\r\n"
                        + Base64.getMimeEncoder()
                                .encodeToString(keys.getCertificate("server").getEncoded())
                        + "\r\n-----END CERTIFICATE-----\r\n");
        String address = serve(
                TlsServerCredentials.newBuilder()
                        .keyManager(managers.getKeyManagers())
                        .build(),
                failing(Status.OK, 0));

        KilnClient untrusting =
                client(KilnClient.builder(address).tls().token("early").maxAttempts(1));
        assertThat(catchThrowableOfType(KilnException.class, () -> untrusting.run(PROGRAM))
                        .code())
                .isEqualTo(Status.Code.UNAVAILABLE);
        client(KilnClient.builder(address).tls(pem).token("\uFEFFabc.def=\r\n")).run(PROGRAM);

        assertThat(authorizations).containsExactly("Bearer abc.def=");
    }

    private void hang(StreamObserver<RunResponse> answer) {
        ((ServerCallStreamObserver<RunResponse>) answer).setOnCancelHandler(cancelled::countDown);
        hanging.countDown();
    }

    private Consumer<StreamObserver<RunResponse>> failing(Status status, int times) {
        return answer -> {
            if (authorizations.size() <= times) {
                answer.onError(status.asRuntimeException());
            } else {
                answer.onNext(RunResponse.newBuilder().setDevice("stand-in").build());
                answer.onCompleted();
            }
        };
    }

    private KilnClient client(ClientBuilder builder) {
        KilnClient client = builder.build();
        opened.add(client);
        return client;
    }

    private String serve(Consumer<StreamObserver<RunResponse>> run) throws IOException {
        return serve(InsecureServerCredentials.create(), run);
    }

    private String serve(ServerCredentials credentials, Consumer<StreamObserver<RunResponse>> run) throws IOException {
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress("localhost", 0), credentials)
                .addService(new KilnServiceGrpc.KilnServiceImplBase() {
                    @Override
                    public void run(RunRequest request, StreamObserver<RunResponse> answer) {
                        run.accept(answer);
                    }
                })
                .intercept(new ServerInterceptor() {
                    @Override
                    public <Q, A> ServerCall.Listener<Q> interceptCall(
                            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
                        authorizations.add(String.valueOf(headers.get(AUTHORIZATION)));
                        return next.startCall(call, headers);
                    }
                })
                .build()
                .start();
        opened.add(server::shutdownNow);
        return "localhost:" + server.getPort();
    }
}
