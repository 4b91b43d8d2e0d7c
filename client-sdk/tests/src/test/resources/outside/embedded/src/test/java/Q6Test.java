import static dev.kiln.sdk.Type.i128;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Workspace;
import dev.kiln.sdk.arrow.DeviceTable;
import dev.kiln.sdk.arrow.Table;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;

class Q6Test {
    private static final int ROWS = 60_000;

    @Test
    void q6_throughTheEmbeddedKiln_givesJavasRevenue() {
        long year = LocalDate.of(1994, 1, 1).toEpochDay();
        try (KilnClient kiln = KilnClient.embedded();
                var allocator = new RootAllocator();
                var shipdate = new DateDayVector("l_shipdate", allocator);
                var discount = new DecimalVector("l_discount", allocator, 15, 2);
                var quantity = new DecimalVector("l_quantity", allocator, 15, 2);
                var price = new DecimalVector("l_extendedprice", allocator, 15, 2)) {
            var random = new Random(6);
            long revenue = 0;
            for (int i = 0; i < ROWS; i++) {
                long day = year + random.nextInt(-700, 1400);
                long off = random.nextInt(11);
                long count = 100L * random.nextInt(1, 51);
                long cents = random.nextInt(90_000, 10_000_000);
                shipdate.setSafe(i, (int) day);
                discount.setSafe(i, off);
                quantity.setSafe(i, count);
                price.setSafe(i, cents);
                revenue += day >= year && day < year + 365 && off >= 5 && off <= 7 && count < 2400 ? cents * off : 0;
            }
            VectorSchemaRoot batch = VectorSchemaRoot.of(shipdate, discount, quantity, price);
            batch.setRowCount(ROWS);
            ModuleBuilder module = ModuleBuilder.create();
            module.function("main", List.of(i128), f -> {
                Table t = Table.declare(f, batch.getSchema());
                f.returns(t.rows()
                        .where(i -> t.at("l_shipdate", i).between(year, year + 364))
                        .where(i -> t.at("l_discount", i).between(5, 7))
                        .where(i -> t.at("l_quantity", i).lessThan(2400))
                        .sum(i -> t.at("l_extendedprice", i).times(t.at("l_discount", i))));
            });

            try (Workspace device = kiln.open("");
                    DeviceTable lineitem = DeviceTable.upload(device, batch)) {
                var sum = device.run(module.build(), DeviceTable.arguments(lineitem)).result(0);
                assertEquals(BigDecimal.valueOf(revenue, 4), new BigDecimal(sum.toBigInteger(), 4));
            }
        }
    }
}
