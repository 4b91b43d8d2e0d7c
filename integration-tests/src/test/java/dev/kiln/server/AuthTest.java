package dev.kiln.server;

import static dev.kiln.server.Children.await;
import static dev.kiln.server.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.internal.Reason;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.ClientBuilder;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileResponse;
import dev.kiln.v1.KilnServiceGrpc;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A server with TLS, API tokens and OIDC. */
@Timeout(90)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class AuthTest {
    private static final String ANN = "ann-0123456789abcdef";
    private static final String ANN_RUNS = "ann-runs-0123456789abcdef";
    private static final String BOB = "bob-0123456789abcdef";
    private static final String CAT_COMPILES = "cat-0123456789abcdef";
    private static final String TOKENS = "ann compile,run %s\nann run %s\nbob compile,run %s\ncat compile %s\n"
            .formatted(ANN, ANN_RUNS, BOB, CAT_COMPILES);

    private static final Program SEVEN =
            Program.forText("func.func @main() -> i32 { %x = arith.constant 7 : i32 return %x : i32 }");

    @TempDir
    private static Path directory;

    @AutoClose
    private static Issuer issuer;

    @AutoClose
    private static TestServer server;

    private static Certificates certificates;
    private static HttpClient https;

    private final List<KilnClient> clients = new ArrayList<>();

    @BeforeAll
    static void start() throws Exception {
        issuer = new Issuer();
        certificates = new Certificates(directory);
        certificates.make("server", "CN=kiln", "");
        https = certificates.https("server", "");
        server = TestServer.start(Map.of(
                "KILN_SPARES", "0",
                "KILN_COMPILERS", "1",
                "KILN_TOKENS_FILE",
                        Files.writeString(directory.resolve("tokens"), TOKENS).toString(),
                "KILN_OIDC_ISSUER", issuer.url(),
                "KILN_OIDC_AUDIENCE", "kiln",
                "KILN_TLS_CERTIFICATE", certificates.certificate("server").toString(),
                "KILN_TLS_KEY", certificates.key("server").toString()));
    }

    @AfterEach
    void closeClients() {
        clients.forEach(KilnClient::close);
    }

    private KilnClient as(String token) {
        ClientBuilder builder = KilnClient.builder(server.grpcAddress())
                .tls(certificates.certificate("server"))
                .maxAttempts(1);
        clients.add((token.isEmpty() ? builder : builder.token(token)).build());
        return clients.getLast();
    }

    private static HttpResponse<String> rest(String token, String path, String body) throws Exception {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("https://" + server.httpAddress() + path));
        if (!token.isEmpty()) {
            request.header("Authorization", "bearer " + token);
        }
        if (!body.isEmpty()) {
            request.header("Content-Type", "application/json").POST(HttpRequest.BodyPublishers.ofString(body));
        }
        return https.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    private static String claims(String more) {
        return "{'iss':'%s','aud':'kiln','sub':'ann','exp':%d,%s}"
                .formatted(issuer.url(), Instant.now().getEpochSecond() + 600, more);
    }

    @Test
    @Order(1)
    void oidc_issuerDownAtTheStart_isUnavailableUntilItIsUp() throws Exception {
        KilnClient client = as(issuer.sign(claims("'scope':'openid kiln.run'")));

        refused(Reason.SERVER_UNAVAILABLE, client::capabilities, "OIDC issuer");
        assertThat(as(ANN).capabilities().getDevicesList()).isNotEmpty();
        issuer.up = true;

        assertThat(client.run(SEVEN).result(0).toLong()).isEqualTo(7);
    }

    @Test
    void oidc_scopesAndGroups_giveTheirRightsOnBothPorts() throws Exception {
        issuer.up = true;
        String runs = issuer.sign(claims("'scope':'kiln.run'"));
        String compiles = issuer.sign(claims("'groups':['kiln.compile']"));
        String body = "{\"program\":{\"mlirText\":\"\"}}";

        refused(Reason.RIGHT_MISSING, () -> as(runs).compile(SEVEN), "oidc:ann", "kiln.compile");
        refused(Reason.RIGHT_MISSING, () -> as(compiles).run(SEVEN), "kiln.run");
        assertThat(rest(compiles, "/v1/verify", body).statusCode()).isEqualTo(200);
        assertThat(rest(runs, "/v1/compile", body).statusCode()).isEqualTo(403);
        // The API token's ann is somebody else.
        Call artifact = Call.forArtifact(as(compiles).compile(SEVEN).getArtifactId());
        refused(Reason.ARTIFACT_NOT_FOUND, () -> as(ANN).run(artifact));
    }

    @Test
    void oidc_tokenThatIsWrongInAnyWay_isRefused() throws Exception {
        issuer.up = true;
        String good = claims("'scope':'kiln.run'");
        String body = Issuer.encode(Issuer.json(good));
        String other = issuer.sign(claims("'scope':'openid'"));

        assertThat(List.of(
                        issuer.sign(good.replace("'aud':'kiln'", "'aud':'other'")),
                        issuer.sign(good.replace(issuer.url(), issuer.url() + "/other")),
                        issuer.sign(good.replaceFirst("'exp':\\d+", "'exp':1000")),
                        issuer.sign(good.replaceFirst("'exp':\\d+,", "")),
                        issuer.sign(good.replace("'sub':'ann',", "")),
                        other.replaceFirst("\\..*\\.", "." + body + "."),
                        Issuer.encode(Issuer.json("{'alg':'none'}")) + "." + body + ".",
                        "a.b.c",
                        "not-a-token-0123456789"))
                .allSatisfy(token -> refused(Reason.UNAUTHENTICATED, as(token)::capabilities));
    }

    /** By the service's descriptor, so that a new method cannot be left out. */
    @Test
    void everyMethod_withoutAToken_isRefusedOnBothPorts() throws Exception {
        ManagedChannel channel = Grpc.newChannelBuilder(
                        server.grpcAddress(),
                        TlsChannelCredentials.newBuilder()
                                .trustManager(certificates.certificate("server").toFile())
                                .build())
                .build();
        try (GrpcClient _ = new GrpcClient(channel)) {
            for (MethodDescriptor<?, ?> method :
                    KilnServiceGrpc.getServiceDescriptor().getMethods()) {
                GrpcClient.failure(Reason.UNAUTHENTICATED, () -> callEmpty(channel, method));
            }
        }
        String routes = rest("", "/v1/none", "").body();
        assertThat(Pattern.compile("(GET|POST) (/v1/[\\w/:]+)")
                        .matcher(routes.replace("/v1/none", ""))
                        .results())
                .hasSize(KilnServiceGrpc.getServiceDescriptor().getMethods().size() - 1)
                .allSatisfy(route -> {
                    HttpResponse<String> response =
                            rest("", route.group(2), route.group(1).equals("GET") ? "" : "{}");
                    assertThat(response.statusCode()).isEqualTo(401);
                    assertThat(response.headers().firstValue("WWW-Authenticate"))
                            .contains("Bearer");
                });
        assertThat(rest("", "/q/health/ready", "").statusCode()).isEqualTo(200);
    }

    private static <Q> void callEmpty(ManagedChannel channel, MethodDescriptor<Q, ?> method) {
        ClientCalls.blockingUnaryCall(
                channel, method, CallOptions.DEFAULT, method.parseRequest(InputStream.nullInputStream()));
    }

    @Test
    void rights_toCompileAndToRun_areSeparate() throws Exception {
        String id = as(ANN).compile(SEVEN).getArtifactId();

        assertThat(as(ANN_RUNS).run(Call.forArtifact(id)).result(0).toLong()).isEqualTo(7);
        assertThat(as(CAT_COMPILES).verify(SEVEN)).isEmpty();
        refused(Reason.RIGHT_MISSING, () -> as(ANN_RUNS).compile(SEVEN), "token:ann", "right to compile");
        refused(Reason.RIGHT_MISSING, () -> as(CAT_COMPILES).run(SEVEN), "right to run");
        refused(Reason.RIGHT_MISSING, () -> as(CAT_COMPILES).open("cpu"), "right to run");
        String body = "{\"artifactId\":\"" + id + "\",\"plainValues\":true}";
        assertThat(rest(ANN_RUNS, "/v1/run", body).body()).contains("\"intValues\":[\"7\"]");
        assertThat(rest(CAT_COMPILES, "/v1/run", body).statusCode()).isEqualTo(403);
    }

    @Test
    void callers_withTheSameProgram_shareNoArtifact() {
        Program program = Program.forProto(Requests.fresh(SEVEN.toString()));
        CompileResponse anns = as(ANN).compile(program);
        CompileResponse bobs = as(BOB).compile(program);

        assertThat(bobs.getCacheHit()).isFalse();
        assertThat(bobs.getArtifactId()).isNotEqualTo(anns.getArtifactId());
        refused(Reason.ARTIFACT_NOT_FOUND, () -> as(BOB).run(Call.forArtifact(anns.getArtifactId())));
    }

    /** Ann's own next run may get her old memory back, which shows that the probe would see it. */
    @Test
    void callers_inTurn_shareNoExecutorAndNoMemory() throws Exception {
        Program probe = Program.forText("""
                func.func @main(%x: memref<1000xi32>, %seen: memref<1000xi32>) {
                  %scratch = gpu.alloc() : memref<1000xi32>
                  gpu.memcpy %seen, %scratch : memref<1000xi32>, memref<1000xi32>
                  gpu.memcpy %scratch, %x : memref<1000xi32>, memref<1000xi32>
                  return
                }
                """);
        int[] secret = new int[1000];
        Arrays.fill(secret, 0x5ec2e7);
        Map<String, Set<ProcessHandle>> executors = Map.of(ANN, new HashSet<>(), BOB, new HashSet<>());

        for (int round = 0; round < 3; round++) {
            for (String token : List.of(ANN, BOB)) {
                try (Workspace workspace = as(token).open("cpu")) {
                    executors.get(token).add(new Children(server).awaitBusyExecutor());
                    Tensor own = Tensor.of(token.equals(ANN) ? secret : new int[1000]);
                    DeviceBuffer seen = workspace.allocate(Type.i32, 1000);
                    workspace.run(probe, own, seen);
                    if (token.equals(BOB)) {
                        assertThat(seen.download().toIntArray()).doesNotContain(secret[0]);
                    }
                    workspace.run(probe, own, seen);
                    assertThat(seen.download()).isEqualTo(own);
                }
            }
        }

        assertThat(executors.get(ANN)).doesNotContainAnyElementsOf(executors.get(BOB));
    }

    @Test
    void tokensFile_edited_takesEffectWithoutARestart() throws Exception {
        String dan = "dan-0123456789abcdef";
        issuer.up = true;

        Files.writeString(directory.resolve("tokens"), TOKENS + "dan run " + dan);
        await(() -> rest(dan, "/v1/capabilities", "").statusCode() == 200);
        Files.writeString(directory.resolve("tokens"), TOKENS);
        await(() -> rest(dan, "/v1/capabilities", "").statusCode() == 401);

        assertThat(rest(ANN, "/v1/capabilities", "").statusCode()).isEqualTo(200);
    }

    @Test
    void ports_withoutTls_doNotAnswer() {
        try (KilnClient plain = KilnClient.builder(server.grpcAddress())
                .token(ANN)
                .maxAttempts(1)
                .build()) {
            assertThatThrownBy(plain::capabilities).hasMessageContaining("UNAVAILABLE");
        }
        assertThatThrownBy(() -> new RestClient(server).get("/v1/capabilities")).isInstanceOf(IOException.class);
    }
}
