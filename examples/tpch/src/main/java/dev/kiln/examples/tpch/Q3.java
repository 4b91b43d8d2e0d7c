package dev.kiln.examples.tpch;

import static dev.kiln.sdk.Type.index;

import dev.kiln.sdk.Aggregate;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.SortKey;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.Workspace;
import dev.kiln.sdk.arrow.DeviceTable;
import dev.kiln.sdk.arrow.Table;
import dev.kiln.sdk.dialect.kiln.JoinKind;
import java.time.LocalDate;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;

/** The ten unshipped orders of one market segment that are worth most: two joins, a grouping and a top k. */
public final class Q3 {
    public static final Schema RESULT = new Schema(List.of(
            Fields.integer("l_orderkey", 64),
            Fields.decimal("revenue", 4),
            Fields.date("o_orderdate"),
            Fields.integer("o_shippriority", 32)));
    public static final int LIMIT = 10;

    private Q3() {}

    public static VectorSchemaRoot run(
            Workspace workspace,
            DeviceTable customer,
            DeviceTable orders,
            DeviceTable lineitem,
            BufferAllocator allocator) {
        Program program = program(customer.schema(), orders.schema(), lineitem.schema());
        try (DeviceTable result = DeviceTable.allocate(workspace, RESULT, LIMIT)) {
            return result.download(
                    allocator,
                    workspace
                            .run(program, DeviceTable.arguments(customer, orders, lineitem, result))
                            .result(0)
                            .toLong());
        }
    }

    public static Program program(Schema customer, Schema orders, Schema lineitem) {
        long day = LocalDate.of(1995, 3, 15).toEpochDay();
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", List.of(index), f -> {
            Table c = Table.declare(f, customer);
            Table o = Table.declare(f, orders);
            Table l = Table.declare(f, lineitem);
            Table result = Table.declare(f, RESULT);
            Value builders = c.rows()
                    .where(i -> c.column("c_mktsegment").equalTo(i, "BUILDING"))
                    .hashTable(i -> List.of(c.at("c_custkey", i)));
            Value open = o.rows()
                    .where(i -> o.at("o_orderdate", i).lessThan(day))
                    .join(JoinKind.SEMI, builders, i -> List.of(o.at("o_custkey", i)), (i, match) -> List.of(i))
                    .collect()
                    .get(0);
            List<Value> items = l.rows()
                    .where(i -> l.at("l_shipdate", i).greaterThan(day))
                    .join(
                            JoinKind.INNER,
                            f.rows(open.size()).hashTable(i -> List.of(o.at("o_orderkey", open.at(i)))),
                            i -> List.of(l.at("l_orderkey", i)),
                            (i, match) -> List.of(
                                    open.at(match),
                                    l.at("l_extendedprice", i)
                                            .times(l.at("l_discount", i)
                                                    .negated()
                                                    .plus(100))))
                    .collect();
            List<Value> groups = f.rows(items.get(0).size())
                    .groupBy(i -> List.of(items.get(0).at(i)), Aggregate.sum(items.get(1)::at))
                    .collect();
            Value order = groups.get(0);
            Value revenue = groups.get(1);
            f.returns(f.rows(order.size())
                    .top(
                            LIMIT,
                            List.of(
                                    SortKey.descending(revenue::at),
                                    SortKey.ascending(i -> o.at("o_orderdate", order.at(i)))),
                            i -> List.of(
                                    o.at("o_orderkey", order.at(i)),
                                    revenue.at(i),
                                    o.at("o_orderdate", order.at(i)),
                                    o.at("o_shippriority", order.at(i))))
                    .into(result.outputs()));
        });
        return module.build();
    }
}
