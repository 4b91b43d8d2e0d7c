package dev.kiln.deploy;

import static dev.kiln.sdk.Type.f32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.kiln.examples.Sample;
import dev.kiln.examples.Saxpy;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.ClientBuilder;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Workspace;
import dev.kiln.v1.CompileResponse;
import io.grpc.Status;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What a deployed server must do, however it was started. It has the token and the certificate of {@link Fixtures}. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class DeployedCases {
    abstract String grpcAddress();

    abstract String httpAddress();

    static KilnClient client(String address) throws IOException {
        String line = Files.readString(Fixtures.secrets().resolve("tokens"));
        return anonymous(address).token(line.substring(line.lastIndexOf(' '))).build();
    }

    private static ClientBuilder anonymous(String address) {
        return KilnClient.builder(address).tls(Fixtures.secrets().resolve("tls.crt"));
    }

    @ParameterizedTest
    @MethodSource("dev.kiln.examples.Sample#all")
    void sample_compiledAndRunById_agreesWithJava(Sample sample) throws IOException {
        try (KilnClient kiln = client(grpcAddress())) {
            CompileResponse compiled = kiln.compile(sample.program(), "sm_90");
            RunResult run = kiln.run(
                    Call.forArtifact(compiled.getArtifactId()).withDevice("cpu").withArguments(sample.arguments()));

            assertThat(compiled.getModules(0).getPtx()).contains(".target sm_90", ".entry");
            assertThat(sample.error(run)).isLessThanOrEqualTo(sample.tolerance());
        }
    }

    @Test
    void workspace_twoRuns_keepsItsBuffers() throws IOException {
        try (KilnClient kiln = client(grpcAddress());
                Workspace workspace = kiln.open("cpu")) {
            DeviceBuffer x = workspace.upload(Tensor.of(new float[] {1, 2}));
            DeviceBuffer y = workspace.upload(Tensor.of(new float[] {10, 20}));

            workspace.run(Saxpy.program(), Tensor.scalar(f32, 2), x, y);
            workspace.run(Saxpy.program(), Tensor.scalar(f32, 3), x, y);

            assertThat(y.download().toFloatArray()).containsExactly(15, 30);
        }
    }

    @Test
    void compile_noToken_isRefused() {
        try (KilnClient kiln = anonymous(grpcAddress()).build()) {
            assertThatExceptionOfType(KilnException.class)
                    .isThrownBy(() -> kiln.compile(Saxpy.program()))
                    .extracting(KilnException::code)
                    .isEqualTo(Status.Code.UNAUTHENTICATED);
        }
    }

    @ParameterizedTest
    @CsvSource({"/q/health/ready, UP", "/q/health/live, UP", "/q/metrics, kiln_ready 1", "/q/openapi, /v1/compile"})
    void operatorsRoute_noToken_answers(String path, String text) throws Exception {
        try (HttpClient http = HttpClient.newBuilder().sslContext(trust()).build()) {
            HttpResponse<String> answer = http.send(
                    HttpRequest.newBuilder(URI.create("https://" + httpAddress() + path))
                            .build(),
                    HttpResponse.BodyHandlers.ofString());

            assertThat(answer.statusCode()).isEqualTo(200);
            assertThat(answer.body()).contains(text);
        }
    }

    private static SSLContext trust() throws Exception {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        try (InputStream pem = Files.newInputStream(Fixtures.secrets().resolve("tls.crt"))) {
            store.setCertificateEntry(
                    "kiln", CertificateFactory.getInstance("X.509").generateCertificate(pem));
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }
}
