package dev.kiln.examples.tpch;

import static dev.kiln.sdk.Type.i128;

import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Workspace;
import dev.kiln.sdk.arrow.DeviceTable;
import dev.kiln.sdk.arrow.Table;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Schema;

/** The revenue that a year's small discounts gave away: one pass over four columns. */
public final class Q6 {
    private Q6() {}

    public static BigDecimal run(Workspace workspace, DeviceTable lineitem) {
        return new BigDecimal(
                workspace
                        .run(program(lineitem.schema()), DeviceTable.arguments(lineitem))
                        .result(0)
                        .toBigInteger(),
                4);
    }

    public static Program program(Schema lineitem) {
        long year = LocalDate.of(1994, 1, 1).toEpochDay();
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", List.of(i128), f -> {
            Table t = Table.declare(f, lineitem);
            f.returns(t.rows()
                    .where(i -> t.at("l_shipdate", i).between(year, year + 364))
                    .where(i -> t.at("l_discount", i)
                            .between(5, 7)
                            .and(t.at("l_quantity", i).lessThan(2400)))
                    .sum(i -> t.at("l_extendedprice", i).times(t.at("l_discount", i))));
        });
        return module.build();
    }
}
