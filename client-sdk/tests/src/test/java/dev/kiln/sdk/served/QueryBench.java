package dev.kiln.sdk.served;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.examples.tpch.Q1;
import dev.kiln.examples.tpch.Q3;
import dev.kiln.examples.tpch.Q6;
import dev.kiln.sdk.Attribute;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Workspace;
import dev.kiln.sdk.arrow.DeviceTable;
import dev.kiln.testing.TestServer;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The part "queries" of {@code kiln bench}: TPC-H at scale factor 1 on the CPU device, beside plain Java and DuckDB. A wrong result fails it. */
final class QueryBench {
    private static final int ROUNDS = 41;
    private static final int COMPILES = 7;

    private final Tpch data;
    private final KilnClient kiln;

    private QueryBench(Tpch data, KilnClient kiln) {
        this.data = data;
        this.kiln = kiln;
    }

    static void main() throws Exception {
        try (Tpch data = new Tpch(1);
                TestServer server = TestServer.start(Map.of());
                KilnClient kiln = KilnClient.forAddress(server.grpcAddress());
                Workspace cpu = kiln.open("cpu")) {
            DeviceTable customer = DeviceTable.upload(cpu, data.customer);
            DeviceTable orders = DeviceTable.upload(cpu, data.orders);
            DeviceTable items = DeviceTable.upload(cpu, data.lineitem);
            var java = new JavaQueries(data);
            var bench = new QueryBench(data, kiln);
            System.out.printf(
                    "%nTPC-H, %,d line items, median ms%n%-4s %8s %11s %8s %8s   Times as fast as Java, DuckDB%n",
                    items.rows(), "", "To PTX", "CPU device", "Java", "DuckDB");
            Program q1 = Q1.program(items.schema());
            Program q3 = Q3.program(customer.schema(), orders.schema(), items.schema());
            Program q6 = Q6.program(items.schema());
            DeviceTable summary = DeviceTable.allocate(cpu, Q1.RESULT, Q1.MAX_GROUPS);
            DeviceTable best = DeviceTable.allocate(cpu, Q3.RESULT, Q3.LIMIT);
            bench.report(
                    "Q1",
                    q1,
                    Tpch.Q1_SQL,
                    call -> bench.rows(summary, cpu.run(call.withArguments(DeviceTable.arguments(items, summary)))),
                    java::q1);
            bench.report(
                    "Q3",
                    q3,
                    Tpch.Q3_SQL,
                    call -> bench.rows(
                            best, cpu.run(call.withArguments(DeviceTable.arguments(customer, orders, items, best)))),
                    java::q3);
            bench.report(
                    "Q6",
                    q6,
                    Tpch.Q6_SQL,
                    call -> revenue(cpu.run(call.withArguments(DeviceTable.arguments(items)))),
                    java::q6);
        }
    }

    private List<List<BigDecimal>> rows(DeviceTable output, RunResult run) {
        return Tpch.rows(output.download(data.allocator, run.result(0).toLong()));
    }

    private static List<List<BigDecimal>> revenue(RunResult run) {
        return List.of(List.of(Tpch.number(new BigDecimal(run.result(0).toBigInteger(), 4))));
    }

    private void report(String name, Program program, String sql, Function<Call, ?> inKiln, Callable<?> inJava)
            throws Exception {
        Object expected = data.ask(sql);
        Call call = Call.forArtifact(kiln.compile(program).getArtifactId());
        List<Callable<?>> ways = List.of(() -> inKiln.apply(call), inJava, () -> data.ask(sql));
        double[][] times = new double[ways.size()][ROUNDS];
        for (int round = 0; round < ROUNDS; round++) {
            for (int way = 0; way < ways.size(); way++) {
                long start = System.nanoTime();
                Object answer = ways.get(way).call();
                times[way][round] = (System.nanoTime() - start) / 1e6;
                assertThat(answer).isEqualTo(expected);
            }
        }
        double own = median(times[0]);
        System.out.printf(
                "%-4s %8.0f %11.1f %8.1f %8.1f   %.2f, %.2f%n",
                name,
                compileMillis(program),
                own,
                median(times[1]),
                median(times[2]),
                median(times[1]) / own,
                median(times[2]) / own);
        if (!name.equals("Q3")) {
            System.out.println("     The target, to beat Java, is " + (own < median(times[1]) ? "met" : "MISSED"));
        }
    }

    /** An attribute makes each program new to the cache. */
    private double compileMillis(Program program) {
        return median(IntStream.range(0, COMPILES)
                .mapToDouble(round -> {
                    ModuleBuilder module = ModuleBuilder.forProgram(program);
                    module.setAttribute("bench.round", Attribute.integer(Type.i64, round));
                    Program fresh = module.build();
                    long start = System.nanoTime();
                    assertThat(kiln.compile(fresh, "sm_90a").getModulesList()).isNotEmpty();
                    return (System.nanoTime() - start) / 1e6;
                })
                .toArray());
    }

    private static double median(double[] times) {
        return Arrays.stream(times).sorted().toArray()[times.length / 2];
    }
}
