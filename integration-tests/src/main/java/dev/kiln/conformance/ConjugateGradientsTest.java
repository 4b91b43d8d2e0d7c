package dev.kiln.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.kiln.examples.ConjugateGradients;
import dev.kiln.sdk.Workspace;
import dev.kiln.testing.TestServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Scanner;
import org.junit.jupiter.api.Test;

/** The example solves (L + I) x = b, where L is a graph's Laplacian. The reference is the x from which b was made. */
class ConjugateGradientsTest extends OnEachDevice {
    private record Edge(int from, int to) {}

    private record Entry(int row, int column, double value) {}

    @Test
    void solve_gridWithRandomShortcuts_convergesWithOneUpload() {
        int side = 40;
        List<Edge> edges = new ArrayList<>();
        for (int node = 0; node < side * (side - 1); node++) {
            edges.add(new Edge(node, node + side));
            edges.add(new Edge(node, node + 1));
            edges.add(new Edge(node, random.nextInt(side * side)));
        }

        assertSolves(side * side, edges);
    }

    /** SuiteSparse's HB/jagmesh7, in the Matrix Market format, is not Kiln's to ship. */
    @Test
    void solve_jagmesh7_convergesWithOneUpload() throws IOException {
        Path file = Path.of(System.getenv().getOrDefault("KILN_MATRICES", TestServer.root() + "/../shared/matrices"))
                .resolve("jagmesh7.mtx");
        assumeTrue(Files.exists(file), "there is no " + file + "; KILN_MATRICES names its directory");
        List<Edge> edges = new ArrayList<>();
        int nodes;
        try (Scanner numbers = new Scanner(Files.readString(file, UTF_8).replaceAll("(?m)^.?%.*", ""))) {
            nodes = numbers.nextInt();
            assertThat(numbers.nextInt()).isEqualTo(nodes);
            for (int left = numbers.nextInt(); left > 0; left--) {
                edges.add(new Edge(numbers.nextInt() - 1, numbers.nextInt() - 1));
            }
        }

        assertThat(nodes).isEqualTo(1138);
        assertSolves(nodes, edges);
    }

    private void assertSolves(int nodes, List<Edge> edges) {
        List<Entry> entries = laplacianPlusIdentity(nodes, edges);
        double[] x = random.doubles(nodes, -1, 1).toArray();
        double[] b = new double[nodes];
        entries.forEach(entry -> b[entry.row] += entry.value * x[entry.column]);

        try (Workspace workspace = Kiln.CLIENT.open(device);
                var solver = new ConjugateGradients(
                        Kiln.CLIENT,
                        workspace,
                        entries.stream().mapToInt(Entry::row).toArray(),
                        entries.stream().mapToInt(Entry::column).toArray(),
                        entries.stream().mapToDouble(Entry::value).toArray())) {
            ConjugateGradients.Solution solution = solver.solve(b, 1e-12, 200);

            assertThat(solution.residual()).isLessThanOrEqualTo(1e-12);
            assertThat(solution.steps()).isBetween(10, 100);
            assertThat(solution.x().toDoubleArray()).containsExactly(x, within(1e-9));
            assertThat(solution.transferredBytes() / solution.steps())
                    .as("a step moves a few numbers, and neither the matrix nor a vector")
                    .isLessThan(100);
        }
        Tools.assemble(ConjugateGradients.program());
    }

    private List<Entry> laplacianPlusIdentity(int nodes, List<Edge> edges) {
        double[] degrees = new double[nodes];
        List<Entry> entries = new ArrayList<>();
        for (Edge edge : edges) {
            if (edge.from != edge.to) {
                entries.add(new Entry(edge.from, edge.to, -1));
                entries.add(new Entry(edge.to, edge.from, -1));
                degrees[edge.from]++;
                degrees[edge.to]++;
            }
        }
        for (int node = 0; node < nodes; node++) {
            entries.add(new Entry(node, node, degrees[node] + 1));
        }
        Collections.shuffle(entries, random);
        return entries;
    }
}
