package dev.kiln.sdk;

import static java.util.Objects.requireNonNull;

import dev.kiln.sdk.dialect.kiln.GroupByOp;
import dev.kiln.sdk.dialect.kiln.HashBuildOp;
import dev.kiln.sdk.dialect.kiln.HashJoinOp;
import dev.kiln.sdk.dialect.kiln.JoinKind;
import dev.kiln.sdk.dialect.kiln.Kiln;
import dev.kiln.sdk.dialect.kiln.ReduceOp;
import dev.kiln.sdk.dialect.kiln.ScanOp;
import dev.kiln.sdk.dialect.kiln.SortOp;
import dev.kiln.sdk.dialect.kiln.TopKOp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The numbers of some rows, from {@link Block#rows}. Its methods add the ops of the kiln dialect to the block that is being filled.
 * Their lambdas take a row's number and give formulas, which become part of the ops' kernels.
 *
 * <pre>{@code
 * Value revenue = f.rows(price.size()).where(i -> quantity.at(i).lessThan(24)).sum(i -> price.at(i).times(discount.at(i)));
 * }</pre>
 */
public final class Rows {
    /** Several values of a row. */
    @FunctionalInterface
    public interface Values {
        List<Value> of(Value row);
    }

    private final Value count;
    private final List<UnaryOperator<Value>> predicates;

    Rows(Value count, List<UnaryOperator<Value>> predicates) {
        this.count = count;
        this.predicates = predicates;
    }

    /** Those for which a predicate holds. Nothing else is computed for the others, not even a later predicate. */
    public Rows where(UnaryOperator<Value> predicate) {
        return new Rows(
                count,
                Stream.concat(predicates.stream(), Stream.of(requireNonNull(predicate, "predicate")))
                        .toList());
    }

    public Value sum(UnaryOperator<Value> term) {
        return reduce(Aggregate.sum(term)).get(0);
    }

    /** Several aggregates in one pass. */
    public List<Value> reduce(Aggregate... aggregates) {
        List<Type> types = new ArrayList<>();
        ReduceOp.Builder builder =
                Kiln.reduce().values(region(terms(aggregates), types)).sizes(count);
        ReduceOp op = add(filter().map(builder::where).orElse(builder));
        setReductions(op, aggregates, types);
        return ((Op<?>) op).giveResults(types);
    }

    /** Combines several values at once, as an argmax does. The combiner must be associative and commutative. */
    public List<Value> reduce(List<Value> initial, Values values, BinaryOperator<List<Value>> combiner) {
        List<Type> types = Types.of(initial);
        ReduceOp.Builder builder = Kiln.reduce()
                .values(region(values, new ArrayList<>()))
                .sizes(count)
                .initial(initial)
                .combiner(combining(types, combiner))
                .totals(types);
        return add(filter().map(builder::where).orElse(builder)).totals();
    }

    /** The values of the rows, in order. */
    public Selection select(Values values) {
        return selection(types -> Kiln.compact().rows(count).where(this::test).values(region(values, types)));
    }

    /** The values of the rows, in the order of some keys. Equal rows keep their order. */
    public Selection sort(List<SortKey> keys, Values values) {
        return selection(types -> {
            SortOp.Builder builder = Kiln.sort()
                    .rows(count)
                    .keys(region(keys))
                    .values(region(values, types))
                    .descending(directions(keys));
            return filter().map(builder::where).orElse(builder);
        });
    }

    /** The first rows of such a sort. */
    public Selection top(long limit, List<SortKey> keys, Values values) {
        return top(count.like(limit), keys, values);
    }

    public Selection top(Value limit, List<SortKey> keys, Values values) {
        return selection(types -> {
            TopKOp.Builder builder = Kiln.topK()
                    .rows(count)
                    .limit(limit)
                    .keys(region(keys))
                    .values(region(values, types))
                    .descending(directions(keys));
            return filter().map(builder::where).orElse(builder);
        });
    }

    /** A row for each distinct key, in no fixed order: the keys, and then the aggregates. */
    public Selection groupBy(Values keys, Aggregate... aggregates) {
        return new Selection(count, types -> {
            GroupByOp.Builder builder = Kiln.groupBy().rows(count).keys(region(keys, types));
            builder = aggregates.length == 0 ? builder : builder.values(region(terms(aggregates), types));
            Value groups = add(filter().map(builder::where).orElse(builder));
            setReductions(
                    groups.definingOp().orElseThrow(),
                    aggregates,
                    types.subList(types.size() - aggregates.length, types.size()));
            return groups;
        });
    }

    /** For each row, the aggregates of all up to and including it. */
    public Selection inclusiveScan(Aggregate... aggregates) {
        return scan(aggregates, builder -> builder);
    }

    /** For each row, the aggregates of all before it. */
    public Selection exclusiveScan(Aggregate... aggregates) {
        return scan(aggregates, ScanOp.Builder::exclusive);
    }

    /** An inclusive scan that begins anew at each row for which {@code starts} holds. */
    public Selection segmentedScan(UnaryOperator<Value> starts, Aggregate... aggregates) {
        return scan(
                aggregates, builder -> builder.starts(region(row -> List.of(starts.apply(row)), new ArrayList<>())));
    }

    /** An inclusive scan by any associative combiner, which takes the earlier values and then the later. */
    public Selection inclusiveScan(Values values, BinaryOperator<List<Value>> combiner) {
        requireAll();
        return selection(
                types -> Kiln.scan().rows(count).values(region(values, types)).combiner(combining(types, combiner)));
    }

    private Selection scan(Aggregate[] aggregates, UnaryOperator<ScanOp.Builder> form) {
        requireAll();
        return new Selection(count, types -> {
            Value size = add(form.apply(Kiln.scan().rows(count).values(region(terms(aggregates), types))));
            setReductions(size.definingOp().orElseThrow(), aggregates, types);
            return size;
        });
    }

    /** A new hash table of the rows, for {@link #join}. */
    public Value hashTable(Values keys) {
        Block block = count.block();
        Value empty = block.allocate(Type.i64, block.index(0));
        List<Type> types = new ArrayList<>();
        Op<?> build = build(empty, keys, types).definingOp().orElseThrow();
        int words = (types.stream().mapToInt(Types::width).sum() + Long.SIZE - 1) / Long.SIZE;
        block.insertBefore(
                build,
                before -> build.setOpOperand(
                        "table",
                        before.allocate(Type.i64, count.max(0).times(3 + words).plus(4))));
        block.remove(empty.definingOp().orElseThrow());
        return requireNonNull(build.opOperands().get("table")).get(0);
    }

    /** The same in a memref of i64, such as a workspace's buffer. Gives the size that this needs. */
    public Value hashTableInto(Value table, Values keys) {
        return build(table, keys, new ArrayList<>());
    }

    private Value build(Value table, Values keys, List<Type> types) {
        HashBuildOp.Builder builder = Kiln.hashBuild().rows(count).table(table).keys(region(keys, types));
        return add(filter().map(builder::where).orElse(builder));
    }

    /** Looks the rows up in a hash table. {@code values} takes a row and its match, which is a row of the table's or else -1. */
    public Selection join(JoinKind kind, Value table, Values keys, BiFunction<Value, Value, List<Value>> values) {
        return selection(types -> {
            HashJoinOp.Builder builder = Kiln.hashJoin()
                    .kind(kind)
                    .rows(count)
                    .table(table)
                    .keys(region(keys, new ArrayList<>()))
                    .values(block -> end(
                            block, values.apply(block.addArgument(Type.index), block.addArgument(Type.index)), types));
            return filter().map(builder::where).orElse(builder);
        });
    }

    /** Sets a bit for each row that passes, and clears the others. Gives the bytes that the bitmap needs. */
    public Value bitmapInto(Value bitmap) {
        return add(Kiln.bitmap().rows(count).bitmap(bitmap).where(this::test));
    }

    private <R> R add(OpBuilder<R> op) {
        return count.block().add(op);
    }

    private Selection selection(Function<List<Type>, OpBuilder<Value>> op) {
        return new Selection(count, types -> add(op.apply(types)));
    }

    private void requireAll() {
        if (!predicates.isEmpty()) {
            throw Types.error("a scan gives a value for every row, so it cannot follow where; select the rows first");
        }
    }

    private Optional<Consumer<Block>> filter() {
        return predicates.isEmpty() ? Optional.empty() : Optional.of(this::test);
    }

    private void test(Block block) {
        Value row = block.addArgument(Type.index);
        Value passes = predicates.isEmpty() ? block.constant(Type.i1, 1) : holds(predicates.get(0), row);
        for (UnaryOperator<Value> later : predicates.stream().skip(1).toList()) {
            passes = block.choose(passes, then -> holds(later, row), otherwise -> otherwise.constant(Type.i1, 0));
        }
        end(block, List.of(passes), new ArrayList<>());
    }

    private static Value holds(UnaryOperator<Value> predicate, Value row) {
        Value holds = predicate.apply(row);
        Types.requireSame("a truth value and the result of where", List.of(Type.i1), List.of(Types.of(holds)));
        return holds;
    }

    /** Once it has run, it has appended the types of its values to {@code types}. */
    private static Consumer<Block> region(Values values, List<Type> types) {
        requireNonNull(values, "values");
        return block -> end(block, values.of(block.addArgument(Type.index)), types);
    }

    private static Consumer<Block> region(List<SortKey> keys) {
        return region(row -> keys.stream().map(each -> each.key.apply(row)).toList(), new ArrayList<>());
    }

    private static Consumer<Block> combining(List<Type> types, BinaryOperator<List<Value>> combiner) {
        return block -> {
            List<Value> both = combiner.apply(Loops.arguments(block, types), Loops.arguments(block, types));
            Types.requireSame("a combiner's operands and its results", types, Types.of(both));
            end(block, both, new ArrayList<>());
        };
    }

    private static void end(Block block, List<Value> values, List<Type> types) {
        types.addAll(Types.of(values));
        block.add(Kiln.yieldOp().values(values));
    }

    private static Values terms(Aggregate[] aggregates) {
        return row ->
                Arrays.stream(aggregates).map(each -> each.term.apply(row)).toList();
    }

    private static void setReductions(Op<?> op, Aggregate[] aggregates, List<Type> types) {
        if (aggregates.length > 0) {
            op.setAttribute(
                    "reductions",
                    IntStream.range(0, aggregates.length)
                            .mapToObj(i -> aggregates[i].kind(types.get(i)))
                            .toList());
        }
    }

    private static boolean[] directions(List<SortKey> keys) {
        boolean[] descending = new boolean[keys.size()];
        IntStream.range(0, keys.size()).forEach(i -> descending[i] = keys.get(i).descends);
        return descending;
    }
}
