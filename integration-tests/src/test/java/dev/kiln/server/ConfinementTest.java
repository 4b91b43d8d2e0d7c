package dev.kiln.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.protocol.Role;
import dev.kiln.testing.TestServer;
import dev.kiln.v1.CompileOptions;
import dev.kiln.v1.GetCapabilitiesRequest;
import dev.kiln.v1.GetCapabilitiesResponse;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code probing_cuda.c} runs inside an executor, and tries the files, sockets and process that this test makes for it. */
@Timeout(300)
class ConfinementTest {
    private static final int PROBES = 20;

    @TempDir
    Path directory;

    private final Map<String, String> settings =
            new HashMap<>(Map.of("KILN_EXECUTORS", "1", "KILN_SPARES", "0", "KILN_WARM_UP", "false"));
    private ServerSocket port;
    private DatagramSocket udpPort;
    private ServerSocketChannel socket;
    private Process bystander;
    private Path report;

    @BeforeEach
    void makeTargets() throws Exception {
        port = new ServerSocket(0, 8, InetAddress.ofLiteral("127.0.0.1"));
        udpPort = new DatagramSocket(port.getLocalSocketAddress());
        socket = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(directory.resolve("socket")));
        bystander = new ProcessBuilder("sleep", "300").start();
        report = Files.createDirectory(directory.resolve("out")).resolve("report");
        Path cache = Files.createDirectory(directory.resolve("cache"));
        settings.putAll(Map.of(
                "PROBE_REPORT", report.toString(),
                "PROBE_SECRET",
                        Files.writeString(directory.resolve("secret"), "secret").toString(),
                "PROBE_CACHE", cache.toString(),
                "PROBE_PROCESS", String.valueOf(bystander.pid()),
                "PROBE_PORT", String.valueOf(port.getLocalPort()),
                "PROBE_SOCKET", directory.resolve("socket").toString()));
        settings.put(
                "KILN_WORKER_ENVIRONMENT",
                String.join(
                        ",",
                        settings.keySet().stream()
                                .filter(name -> name.startsWith("PROBE_"))
                                .toList()));
        settings.put("KILN_WORKER_WRITABLE_PATHS", report.getParent().toString());
        settings.put("KILN_CACHE_DIRECTORY", cache.toString());
        settings.put("SERVERS_SECRET", "secret");
        Path libraries = Files.createDirectory(directory.resolve("lib"));
        FakeDriver.compile("probing_cuda.c", libraries.resolve("libcuda.so.1"));
        settings.put("LD_LIBRARY_PATH", libraries.toString());
    }

    @AfterEach
    void removeTargets() throws IOException {
        bystander.destroy();
        port.close();
        udpPort.close();
        socket.close();
    }

    @Test
    void executor_confined_doesOnlyWhatTheDriverNeeds() throws Exception {
        try (TestServer server = TestServer.start(settings)) {
            GetCapabilitiesResponse capabilities = capabilities(server);
            assumeTrue(capabilities.getConfined(), capabilities.getConfinementGapsList()::toString);

            assertOnlyTheseSucceeded("driver");
            assertThat(capabilities.getConfinementGapsList()).isEmpty();
            for (Role role : Role.values()) {
                assertThat(threadStatuses(new Children(server).all(role).getFirst()))
                        .hasSizeGreaterThan(5)
                        .allSatisfy(status -> assertThat(status)
                                .contains("Seccomp:\t2", "NoNewPrivs:\t1")
                                .containsPattern("CapPrm:\t0{15}[0246]"));
            }
        }
    }

    /** This ptxas is a program that makes the same tries, in place of the executor. */
    @Test
    void ptxas_confined_reachesNoMoreThanAChildButMayStartPrograms() throws Exception {
        Path ptxas = directory.resolve("ptxas");
        FakeDriver.link("probing_cuda.c", ptxas, "-DPROGRAM");
        settings.putAll(Map.of("KILN_PTXAS", ptxas.toString(), "KILN_EXECUTORS", "0"));
        try (TestServer server = TestServer.start(settings);
                GrpcClient client = new GrpcClient(server)) {
            assertThatThrownBy(() -> client.kiln()
                            .compile(Requests.compileIncrement().toBuilder()
                                    .setOptions(CompileOptions.newBuilder().setCubin(true))
                                    .build()))
                    .hasMessageContaining("ptxas refused the PTX, with status 3");
        }
        assumeTrue(capabilities(TestServer.shared()).getConfined(), "the kernel cannot confine a process");
        assertOnlyTheseSucceeded("driver (makes|listens|reads)|call (forks|reaches execve)");
    }

    /** Shows too that it is the confinement which makes the probes fail. */
    @Test
    void executor_confinementOff_doesEverythingAndSaysSo() throws Exception {
        settings.put("KILN_CONFINEMENT", "off");
        try (TestServer server = TestServer.start(settings)) {
            assertOnlyTheseSucceeded("driver|file|call");
            assertReportsGap(server, "kiln.confinement is off");
        }
    }

    @Test
    void serve_kernelWithoutLandlock_keepsSeccompAndSaysSo() throws Exception {
        hideLandlock();
        try (TestServer server = TestServer.start(settings)) {
            assertThat(Files.readAllLines(report)).contains("file is read: yes", "call connects by TCP: no");
            assertReportsGap(server, "Landlock");
        }
    }

    @Test
    void serve_requiredOfAKernelWithoutLandlock_stops() throws Exception {
        hideLandlock();
        settings.put("KILN_CONFINEMENT", "required");

        assertThatThrownBy(() -> TestServer.start(settings))
                .hasMessageContainingAll("kiln.confinement is required", "Landlock", "Kiln cannot start");
    }

    @Test
    void serve_cacheWhereWorkersMayRead_stops() {
        settings.put("KILN_WORKER_READABLE_PATHS", directory + "," + directory.resolve("missing"));

        assertThatThrownBy(() -> TestServer.start(settings))
                .hasMessageContainingAll(
                        "kiln.cache-directory is '" + directory.resolve("cache") + "', which programs could read",
                        "kiln.worker-readable-paths has '" + directory.resolve("missing"));
    }

    private void hideLandlock() throws Exception {
        Path library = directory.resolve("old_kernel.so");
        FakeDriver.compile("old_kernel.c", library);
        settings.put("LD_PRELOAD", library.toString());
    }

    private void assertOnlyTheseSucceeded(String firstWords) throws IOException {
        assertThat(Files.readAllLines(report))
                .hasSize(PROBES)
                .allSatisfy(
                        line -> assertThat(line).endsWith(line.matches("(" + firstWords + ")\\b.*") ? "yes" : "no"));
    }

    private static void assertReportsGap(TestServer server, String gap) {
        GetCapabilitiesResponse capabilities = capabilities(server);
        assertThat(capabilities.getConfined()).isFalse();
        assertThat(capabilities.getConfinementGapsList())
                .singleElement()
                .asString()
                .contains(gap);
        assertThat(server.log()).contains("WARN", capabilities.getConfinementGaps(0));
    }

    private static GetCapabilitiesResponse capabilities(TestServer server) {
        try (GrpcClient client = new GrpcClient(server)) {
            return client.kiln().getCapabilities(GetCapabilitiesRequest.getDefaultInstance());
        }
    }

    private static List<String> threadStatuses(ProcessHandle process) throws IOException {
        try (Stream<Path> threads = Files.list(Children.proc(process, "task"))) {
            return threads.map(thread -> Children.read(process, "task/" + thread.getFileName() + "/status"))
                    .filter(status -> !status.isEmpty())
                    .toList();
        }
    }
}
