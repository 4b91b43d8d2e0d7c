package dev.kiln.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.kiln.examples.Saxpy;
import dev.kiln.sdk.DeviceBuffer;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Workspace;
import dev.kiln.server.FakeDriver;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Both images' files in a minimal Debian, each with the settings and mounts that its pods have. */
@Timeout(600)
class MinimalRootTest extends DeployedCases {
    private MinimalRoot gpuImage;
    private TestServer server;

    @BeforeAll
    void start() throws Exception {
        gpuImage = new MinimalRoot("gpu");
        gpuImage.addDriver(Path.of(FakeDriver.build(Fixtures.fresh("driver"))));
        server = startPod(gpuImage, "overlays/gpu/pool");
    }

    @AfterAll
    void stop() {
        if (server != null) {
            MinimalRoot.stop(server);
        }
    }

    private static TestServer startPod(MinimalRoot image, String pool) throws IOException {
        Map<String, String> settings = new HashMap<>();
        for (String directory : List.of("pool", pool)) {
            Path file = TestServer.root().resolve("k8s", directory, "deployment.yaml");
            JsonNode container = new YAMLMapper().readTree(file.toFile()).at("/spec/template/spec/containers/0");
            settings.putAll(Pods.settings(container));
            for (JsonNode mount : container.path("volumeMounts")) {
                if (mount.has("readOnly")) {
                    image.add(Fixtures.secrets(), mount.get("mountPath").asText());
                }
            }
        }
        // Its host has a name only in a cluster.
        settings.remove("KILN_SHARED_CACHE_URL");
        settings.put("KILN_SPARES", "0");
        return image.start(settings);
    }

    @Override
    String grpcAddress() {
        return server.grpcAddress();
    }

    @Override
    String httpAddress() {
        return server.httpAddress();
    }

    @Test
    void processes_inTheImage_haveNoPrivilege() throws IOException {
        List<ProcessHandle> all = server.process().descendants().toList();

        assertThat(all).hasSizeGreaterThan(2);
        for (ProcessHandle process : all) {
            assertThat(Files.readString(Path.of("/proc/" + process.pid(), "status")))
                    .contains("Uid:\t10001\t10001", "CapEff:\t0000000000000000");
        }
    }

    @Test
    void gpuImage_withADriver_reachesIt() throws IOException {
        try (KilnClient kiln = client(grpcAddress());
                Workspace workspace = kiln.open("cuda")) {
            DeviceBuffer buffer = workspace.upload(Tensor.of(new float[] {1, 2, 3}));

            assertThat(buffer.download().toFloatArray()).containsExactly(1, 2, 3);
        }
    }

    @Test
    void gpuImage_withNoDriver_stopsAndNamesTheSetting() throws IOException {
        MinimalRoot image = new MinimalRoot("compile");

        assertThatThrownBy(() -> MinimalRoot.stop(image.start(Map.of(
                        "KILN_MIN_GPUS", Stage.named("gpu").environment().get("KILN_MIN_GPUS"),
                        "KILN_COMPILERS", "1",
                        "KILN_EXECUTORS", "1",
                        "KILN_SPARES", "0"))))
                .hasMessageContaining("kiln.min-gpus is 1, but the server found 0");
    }

    @Test
    void compileImage_asItsPod_onlyCompilesAndIsHealthyUntilStopped() throws IOException {
        MinimalRoot image = new MinimalRoot("compile");
        TestServer pod = startPod(image, "base/compile");
        Map<String, String> probe = Map.of(
                "KILN_TLS_CERTIFICATE",
                "set",
                "KILN_HTTP_PORT",
                pod.httpAddress().replaceFirst(".*:", ""));
        try (KilnClient kiln = client(pod.grpcAddress())) {
            assertThat(kiln.compile(Saxpy.program()).getModules(0).getPtx()).contains(".entry saxpy");
            assertThat(kiln.capabilities().getDevicesList()).isEmpty();
            assertThatThrownBy(() -> kiln.run(Saxpy.program())).hasMessageContaining("kiln.executors is 0");
            assertThat(image.healthCheckPasses(probe)).isTrue();
        } finally {
            MinimalRoot.stop(pod);
        }

        assertThat(image.healthCheckPasses(probe)).isFalse();
        assertThat(pod.log()).doesNotContain("warm-up failed", "\"ERROR\"");
        try (Stream<Path> files = Files.walk(image.file("/var/lib/kiln/cache"))) {
            assertThat(files).as("the disk cache").anyMatch(Files::isRegularFile);
        }
    }
}
