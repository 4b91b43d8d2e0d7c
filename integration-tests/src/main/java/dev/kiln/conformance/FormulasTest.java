package dev.kiln.conformance;

import static dev.kiln.conformance.Columns.column;
import static dev.kiln.conformance.Columns.function;
import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.conformance.Kiln.refused;
import static dev.kiln.sdk.Type.f16;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.i32;
import static dev.kiln.sdk.Type.i64;
import static dev.kiln.sdk.Type.i8;
import static dev.kiln.sdk.Type.index;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.SortKey;
import dev.kiln.sdk.Symbol;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import dev.kiln.sdk.dialect.gpu.Dimension;
import dev.kiln.sdk.dialect.gpu.Gpu;
import java.util.Arrays;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The SDK's formulas and short forms. */
class FormulasTest extends OnEachDevice {
    private record Case(String name, BinaryOperator<Value> formula, DoubleBinaryOperator java) {}

    private static final List<Case> ANY_NUMBERS = List.of(
            new Case(
                    "arithmetic",
                    (a, b) -> a.times(3).plus(b).minus(a.times(b)).negated(),
                    (a, b) -> -(a * 3 + b - a * b)),
            new Case("extremes", (a, b) -> a.min(b).abs().max(4), (a, b) -> Math.max(Math.abs(Math.min(a, b)), 4)),
            new Case("remainder", (a, _) -> a.remainder(7).plus(a.times(4).dividedBy(-2)), (a, _) -> a % 7 - 2 * a),
            new Case(
                    "order",
                    (a, b) -> a.lessThan(b)
                            .or(a.atLeast(9))
                            .and(b.atMost(-5).not())
                            .select(a, b),
                    (a, b) -> (a < b || a >= 9) && b > -5 ? a : b),
            new Case(
                    "equality",
                    (a, b) -> a.equalTo(b)
                            .xor(a.between(-2, 3))
                            .greaterThan(b.notEqualTo(0))
                            .select(a.like(1), b),
                    (a, b) -> (a == b) != (a >= -2 && a <= 3) && b == 0 ? 1 : b),
            new Case(
                    "casts",
                    (a, b) -> a.to(f16)
                            .to(Type.bf16)
                            .times(0.5)
                            .to(index)
                            .to(i8)
                            .equalTo(b.lessThan(0).to(i8))
                            .select(a, b),
                    (a, b) -> (int) (a / 2) == (b < 0 ? 1 : 0) ? a : b));

    @ParameterizedTest
    @ValueSource(strings = {"i16", "index", "f64"})
    void formulas_ofEachKindOfNumber_matchJava(String type) {
        Program program = function(List.of(), f -> {
            Value x = column(f, Type.mlir(type));
            Value y = column(f, Type.mlir(type));
            Value out = f.addArgument(Type.memref(Type.mlir(type), Type.DYNAMIC, Type.DYNAMIC));
            f.parallel(
                    x.size(),
                    (b, i) -> IntStream.range(0, ANY_NUMBERS.size())
                            .forEach(k -> out.set(
                                    List.of(b.index(k), i),
                                    ANY_NUMBERS.get(k).formula.apply(x.at(i), y.at(i)))));
            return List.of();
        });
        int n = 2000;
        double[] x = elements(whole(random, 12, type, n));
        double[] y = elements(whole(random, 12, type, n));

        Tensor out = runOffloaded(program, tensor(type, x), tensor(type, y), poisoned(type, ANY_NUMBERS.size(), n))
                .argument(2);

        assertValues(out, table(out.size(), i -> ANY_NUMBERS.get(i / n).java.applyAsDouble(x[i % n], y[i % n])));
    }

    @Test
    void whileLoopAndChoose_inAParallelLoop_countCollatzSteps() {
        Program program = function(List.of(), f -> {
            Value steps = column(f, i32);
            f.parallel(
                    steps.size(),
                    (body, i) -> steps.set(
                            i,
                            body.whileLoop(
                                            List.of(i.plus(1), body.constant(i32, 0)),
                                            (_, now) -> now.get(0).notEqualTo(1),
                                            (b, now) -> List.of(
                                                    b.choose(
                                                            now.get(0).and(1).equalTo(0),
                                                            _ -> now.get(0).shiftRight(1),
                                                            _ -> now.get(0)
                                                                    .times(3)
                                                                    .plus(1)),
                                                    now.get(1).plus(1)))
                                    .get(1)));
            return List.of();
        });

        assertValues(
                runOffloaded(program, poisoned("i32", 500)).argument(0),
                table(
                        500,
                        i -> LongStream.iterate(i + 1, n -> n != 1, n -> n % 2 == 0 ? n / 2 : 3 * n + 1)
                                .count()));
    }

