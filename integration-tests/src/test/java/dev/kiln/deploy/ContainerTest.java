package dev.kiln.deploy;

import static dev.kiln.deploy.Commands.attempt;
import static dev.kiln.deploy.Commands.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.github.dockerjava.api.model.Bind;
import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.DeviceRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.startupcheck.OneShotStartupCheckStrategy;
import org.testcontainers.containers.wait.strategy.Wait;

/** The real images. Building them takes many minutes and gigabytes, so it is done only on an engine that is named. */
class ContainerTest extends DeployedCases {
    private GenericContainer<?> kiln;

    @BeforeAll
    void start() {
        assumeTrue(System.getenv("DOCKER_HOST") != null, "DOCKER_HOST names no Docker engine");
        Commands.Result engine = attempt("sh", "-c", "docker version");
        assumeTrue(engine.status() == 0, "no Docker engine answers at DOCKER_HOST: " + engine.output());
        Bind secrets = Bind.parse(Fixtures.secrets() + ":/etc/kiln:ro");
        kiln = container("compile")
                .withCreateContainerCmdModifier(create -> create.getHostConfig().withBinds(secrets))
                .withEnv(Fixtures.secured("/etc/kiln"))
                .withEnv("KILN_EXECUTORS", "1")
                .withExposedPorts(8080, 9000)
                .waitingFor(Wait.forHealthcheck().withStartupTimeout(Duration.ofMinutes(3)));
        kiln.start();
    }

    @AfterAll
    void stop() {
        if (kiln != null) {
            kiln.stop();
        }
    }

    /** Testcontainers's own builder knows nothing of BuildKit. */
    private static GenericContainer<?> container(String target) {
        String image = "kiln-" + target + ":test";
        run("docker", "build", "--file=docker/Dockerfile", "--target=" + target, "--tag=" + image, ".");
        GenericContainer<?> container = new GenericContainer<>(image);
        return container
                .withTmpFs(Map.of("/tmp", "exec,mode=1777"))
                .withCreateContainerCmdModifier(create -> create.getHostConfig()
                        .withReadonlyRootfs(true)
                        .withCapDrop(Capability.ALL)
                        .withSecurityOpts(List.of("no-new-privileges")));
    }

    @Override
    String grpcAddress() {
        return kiln.getHost() + ":" + kiln.getMappedPort(9000);
    }

    @Override
    String httpAddress() {
        return kiln.getHost() + ":" + kiln.getMappedPort(8080);
    }

    @Test
    void conformance_inTheGpuImage_passes() {
        assumeTrue(attempt("sh", "-c", "nvidia-smi --list-gpus").status() == 0, "this host has no GPU");
        DeviceRequest gpus = new DeviceRequest().withCount(-1).withCapabilities(List.of(List.of("gpu")));

        try (GenericContainer<?> suite = container("gpu")) {
            suite.withCommand("conformance")
                    .withCreateContainerCmdModifier(
                            create -> create.getHostConfig().withDeviceRequests(List.of(gpus)))
                    .withStartupCheckStrategy(new OneShotStartupCheckStrategy().withTimeout(Duration.ofMinutes(30)))
                    .start();

            assertThat(suite.getLogs()).contains(" passed, 0 failed");
        }
    }
}
