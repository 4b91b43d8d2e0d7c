package dev.kiln.examples;

import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f64;
import static dev.kiln.sdk.Type.i64;
import static dev.kiln.sdk.Type.memref;

import dev.kiln.sdk.Block;
import dev.kiln.sdk.KilnClient;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.CmpFPredicate;
import dev.kiln.sdk.dialect.scf.ParallelOp;
import dev.kiln.sdk.dialect.scf.Scf;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * {@code SELECT count(*), sum(term) WHERE filter} over columns of f64, compiled as a query engine would: the expressions
 * emit their own ops, and the scan, the filter and both aggregates become one pass over the table.
 *
 * <pre>{@code
 * new FilterSum(
 *         List.of("price", "discount", "quantity"),
 *         column("price").times(column("discount")),
 *         column("discount").atLeast(literal(0.05)).and(column("quantity").lessThan(literal(24))))
 *     .run(kiln, price, discount, quantity);
 * }</pre>
 *
 * @param columns the table's columns, in the order of the program's arguments
 */
public record FilterSum(List<String> columns, Expression term, Expression filter) {
    /** The aggregates over the rows that pass the filter. */
    public record Answer(long count, double sum) {}

    /** A node of a query's tree. */
    @FunctionalInterface
    public interface Expression {
        /** Adds the ops that compute this for one row, whose fields {@code row} loads by name. */
        Value emit(Block b, Function<String, Value> row);

        static Expression column(String name) {
            return (b, row) -> row.apply(name);
        }

        static Expression literal(double number) {
            return (b, row) -> b.constant(f64, number);
        }

        default Expression times(Expression other) {
            return (b, row) -> b.add(Arith.mulf(emit(b, row), other.emit(b, row)));
        }

        default Expression lessThan(Expression other) {
            return (b, row) -> b.add(Arith.cmpf(CmpFPredicate.OLT, emit(b, row), other.emit(b, row)));
        }

        default Expression atLeast(Expression other) {
            return (b, row) -> b.add(Arith.cmpf(CmpFPredicate.OGE, emit(b, row), other.emit(b, row)));
        }

        default Expression and(Expression other) {
            return (b, row) -> b.add(Arith.andi(emit(b, row), other.emit(b, row)));
        }
    }

    /** Answers the query for a table with a tensor for each column. */
    public Answer run(KilnClient kiln, Tensor... table) {
        RunResult run = kiln.run(program(), table);
        return new Answer(run.result(0).toLong(), run.result(1).toDouble());
    }

    /** {@code main(column: memref<?xf64>, ...) -> (i64, f64)}. */
    public Program program() {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", List.of(i64, f64), f -> {
            Map<String, Value> table = new HashMap<>();
            columns.forEach(name -> table.put(name, f.addArgument(memref(f64, DYNAMIC))));
            ParallelOp scan = f.add(Scf.parallel()
                    .region(body -> scanRow(body, table))
                    .lowerBound(f.index(0))
                    .upperBound(f.dim(f.arguments().get(0), 0))
                    .step(f.index(1))
                    .initVals(f.constant(i64, 0), f.constant(f64, 0.0))
                    .results(i64, f64));
            f.returns(scan.results().toArray(Value[]::new));
        });
        return module.build();
    }

    /** A row that fails the filter adds zeros. With no branch, a thread can load several rows at once. */
    private void scanRow(Block b, Map<String, Value> table) {
        Value i = b.addArgument(Type.index);
        Function<String, Value> row = name -> b.load(Objects.requireNonNull(table.get(name), "no column " + name), i);
        Value passes = filter.emit(b, row);
        Value one = b.add(Arith.select(passes, b.constant(i64, 1), b.constant(i64, 0)));
        Value share = b.add(Arith.select(passes, term.emit(b, row), b.constant(f64, 0.0)));
        b.add(Scf.reduce()
                .operands(one, share)
                .reductions(List.of(
                        r -> r.add(Scf.reduceReturn(r.add(Arith.addi(r.addArgument(i64), r.addArgument(i64))))),
                        r -> r.add(Scf.reduceReturn(r.add(Arith.addf(r.addArgument(f64), r.addArgument(f64))))))));
    }
}
