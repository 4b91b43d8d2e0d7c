package dev.kiln.examples.tpch;

import static dev.kiln.sdk.Type.i128;
import static dev.kiln.sdk.Type.i64;
import static dev.kiln.sdk.Type.index;

import dev.kiln.sdk.Aggregate;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.SortKey;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.Workspace;
import dev.kiln.sdk.arrow.DeviceTable;
import dev.kiln.sdk.arrow.Table;
import java.time.LocalDate;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Schema;

/** The pricing summary: six aggregates for each of a few groups, in one pass. The flags are bytes, and averages have six places. */
public final class Q1 {
    public static final Schema RESULT = new Schema(List.of(
            Fields.integer("l_returnflag", 8),
            Fields.integer("l_linestatus", 8),
            Fields.decimal("sum_qty", 2),
            Fields.decimal("sum_base_price", 2),
            Fields.decimal("sum_disc_price", 4),
            Fields.decimal("sum_charge", 6),
            Fields.decimal("avg_qty", 6),
            Fields.decimal("avg_price", 6),
            Fields.decimal("avg_disc", 6),
            Fields.integer("count_order", 64)));
    public static final int MAX_GROUPS = 16;

    private Q1() {}

    public static VectorSchemaRoot run(Workspace workspace, DeviceTable lineitem, BufferAllocator allocator) {
        try (DeviceTable result = DeviceTable.allocate(workspace, RESULT, MAX_GROUPS)) {
            return result.download(
                    allocator,
                    workspace
                            .run(program(lineitem.schema()), DeviceTable.arguments(lineitem, result))
                            .result(0)
                            .toLong());
        }
    }

    /** A decimal of 15 digits fits an i64, and so do TPC-H's sums of those up to a scale factor of 10,000. */
    public static Program program(Schema lineitem) {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", List.of(index), f -> {
            Table t = Table.declare(f, lineitem);
            Table result = Table.declare(f, RESULT);
            UnaryOperator<Value> discounted = i -> t.at("l_extendedprice", i)
                    .times(t.at("l_discount", i).negated().plus(100));
            List<Value> g = t.rows()
                    .where(i -> t.at("l_shipdate", i)
                            .atMost(LocalDate.of(1998, 9, 2).toEpochDay()))
                    .groupBy(
                            i -> List.of(t.at("l_returnflag", i), t.at("l_linestatus", i)),
                            Aggregate.sum(i -> t.at("l_quantity", i).to(i64)),
                            Aggregate.sum(i -> t.at("l_extendedprice", i).to(i64)),
                            Aggregate.sum(discounted),
                            Aggregate.sum(i ->
                                    discounted.apply(i).times(t.at("l_tax", i).plus(100))),
                            Aggregate.sum(i -> t.at("l_discount", i).to(i64)),
                            Aggregate.count())
                    .collect(MAX_GROUPS);
            f.returns(f.rows(g.get(0).size())
                    .sort(
                            List.of(SortKey.ascending(g.get(0)::at), SortKey.ascending(g.get(1)::at)),
                            i -> summary(g.stream().map(column -> column.at(i)).toList()))
                    .into(result.outputs()));
        });
        return module.build();
    }

    private static List<Value> summary(List<Value> group) {
        Value quantity = group.get(2).to(i128);
        Value price = group.get(3).to(i128);
        Value count = group.get(7);
        UnaryOperator<Value> average = sum -> sum.times(10_000).dividedByExact(count.to(i128));
        return List.of(
                group.get(0),
                group.get(1),
                quantity,
                price,
                group.get(4),
                group.get(5),
                average.apply(quantity),
                average.apply(price),
                average.apply(group.get(6).to(i128)),
                count);
    }
}
