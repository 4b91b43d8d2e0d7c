package dev.kiln.sdk.served;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.examples.tpch.Q3;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** The queries as loops in one thread, over the same Arrow buffers. They read only the low half of each decimal, and add in longs. */
record JavaQueries(Tpch data) {
    private static final long Q1_DAY = LocalDate.of(1998, 9, 2).toEpochDay();
    private static final long Q3_DAY = LocalDate.of(1995, 3, 15).toEpochDay();
    private static final long Q6_DAY = LocalDate.of(1994, 1, 1).toEpochDay();

    List<List<BigDecimal>> q1() {
        LongBuffer quantity = longs(data.lineitem, "l_quantity");
        LongBuffer price = longs(data.lineitem, "l_extendedprice");
        LongBuffer discount = longs(data.lineitem, "l_discount");
        LongBuffer tax = longs(data.lineitem, "l_tax");
        ByteBuffer flag = bytes(data.lineitem, "l_returnflag");
        ByteBuffer status = bytes(data.lineitem, "l_linestatus");
        IntBuffer shipped = bytes(data.lineitem, "l_shipdate").asIntBuffer();
        long[][] groups = new long[1 << 14][6];
        for (int i = 0, rows = data.lineitem.getRowCount(); i < rows; i++) {
            if (shipped.get(i) <= Q1_DAY) {
                long[] sums = groups[flag.get(i) << 7 | status.get(i)];
                long discounted = price.get(2 * i) * (100 - discount.get(2 * i));
                sums[0] += quantity.get(2 * i);
                sums[1] += price.get(2 * i);
                sums[2] += discounted;
                sums[3] += discounted * (100 + tax.get(2 * i));
                sums[4] += discount.get(2 * i);
                sums[5]++;
            }
        }
        return IntStream.range(0, groups.length)
                .filter(key -> groups[key][5] > 0)
                .mapToObj(key -> summary(key, groups[key]))
                .toList();
    }

    private static List<BigDecimal> summary(int key, long[] sums) {
        Function<Long, BigDecimal> average =
                sum -> BigDecimal.valueOf(sum, 2).divide(BigDecimal.valueOf(sums[5]), 6, RoundingMode.DOWN);
        return row(
                key >> 7,
                key & 127,
                BigDecimal.valueOf(sums[0], 2),
                BigDecimal.valueOf(sums[1], 2),
                BigDecimal.valueOf(sums[2], 4),
                BigDecimal.valueOf(sums[3], 6),
                average.apply(sums[0]),
                average.apply(sums[1]),
                average.apply(sums[4]),
                sums[5]);
    }

    List<List<BigDecimal>> q3() {
        byte[] segment = "BUILDING".getBytes(UTF_8);
        VarCharVector segments = (VarCharVector) data.customer.getVector("c_mktsegment");
        LongBuffer customers = longs(data.customer, "c_custkey");
        Set<Long> builders = IntStream.range(0, data.customer.getRowCount())
                .filter(i -> Arrays.equals(segments.get(i), segment))
                .mapToObj(customers::get)
                .collect(Collectors.toSet());
        LongBuffer keys = longs(data.orders, "o_orderkey");
        LongBuffer buyers = longs(data.orders, "o_custkey");
        IntBuffer ordered = bytes(data.orders, "o_orderdate").asIntBuffer();
        IntBuffer priority = bytes(data.orders, "o_shippriority").asIntBuffer();
        Map<Long, Integer> open = IntStream.range(0, data.orders.getRowCount())
                .filter(i -> ordered.get(i) < Q3_DAY && builders.contains(buyers.get(i)))
                .boxed()
                .collect(Collectors.toMap(keys::get, i -> i));
        LongBuffer order = longs(data.lineitem, "l_orderkey");
        LongBuffer price = longs(data.lineitem, "l_extendedprice");
        LongBuffer discount = longs(data.lineitem, "l_discount");
        IntBuffer shipped = bytes(data.lineitem, "l_shipdate").asIntBuffer();
        Map<Integer, Long> revenue = new HashMap<>();
        for (int i = 0, rows = data.lineitem.getRowCount(); i < rows; i++) {
            Integer match = shipped.get(i) > Q3_DAY ? open.get(order.get(i)) : null;
            if (match != null) {
                revenue.merge(match, price.get(2 * i) * (100 - discount.get(2 * i)), Long::sum);
            }
        }
        return revenue.keySet().stream()
                .sorted(Comparator.<Integer>comparingLong(revenue::get)
                        .reversed()
                        .thenComparingInt(ordered::get))
                .limit(Q3.LIMIT)
                .map(i -> row(keys.get(i), BigDecimal.valueOf(revenue.get(i), 4), ordered.get(i), priority.get(i)))
                .toList();
    }

    List<List<BigDecimal>> q6() {
        LongBuffer quantity = longs(data.lineitem, "l_quantity");
        LongBuffer price = longs(data.lineitem, "l_extendedprice");
        LongBuffer discount = longs(data.lineitem, "l_discount");
        IntBuffer shipped = bytes(data.lineitem, "l_shipdate").asIntBuffer();
        long sum = 0;
        for (int i = 0, rows = data.lineitem.getRowCount(); i < rows; i++) {
            if (Integer.compareUnsigned(shipped.get(i) - (int) Q6_DAY, 365) < 0
                    && discount.get(2 * i) >= 5
                    && discount.get(2 * i) <= 7
                    && quantity.get(2 * i) < 2400) {
                sum += price.get(2 * i) * discount.get(2 * i);
            }
        }
        return List.of(row(BigDecimal.valueOf(sum, 4)));
    }

    private static List<BigDecimal> row(Object... cells) {
        return Stream.of(cells).map(Tpch::number).toList();
    }

    private static LongBuffer longs(VectorSchemaRoot table, String column) {
        return bytes(table, column).asLongBuffer();
    }

    private static ByteBuffer bytes(VectorSchemaRoot table, String column) {
        ArrowBuf memory = table.getVector(column).getDataBuffer();
        return memory.nioBuffer(0, (int) memory.capacity()).order(ByteOrder.LITTLE_ENDIAN);
    }
}
