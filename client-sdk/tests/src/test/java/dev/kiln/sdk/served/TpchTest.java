package dev.kiln.sdk.served;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.examples.tpch.Q1;
import dev.kiln.examples.tpch.Q3;
import dev.kiln.examples.tpch.Q6;
import dev.kiln.sdk.Call;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Workspace;
import dev.kiln.sdk.arrow.DeviceTable;
import dev.kiln.testing.SharedClient;
import dev.kiln.testing.SuiteSettings;
import dev.kiln.v1.KernelProfile;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class TpchTest {
    private static Tpch data;
    private static Workspace workspace;
    private static DeviceTable customer;
    private static DeviceTable orders;
    private static DeviceTable lineitem;

    @BeforeAll
    static void upload() throws SQLException {
        data = new Tpch(0.01);
        workspace = SharedClient.KILN.open("cpu");
        customer = DeviceTable.upload(workspace, data.customer);
        orders = DeviceTable.upload(workspace, data.orders);
        lineitem = DeviceTable.upload(workspace, data.lineitem);
    }

    @AfterAll
    static void close() throws SQLException {
        workspace.close();
        data.close();
    }

    private static RunResult asOnAGpu(Program program, DeviceTable... tables) {
        return workspace.run(Call.forProgram(program)
                .withOptions(SuiteSettings.inGpuShapes("cpu"))
                .withSanitize()
                .withProfile()
                .withArguments(DeviceTable.arguments(tables)));
    }

    /** Requires one kernel to read the table, and all together to touch at most a tenth more than these bytes of each row. */
    private static void assertOnePass(RunResult result, int rowBytes) {
        List<Long> used = result.profile().getKernelsList().stream()
                .map(KernelProfile::getGlobalBytesUsed)
                .toList();
        assertThat(used).filteredOn(bytes -> bytes > 4 * lineitem.rows()).hasSize(1);
        assertThat(used.stream().mapToLong(Long::longValue).sum()).isLessThan(lineitem.rows() * rowBytes * 11 / 10);
    }

    @Test
    void q1_inBothShapes_agreesWithDuckDbInOnePass() throws SQLException {
        DeviceTable out = DeviceTable.allocate(workspace, Q1.RESULT, Q1.MAX_GROUPS);

        RunResult result = asOnAGpu(Q1.program(lineitem.schema()), lineitem, out);

        assertThat(data.ask(Tpch.Q1_SQL))
                .hasSize(4)
                .isEqualTo(Tpch.rows(Q1.run(workspace, lineitem, data.allocator)))
                .isEqualTo(
                        Tpch.rows(out.download(data.allocator, result.result(0).toLong())));
        assertOnePass(result, 4 * 16 + 4 + 2);
    }

    @Test
    void q3_inBothShapes_agreesWithDuckDb() throws SQLException {
        DeviceTable out = DeviceTable.allocate(workspace, Q3.RESULT, Q3.LIMIT);

        RunResult result = asOnAGpu(
                Q3.program(customer.schema(), orders.schema(), lineitem.schema()), customer, orders, lineitem, out);

        assertThat(data.ask(Tpch.Q3_SQL))
                .hasSize(Q3.LIMIT)
                .isEqualTo(Tpch.rows(Q3.run(workspace, customer, orders, lineitem, data.allocator)))
                .isEqualTo(
                        Tpch.rows(out.download(data.allocator, result.result(0).toLong())));
    }

    @Test
    void q6_inBothShapes_agreesWithDuckDbInOnePass() throws SQLException {
        RunResult result = asOnAGpu(Q6.program(lineitem.schema()), lineitem);

        assertThat(data.ask(Tpch.Q6_SQL).getFirst().getFirst())
                .isPositive()
                .isEqualByComparingTo(Q6.run(workspace, lineitem))
                .isEqualByComparingTo(new BigDecimal(result.result(0).toBigInteger(), 4));
        assertOnePass(result, 3 * 16 + 4);
    }

    @Test
    void plainJava_whichTheBenchmarkTimes_agreesWithDuckDb() throws SQLException {
        var java = new JavaQueries(data);

        assertThat(List.of(java.q1(), java.q3(), java.q6()))
                .isEqualTo(List.of(data.ask(Tpch.Q1_SQL), data.ask(Tpch.Q3_SQL), data.ask(Tpch.Q6_SQL)));
    }
}
