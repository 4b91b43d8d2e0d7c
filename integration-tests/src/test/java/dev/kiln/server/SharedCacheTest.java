package dev.kiln.server;

import static dev.kiln.server.Children.await;
import static dev.kiln.server.Refusals.refused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.Reason;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileResponse;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Two replicas, with no disk cache, and a real Valkey. One talks to it in the clear, and the other by TLS. */
@Timeout(600)
class SharedCacheTest {
    private static final int CLIENTS = 4;

    private static Valkey valkey;
    private static Replica one;
    private static Replica other;

    /** A server that comes back on the same port. */
    private static final class Replica {
        final Map<String, String> settings = new HashMap<>();
        final KilnClient client;
        TestServer server;

        Replica(Map<String, String> common, String url) {
            settings.putAll(common);
            settings.put("KILN_SHARED_CACHE_URL", url);
            server = TestServer.start(settings);
            settings.put("KILN_GRPC_PORT", server.grpcAddress().replaceFirst(".*:", ""));
            client = KilnClient.forAddress(server.grpcAddress());
        }

        void kill() {
            server.process().destroyForcibly();
            server.close();
        }
    }

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        Certificates certificates = new Certificates(directory);
        certificates.make("valkey", "CN=valkey", "");
        int tlsPort = Valkey.freePort();
        valkey = new Valkey(
                directory,
                "--tls-port",
                String.valueOf(tlsPort),
                "--tls-cert-file",
                certificates.certificate("valkey").toString(),
                "--tls-key-file",
                certificates.key("valkey").toString(),
                "--tls-auth-clients",
                "no");
        Path key = Files.writeString(directory.resolve("key"), "0123456789abcdef".repeat(2));
        Path password = Files.writeString(directory.resolve("password"), "\uFEFF" + Valkey.PASSWORD + "\r\n");
        Map<String, String> common = Map.of(
                "KILN_EXECUTORS",
                "1",
                "KILN_SPARES",
                "0",
                "KILN_WARM_UP",
                "false",
                "KILN_DISK_CACHE_SIZE",
                "0",
                "KILN_SHARED_CACHE_KEY_FILE",
                key.toString(),
                "KILN_SHARED_CACHE_PASSWORD_FILE",
                password.toString(),
                "KILN_SHARED_CACHE_CA",
                certificates.certificate("valkey").toString());
        one = new Replica(common, valkey.url());
        other = new Replica(common, "rediss://" + Valkey.USER + "@127.0.0.1:" + tlsPort);
        assertThat(one.server.log() + other.server.log()).doesNotContain("cache is down");
    }

    @AfterAll
    static void stop() {
        for (Replica replica : new Replica[] {one, other}) {
            if (replica != null) {
                replica.client.close();
                replica.server.close();
            }
        }
        valkey.close();
    }

    /** An earlier test may have taken Valkey down. */
    @BeforeEach
    void awaitSharing() throws Exception {
        await(() -> {
            Numbered program = Numbered.next();
            program.compile(one.client);
            Thread.sleep(100);
            return program.compile(other.client).getCacheHit();
        });
    }

    @Test
    void compile_onOneReplica_isServedAndRunByIdOnTheOther() {
        Numbered program = Numbered.next();

        CompileResponse compiled = program.compile(other.client);

        program.runById(compiled.getArtifactId(), one.client::run);
        assertThat(compiled.getCacheHit()).isFalse();
        assertThat(program.compile(one.client))
                .isEqualTo(compiled.toBuilder().setCacheHit(true).build());
    }

    @Test
    void read_entriesWereChangedOrSwapped_takesNone() throws Exception {
        valkey.ask("FLUSHALL");
        Numbered changed = Numbered.next();
        String id = changed.compile(one.client).getArtifactId();
        awaitEntriesOf(changed);
        onEveryKey("local v = redis.call('GET', k) redis.call('SET', k, (v:gsub(' %d', ' 7654321')))"
                .formatted(changed.number()));

        refused(Reason.ARTIFACT_NOT_FOUND, () -> changed.runById(id, other.client::run));
        assertThat(changed.compile(other.client).getCacheHit()).isFalse();

        awaitEntriesOf(changed);
        Numbered swapped = Numbered.next();
        swapped.compile(one.client);
        awaitEntriesOf(swapped);
        onEveryKey("local v = redis.call('GET', keys[1]) redis.call('SET', keys[1], redis.call('GET', k))"
                + " redis.call('SET', k, v)");

        assertThat(swapped.compile(other.client).getCacheHit()).isFalse();
    }

    @Test
    void compile_valkeyHangsOrIsFull_goesOn() throws Exception {
        valkey.ask("CONFIG SET maxmemory 1");
        Numbered program = Numbered.next();
        program.runById(program.compile(one.client).getArtifactId(), one.client::run);
        valkey.ask("CONFIG SET maxmemory 0");

        valkey.signal("STOP");
        try {
            for (int i = 0; i < 20; i++) {
                Numbered.next().compile(one.client);
            }
        } finally {
            valkey.signal("CONT");
        }

        awaitSharing();
    }

    /** Its name then stands for the new primary, but the old one keeps its connections. */
    @Test
    void write_toAPrimaryThatHasBecomeAReplica_connectsAnew() throws Exception {
        try (ServerSocket primary = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
            valkey.ask("REPLICAOF 127.0.0.1 " + primary.getLocalPort());
            Numbered.next().compile(one.client);
            await(() -> one.server.log().matches("(?s).*cache is down[^\\n]*READONLY.*"));
        } finally {
            valkey.ask("REPLICAOF NO ONE");
        }
        awaitSharing();
    }

    @Test
    void load_eachProcessKilledInTurn_losesNoCall() throws Exception {
        AtomicBoolean over = new AtomicBoolean();
        AtomicInteger done = new AtomicInteger();
        try (KilnClient both = KilnClient.forAddress(one.server.grpcAddress() + "," + other.server.grpcAddress())) {
            List<CompletableFuture<Void>> clients = Stream.generate(
                            () -> CompletableFuture.runAsync(() -> work(both, over, done), Thread::startVirtualThread))
                    .limit(CLIENTS)
                    .toList();
            try {
                for (Replica replica : List.of(one, other)) {
                    awaitMore(done, clients);
                    replica.kill();
                    awaitMore(done, clients);
                    try (Workspace workspace = both.open("cpu")) {
                        assertThat(workspace.device().getName()).isEqualTo("cpu");
                    }
                    replica.server = TestServer.start(replica.settings);
                }
                valkey.close();
                awaitMore(done, clients);
                valkey.start();
                awaitMore(done, clients);
            } finally {
                over.set(true);
            }
            clients.forEach(CompletableFuture::join);
        }

        awaitSharing();
    }

    /** The pause leaves two cores time to start a replica. */
    private static void work(KilnClient kiln, AtomicBoolean over, AtomicInteger done) {
        while (!over.get()) {
            Numbered program = Numbered.next();
            program.runById(program.compile(kiln).getArtifactId(), kiln::run);
            done.incrementAndGet();
            LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
        }
    }

    /** A client ends early only by failing. */
    private static void awaitMore(AtomicInteger done, List<CompletableFuture<Void>> clients) throws Exception {
        int goal = done.get() + 4 * CLIENTS;
        await(() -> {
            clients.forEach(client -> client.getNow(null));
            return done.get() >= goal;
        });
    }

    /** Replicas write in the background, so an earlier program's entries may still arrive: all keys cannot be counted. */
    private static void awaitEntriesOf(Numbered program) throws Exception {
        String lua = "if redis.call('GET', k):find(' %d') then found = found + 1 end".formatted(program.number());
        await(() -> onEveryKey(lua).equals(":2"));
    }

    /** Runs Lua for each key {@code k} of {@code keys}, and returns what it has counted in {@code found}. */
    private static String onEveryKey(String lua) throws Exception {
        String script = "local keys, found = redis.call('KEYS', '*'), 0 for _, k in ipairs(keys) do " + lua
                + " end return found";
        String answer = valkey.ask("EVAL \"" + script + "\" 0");
        assertThat(answer).startsWith(":");
        return answer;
    }
}
