package dev.kiln.deploy;

import static dev.kiln.deploy.Commands.attempt;
import static dev.kiln.deploy.Commands.run;
import static dev.kiln.deploy.Pods.mebibytes;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The manifests, applied to a real API server that enforces the restricted profile. */
@Timeout(300)
class KubernetesTest {
    private static ControlPlane cluster;
    private static Path manifests;

    @BeforeAll
    @Timeout(300)
    static void apply() throws Exception {
        cluster = new ControlPlane();
        cluster.start();
        manifests = Fixtures.fresh("manifests");
        run("cp", "--recursive", "k8s/.", manifests);
        run("scripts/make-secrets", manifests.resolve("base/secrets"));
        run(cluster.kubectl(), "apply", "--warnings-as-errors", "--kustomize", manifests.resolve("overlays/gpu"));
        // No autoscaler runs here, so the compile pool has one pod.
        cluster.await(() -> cluster.get("pods").get("items").size() == 4);
    }

    @AfterAll
    static void stop() {
        if (cluster != null) {
            cluster.close();
        }
    }

    @Test
    void namespace_podThatIsNotRestricted_refusesIt() {
        Commands.Result result = attempt(cluster.kubectl(), "run", "plain", "--image=kiln-compile");

        assertThat(result.status()).isNotZero();
        assertThat(result.output()).contains("violates PodSecurity \"restricted");
    }

    @ParameterizedTest
    @CsvSource({
        "service/kiln-compile, /spec/selector, kiln-compile, 1",
        "service/kiln-rest-compile, /spec/selector, kiln-compile, 1",
        "service/kiln-gpu, /spec/selector, kiln-gpu, 2",
        "service/kiln-rest-gpu, /spec/selector, kiln-gpu, 2",
        "service/valkey, /spec/selector, valkey, 1",
        "pdb/kiln-compile, /spec/selector/matchLabels, kiln-compile, 1",
        "pdb/kiln-gpu, /spec/selector/matchLabels, kiln-gpu, 2",
        "networkpolicy/kiln, /spec/podSelector/matchLabels, kiln, 3",
        "networkpolicy/kiln, /spec/egress/0/to/0/podSelector/matchLabels, valkey, 1",
        "networkpolicy/valkey, /spec/ingress/0/from/0/podSelector/matchLabels, kiln, 3"
    })
    void selector_ofEachObject_findsItsPods(String object, String field, String prefix, int count) throws IOException {
        String labels = cluster.get(object)
                .at(field)
                .propertyStream()
                .map(label -> label.getKey() + "=" + label.getValue().asText())
                .collect(Collectors.joining(","));

        assertThat(cluster.get("pods", "--selector=" + labels).get("items"))
                .hasSize(count)
                .allMatch(pod -> pod.at("/metadata/name").asText().startsWith(prefix + "-"));
    }

    @Test
    void references_toSecretsAndToTheScaledPool_exist() throws IOException {
        List<String> secrets = cluster.get("pods").findValuesAsText("secretName");

        assertThat(secrets).hasSize(10).isSubsetOf(cluster.get("secrets").findValuesAsText("name"));
        assertThat(cluster.get("hpa/kiln-compile")
                        .at("/spec/scaleTargetRef/name")
                        .asText())
                .isEqualTo("kiln-compile");
    }

    @Test
    void networkPolicy_always_letsDnsGoToANodesOwnCache() throws IOException {
        JsonNode rule = cluster.get("networkpolicy/kiln").at("/spec/egress/1");

        assertThat(rule.has("to")).isFalse();
        assertThat(rule.findValuesAsText("port")).containsExactly("53", "53");
    }

    @Test
    void gpuPool_always_asksForAGpuAndBalancesByCall() throws IOException {
        JsonNode pod = cluster.get("deployment/kiln-gpu").at("/spec/template/spec");

        assertThat(pod.at("/containers/0/resources/limits/nvidia.com~1gpu").asInt())
                .isEqualTo(1);
        assertThat(pod.at("/tolerations/0/key").asText()).isEqualTo("nvidia.com/gpu");
        assertThat(cluster.get("service/kiln-gpu").at("/spec/clusterIP").asText())
                .isEqualTo("None");
    }

    /** The sum is the one in docs/deployment.md. */
    @ParameterizedTest
    @CsvSource({"base, kiln-compile, 0", "overlays/cpu, kiln-compile, 256", "overlays/gpu, kiln-gpu, 512"})
    void pod_inEachOverlay_hasRoomForKilnsLimitsAndTimeToDrain(String overlay, String name, int executorSize)
            throws IOException {
        JsonNode pod = pod(overlay, name);
        JsonNode container = pod.at("/containers/0");
        Map<String, String> settings = Pods.settings(container);
        assertThat(settings.keySet()).isSubsetOf(Pods.knownSettings());
        int spares = Integer.parseInt(settings.get("KILN_SPARES"));
        // Each compiler but the spares may have a ptxas beside it.
        int compilers = 2 * Integer.parseInt(settings.get("KILN_COMPILERS")) + spares;
        int executors = Integer.parseInt(settings.get("KILN_EXECUTORS"));

        long needed = mebibytes(settings.get("KILN_JAVA_OPTIONS"))
                + 512
                + compilers * mebibytes(settings.get("KILN_MAX_COMPILE_MEMORY"));
        if (executors > 0) {
            needed += (executors + spares + Long.parseLong(settings.get("KILN_MAX_WORKSPACES")) + 8) * executorSize
                    + 2 * mebibytes(settings.get("KILN_MAX_HOST_MEMORY"));
        }

        assertThat(mebibytes(container.at("/resources/limits/memory").asText())).isBetween(needed, needed * 5 / 4);
        assertThat(pod.get("terminationGracePeriodSeconds").asLong())
                .isGreaterThan(container.at("/lifecycle/preStop/exec/command/1").asLong()
                        + Pods.seconds(settings.get("KILN_DRAIN_TIME")));
    }

    /** As the API server would have it, which also checks the whole overlay. */
    private static JsonNode pod(String overlay, String deployment) throws IOException {
        String objects = run(
                cluster.kubectl(),
                List.of("apply", "--dry-run=server", "--warnings-as-errors", "--output=json"),
                "--kustomize=" + manifests.resolve(overlay));
        return new ObjectMapper()
                .readTree(objects)
                .get("items")
                .valueStream()
                .filter(each -> each.get("kind").asText().equals("Deployment")
                        && each.at("/metadata/name").asText().equals(deployment))
                .findAny()
                .orElseThrow()
                .at("/spec/template/spec");
    }
}
