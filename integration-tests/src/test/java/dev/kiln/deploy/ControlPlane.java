package dev.kiln.deploy;

import static dev.kiln.deploy.Commands.tool;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;

/** Kubernetes with no nodes, on loopback: etcd, the API server, and the controllers that make pods of Deployments. */
final class ControlPlane implements AutoCloseable {
    private final String kubectl = tool("KILN_KUBECTL");
    private final Path directory = Fixtures.fresh("kubernetes");
    private final Path config = directory.resolve("kubeconfig");
    private final List<Process> processes = new ArrayList<>();

    void start() throws Exception {
        String etcd = "http://127.0.0.1:" + freePort();
        String peers = "http://127.0.0.1:" + freePort();
        int port = freePort();
        String token = UUID.randomUUID().toString();
        Path certificate = Fixtures.secrets().resolve("tls.crt");
        Path key = Fixtures.secrets().resolve("tls.key");
        Files.writeString(config, """
                {apiVersion: v1, kind: Config, current-context: test,
                 clusters: [{name: test, cluster: {server: "https://127.0.0.1:%d", certificate-authority: "%s"}}],
                 users: [{name: test, user: {token: "%s"}}],
                 contexts: [{name: test, context: {cluster: test, user: test, namespace: kiln}}]}
                """.formatted(port, certificate, token));
        launch(
                "KILN_ETCD",
                "--data-dir=" + directory.resolve("etcd"),
                "--listen-client-urls=" + etcd,
                "--advertise-client-urls=" + etcd,
                "--listen-peer-urls=" + peers,
                "--initial-advertise-peer-urls=" + peers,
                "--initial-cluster=default=" + peers);
        launch(
                "KILN_KUBE_APISERVER",
                "--etcd-servers=" + etcd,
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--secure-port=" + port,
                "--tls-cert-file=" + certificate,
                "--tls-private-key-file=" + key,
                "--token-auth-file=" + Files.writeString(directory.resolve("users"), token + ",a,a,system:masters"),
                "--authorization-mode=RBAC",
                "--service-account-issuer=test",
                "--service-account-key-file=" + certificate,
                "--service-account-signing-key-file=" + key,
                "--service-cluster-ip-range=10.0.0.0/24");
        await(() -> Commands.attempt(kubectl(), "get", "--raw=/readyz").status() == 0);
        launch(
                "KILN_KUBE_CONTROLLER_MANAGER",
                "--kubeconfig=" + config,
                "--controllers=deployment,replicaset,serviceaccount,disruption",
                "--leader-elect=false",
                "--secure-port=0");
    }

    /** The start of a command line for this cluster, and never for the user's own. */
    List<String> kubectl() {
        return List.of(kubectl, "--kubeconfig=" + config, "--cache-dir=" + directory.resolve("cache"));
    }

    JsonNode get(String... what) throws IOException {
        return new ObjectMapper().readTree(Commands.run(kubectl(), "get", "--output=json", List.of(what)));
    }

    /** The test's timeout bounds the wait. */
    void await(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            assertThat(processes).as("the logs are in %s", directory).allMatch(Process::isAlive);
            Thread.sleep(500);
        }
    }

    private void launch(String variable, String... options) throws IOException {
        Process process = Commands.command(tool(variable), List.of(options))
                .redirectOutput(directory.resolve(variable + ".log").toFile())
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        processes.add(process);
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    @Override
    public void close() {
        processes.forEach(process -> process.destroyForcibly().onExit().join());
    }
}
