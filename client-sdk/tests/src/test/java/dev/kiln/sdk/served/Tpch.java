package dev.kiln.sdk.served;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.trino.tpch.CustomerGenerator;
import io.trino.tpch.Distributions;
import io.trino.tpch.LineItemGenerator;
import io.trino.tpch.OrderGenerator;
import io.trino.tpch.TextPool;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.TinyIntVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;

/** TPC-H's generated tables, with the columns that the examples use, in Arrow and in DuckDB. */
final class Tpch implements AutoCloseable {
    static final String Q1_SQL = """
            SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum(l_extendedprice * (1 - l_discount)),
                sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
            FROM lineitem WHERE l_shipdate <= DATE '1998-09-02' GROUP BY ALL ORDER BY 1, 2""";
    static final String Q3_SQL = """
            SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)), o_orderdate - DATE '1970-01-01', o_shippriority
            FROM customer JOIN orders ON c_custkey = o_custkey JOIN lineitem ON l_orderkey = o_orderkey
            WHERE c_mktsegment = 'BUILDING' AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
            GROUP BY ALL ORDER BY 2 DESC, 3 LIMIT 10""";
    static final String Q6_SQL = """
            SELECT sum(l_extendedprice * l_discount) FROM lineitem
            WHERE l_shipdate BETWEEN DATE '1994-01-01' AND DATE '1994-12-31' AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""";

    /** The generator otherwise makes 300 MB of text for comments, which no query here reads. */
    private static final TextPool COMMENTS = new TextPool(1 << 16, Distributions.getDefaultDistributions());

    private static final Map<String, ArrowType> TYPES = Map.of(
            "BIGINT", new ArrowType.Int(64, true),
            "INTEGER", new ArrowType.Int(32, true),
            "TINYINT", new ArrowType.Int(8, true),
            "DECIMAL(15,2)", new ArrowType.Decimal(15, 2, 128),
            "DATE", new ArrowType.Date(DateUnit.DAY),
            "VARCHAR", ArrowType.Utf8.INSTANCE);

    final BufferAllocator allocator = new RootAllocator();
    final VectorSchemaRoot customer;
    final VectorSchemaRoot orders;
    final VectorSchemaRoot lineitem;
    private final DuckDBConnection duck;

    Tpch(double scale) throws SQLException {
        duck = (DuckDBConnection) DriverManager.getConnection("jdbc:duckdb:");
        Distributions words = Distributions.getDefaultDistributions();
        customer = load(
                "customer",
                "c_custkey BIGINT, c_mktsegment VARCHAR",
                new CustomerGenerator(scale, 1, 1, words, COMMENTS),
                row -> List.of(row.getCustomerKey(), row.getMarketSegment()));
        orders = load(
                "orders",
                "o_orderkey BIGINT, o_custkey BIGINT, o_orderdate DATE, o_shippriority INTEGER",
                new OrderGenerator(scale, 1, 1, words, COMMENTS),
                row -> List.of(
                        row.getOrderKey(),
                        row.getCustomerKey(),
                        LocalDate.ofEpochDay(row.getOrderDate()),
                        row.getShipPriority()));
        lineitem = load(
                "lineitem",
                "l_orderkey BIGINT, l_quantity DECIMAL(15,2), l_extendedprice DECIMAL(15,2), l_discount DECIMAL(15,2), l_tax DECIMAL(15,2),"
                        + " l_returnflag TINYINT, l_linestatus TINYINT, l_shipdate DATE",
                new LineItemGenerator(scale, 1, 1, words, COMMENTS),
                row -> List.of(
                        row.getOrderKey(),
                        BigDecimal.valueOf(100 * row.getQuantity(), 2),
                        BigDecimal.valueOf(row.getExtendedPriceInCents(), 2),
                        BigDecimal.valueOf(row.getDiscountPercent(), 2),
                        BigDecimal.valueOf(row.getTaxPercent(), 2),
                        (byte) row.getReturnFlag().charAt(0),
                        (byte) row.getStatus().charAt(0),
                        LocalDate.ofEpochDay(row.getShipDate())));
    }

    private <R> VectorSchemaRoot load(String name, String columns, Iterable<R> rows, Function<R, List<Object>> values)
            throws SQLException {
        try (Statement statement = duck.createStatement()) {
            statement.execute("CREATE TABLE " + name + " (" + columns + ")");
        }
        VectorSchemaRoot batch = VectorSchemaRoot.create(
                new Schema(Stream.of(columns.split(", ", -1))
                        .map(column -> column.split(" ", -1))
                        .map(words -> Field.notNullable(words[0], TYPES.get(words[1])))
                        .toList()),
                allocator);
        int count = 0;
        try (DuckDBAppender appender = duck.createAppender(DuckDBConnection.DEFAULT_SCHEMA, name)) {
            for (R row : rows) {
                appender.beginRow();
                List<Object> cells = values.apply(row);
                for (int i = 0; i < cells.size(); i++) {
                    append(cells.get(i), appender, batch.getVector(i), count);
                }
                appender.endRow();
                count++;
            }
        }
        batch.setRowCount(count);
        return batch;
    }

    private static void append(Object cell, DuckDBAppender appender, FieldVector vector, int row) throws SQLException {
        switch (cell) {
            case Long number -> {
                appender.append(number);
                ((BigIntVector) vector).setSafe(row, number);
            }
            case Integer number -> {
                appender.append(number);
                ((IntVector) vector).setSafe(row, number);
            }
            case Byte number -> {
                appender.append(number);
                ((TinyIntVector) vector).setSafe(row, number);
            }
            case BigDecimal number -> {
                appender.append(number);
                ((DecimalVector) vector).setSafe(row, number.unscaledValue().longValueExact());
            }
            case LocalDate date -> {
                appender.append(date);
                ((DateDayVector) vector).setSafe(row, (int) date.toEpochDay());
            }
            default -> {
                appender.append((String) cell);
                ((VarCharVector) vector).setSafe(row, ((String) cell).getBytes(UTF_8));
            }
        }
    }

    /** DuckDB's answer, with its averages cut to six places. */
    List<List<BigDecimal>> ask(String sql) throws SQLException {
        List<List<BigDecimal>> rows = new ArrayList<>();
        try (Statement statement = duck.createStatement();
                ResultSet answer = statement.executeQuery(sql)) {
            while (answer.next()) {
                List<BigDecimal> row = new ArrayList<>();
                for (int i = 1; i <= answer.getMetaData().getColumnCount(); i++) {
                    row.add(number(answer.getObject(i)));
                }
                rows.add(row);
            }
        }
        return rows;
    }

    /** The same of a batch, which it closes. */
    static List<List<BigDecimal>> rows(VectorSchemaRoot batch) {
        try (batch) {
            return IntStream.range(0, batch.getRowCount())
                    .mapToObj(row -> batch.getFieldVectors().stream()
                            .map(vector -> number(vector.getObject(row)))
                            .toList())
                    .toList();
        }
    }

    static BigDecimal number(Object cell) {
        return new BigDecimal(cell.toString()).setScale(6, RoundingMode.DOWN);
    }

    @Override
    public void close() throws SQLException {
        List.of(customer, orders, lineitem).forEach(VectorSchemaRoot::close);
        allocator.close();
        duck.close();
    }
}