    @Test
    void sharedMemoryAndAtomics_inAKernel_makeAHistogram() {
        ModuleBuilder module = ModuleBuilder.create();
        Symbol kernel = module.kernel("count", k -> {
            Value x = column(k, i32);
            Value totals = column(k, i64);
            Value thread = k.add(Gpu.threadId(Dimension.X));
            Value bins = k.shared(i32, 32);
            bins.set(thread, 0);
            k.barrier();
            bins.atomicAdd(x.at(k.add(Gpu.blockId(Dimension.X)).times(32).plus(thread)), 1);
            k.barrier();
            totals.atomicAdd(thread, bins.at(thread).to(i64));
        });
        module.function(
                "main",
                f -> f.add(Gpu.launchFunc()
                        .kernel(kernel)
                        .grid(20)
                        .block(32)
                        .kernelOperands(column(f, i32), column(f, i64))));
        int[] x = random.ints(640, 0, 32).toArray();

        assertValues(
                run(module.build(), Tensor.of(x), Tensor.of(new long[32])).argument(1),
                table(32, bin -> Arrays.stream(x).filter(each -> each == bin).count()));
    }

    /** None of these sizes is one that an affine loop may have. */
    @Test
    void parallelAndReduce_sizesFromALoopOrABranch_run() {
        Program program = function(List.of(), f -> {
            Value lengths = column(f, i32);
            Value out = column(f, index);
            f.forLoop(
                    f.index(0),
                    f.index(2),
                    f.index(1),
                    (loop, turn) -> loop.parallel(
                            turn.plus(lengths.size()).minus(1),
                            (body, i) -> body.ifThen(i.atLeast(0), then -> {
                                Value length = lengths.at(i).to(index);
                                List<Value> both = then.reduce(
                                        List.of(AtomicRMWKind.ADDI, AtomicRMWKind.MAXS),
                                        List.of(length, length.plus(1)),
                                        (_, at) -> List.of(at.get(0), at.get(1)));
                                out.set(
                                        i,
                                        then.reduce(AtomicRMWKind.ADDI, index, length, (_, j) -> j.like(1))
                                                .plus(both.get(0))
                                                .plus(both.get(1)));
                            })));
            return List.of();
        });
        int[] n = random.ints(70, 1, 40).toArray();

        assertValues(
                runOffloaded(program, Tensor.of(n), poisoned("index", n.length)).argument(1),
                table(n.length, i -> 2 * n[i] + (n[i] + 1) * n[i] * (n[i] - 1) / 2.0));
    }

    @Test
    void parallel_sizeThatMlirAllows_staysAffine() {
        Program program = function(List.of(), f -> {
            Value x = column(f, f32);
            f.ifThen(
                    x.size().atLeast(1),
                    then -> then.parallel(x.size().minus(1), (body, i) -> body.parallel(i, (_, j) -> x.at(j))));
            return List.of();
        });

        assertThat(program.toString()).doesNotContain("scf.parallel");
        assertThat(Kiln.CLIENT.functions(program)).hasSize(1);
    }

    @Test
    void rows_moreThanAColumnHas_areAnErrorBeforeAnyKernel() {
        Program program = function(f -> {
            Value x = column(f, i32);
            return f.rows(x.size().plus(1))
                    .sort(List.of(SortKey.ascending(x::at)), List::of)
                    .into(column(f, index));
        });

        refused(
                "INDEX_OUT_OF_BOUNDS",
                () -> runUntuned(program, Tensor.of(new int[4]), poisoned("index", 5)),
                "memref.load",
                "FormulasTest.java");
    }

    @Test
    void regions_withTensorsAndCalls_areFused() {
        Program program = mlir("""
                func.func private @half(%x: i32) -> i32 {
                  %two = arith.constant 2 : i32
                  %half = kiln.checked_div %x, %two : i32
                  return %half : i32
                }
                func.func @main(%x: tensor<?xi32>, %both: memref<6xi32>) -> index {
                  %out = memref.subview %both[1] [3] [2] : memref<6xi32> to memref<3xi32, strided<[2], offset: 1>>
                  %c0 = arith.constant 0 : index
                  %n = tensor.dim %x, %c0 : tensor<?xi32>
                  %squares = arith.muli %x, %x : tensor<?xi32>
                  %size = kiln.scan %n by ["addi"] into(%out : memref<3xi32, strided<[2], offset: 1>>) values {
                  ^bb0(%i: index):
                    %square = tensor.extract %squares[%i] : tensor<?xi32>
                    %half = func.call @half(%square) : (i32) -> i32
                    kiln.yield %half : i32
                  }
                  return %size : index
                }""");

        assertValues(
                runOffloaded(program, Tensor.of(new int[] {1, -3, 4}), Tensor.of(new int[6]))
                        .argument(1),
                0,
                0,
                0,
                4,
                0,
                12);
    }
}
