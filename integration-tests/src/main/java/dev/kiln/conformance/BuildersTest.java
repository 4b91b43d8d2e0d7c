package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.reals;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.refused;
import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.f64;
import static dev.kiln.sdk.Type.i32;
import static dev.kiln.sdk.Type.i64;
import static dev.kiln.sdk.Type.index;
import static dev.kiln.sdk.Type.memref;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.examples.MatrixMultiply;
import dev.kiln.sdk.AffineExpr;
import dev.kiln.sdk.AffineMap;
import dev.kiln.sdk.Block;
import dev.kiln.sdk.KilnException;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Symbol;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.affine.Affine;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import dev.kiln.sdk.dialect.arith.CmpIPredicate;
import dev.kiln.sdk.dialect.arith.FastMathFlags;
import dev.kiln.sdk.dialect.cf.Cf;
import dev.kiln.sdk.dialect.func.Func;
import dev.kiln.sdk.dialect.gpu.Dimension;
import dev.kiln.sdk.dialect.gpu.Gpu;
import dev.kiln.sdk.dialect.llvm.IntegerOverflowFlags;
import dev.kiln.sdk.dialect.llvm.Llvm;
import dev.kiln.sdk.dialect.memref.Memref;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Programs from the SDK's builders, with the kinds of field that the samples lack. */
class BuildersTest extends OnEachDevice {
    @Test
    void launchFunc_tokensAndDynamicSharedMemory_work() {
        Type row = memref(f32, 40);
        String workgroup = ", #gpu.address_space<workgroup>>";
        ModuleBuilder module = ModuleBuilder.create();
        Symbol rotate = module.kernel("rotate", k -> {
            Value x = k.addArgument(row);
            Value t = k.add(Gpu.threadId(Dimension.Z).upperBound(40));
            Value bytes = k.add(Gpu.dynamicSharedMemory(Type.mlir("memref<?xi8" + workgroup)));
            Value shared = k.add(Memref.view(bytes, k.index(0), Type.mlir("memref<40xf32" + workgroup)));
            k.store(k.load(x, t), shared, t);
            k.add(Gpu.barrier());
            Value next = k.add(
                    Affine.apply(AffineMap.of(1, 0, AffineExpr.d(0).plus(1).mod(40)))
                            .mapOperands(t));
            k.store(k.load(shared, next), x, t);
        });
        module.function("main", f -> {
            Value x = f.addArgument(row);
            Value token = f.add(Gpu.waitOp().asyncToken()).asyncToken();
            for (int turn = 0; turn < 2; turn++) {
                token = f.add(Gpu.launchFunc()
                                .kernel(rotate)
                                .grid(1)
                                .block(1, 1, 40)
                                .dynamicSharedMemorySize(f.constant(i32, 160))
                                .kernelOperands(x)
                                .asyncDependencies(token)
                                .asyncToken())
                        .asyncToken();
            }
            f.add(Gpu.waitOp().asyncDependencies(token));
        });
        Tensor x = reals(random, "f32", 40);
        assertValues(run(module.build(), x).argument(0), table(40, i -> elements(x)[(i + 2) % 40]));
    }

    @Test
    void parallel_everyField_works() {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", List.of(i64, i64), f -> {
            Value x = f.addArgument(memref(i64, DYNAMIC));
            List<Value> results = f.add(Affine.parallel()
                            .reductions(AtomicRMWKind.ADDI, AtomicRMWKind.MAXS)
                            .lowerBoundsMap(AffineMap.of(0, 0, AffineExpr.constant(2)))
                            .lowerBoundsGroups(1)
                            .upperBoundsMap(AffineMap.of(0, 1, AffineExpr.s(0), AffineExpr.constant(500)))
                            .upperBoundsGroups(2)
                            .steps(3)
                            .region(body -> {
                                Value element = body.load(x, body.addArgument(index));
                                body.add(Affine.yieldOp().operands(element, element));
                            })
                            .mapOperands(f.dim(x, 0))
                            .results(i64, i64))
                    .results();
            f.add(Func.returnOp().operands(results));
        });
        Tensor x = whole(random, 1_000_000, "i64", 600);
        var visited = IntStream.iterate(2, i -> i < 500, i -> i + 3)
                .mapToDouble(i -> elements(x)[i])
                .summaryStatistics();

        RunResult run = runOffloaded(module.build(), x);

        assertValues(run.result(0), visited.getSum());
        assertValues(run.result(1), visited.getMax());
    }

    @Test
    void parallel_sizeThatIsAnOuterIndex_fillsATriangle() {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", f -> {
            Value y = f.addArgument(memref(f32, 9, 9));
            f.parallel(
                    f.index(9), (row, i) -> row.parallel(i, (cell, j) -> cell.store(cell.constant(f32, 1), y, i, j)));
        });
        assertValues(
                runOffloaded(module.build(), poisoned("f32", 9, 9)).argument(0),
                table(81, e -> e % 9 < e / 9 ? 1 : Double.NaN));
    }

    @Test
    void shortForms_loopsConditionsCallsAndFlags_work() {
        ModuleBuilder module = ModuleBuilder.create();
        Symbol half = module.function(
                "scale::by \"half\"",
                List.of(f64),
                f -> f.returns(f.add(Arith.mulf(f.addArgument(f64), f.constant(f64, 0.5))
                        .fastmath(FastMathFlags.NNAN, FastMathFlags.NINF))));
        module.function("main", List.of(f64), f -> {
            Value x = f.addArgument(memref(f64, DYNAMIC));
            Value one = f.index(1);
            f.forLoop(
                    f.index(0),
                    f.dim(x, 0),
                    one,
                    (body, i) -> body.ifThenElse(
                            body.add(Arith.cmpi(CmpIPredicate.ULT, i, body.index(2))),
                            then -> then.store(then.constant(f64, 7), x, i),
                            otherwise -> otherwise.store(
                                    otherwise
                                            .add(Func.call(half)
                                                    .operands(otherwise.load(x, i))
                                                    .result(f64))
                                            .result()
                                            .get(0),
                                    x,
                                    i)));
            f.returns(f.forLoop(
                    f.index(0),
                    f.dim(x, 0),
                    one,
                    f64,
                    f.constant(f64, 0.0),
                    (body, i, sum) -> body.add(Arith.addf(sum, body.load(x, i)))));
        });
        RunResult run = run(module.build(), Tensor.of(new double[] {1, 2, 3, 4}));
        assertValues(run.argument(0), 7, 7, 1.5, 2);
        assertValues(run.result(0), 17.5);
    }

    @Test
    void switchOp_nestedOperandsSuccessorsAndAProperty_work() {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", List.of(i64), f -> {
            Value flag = f.addArgument(i64);
            Block sum = f.newBlock();
            Block exit = f.newBlock();
            f.add(Cf.switchOp(flag, exit)
                    .defaultOperands(f.constant(i64, -1))
                    .caseValues(3, 5)
                    .caseOperands(List.of(List.of(flag, f.constant(i64, 100)), List.of(flag)))
                    .caseDestinations(sum, exit));
            Value total = sum.add(
                    Llvm.add(sum.addArgument(i64), sum.addArgument(i64)).overflowFlags(IntegerOverflowFlags.NSW));
            sum.add(Cf.br(exit).destOperands(total));
            exit.returns(exit.addArgument(i64));
        });
        assertThat(LongStream.of(3, 5, 4)
                        .map(flag -> run(module.build(), Tensor.scalar(i64, flag))
                                .result(0)
                                .toLong()))
                .containsExactly(103L, 5L, -1L);
    }

    @Test
    void error_whileRunning_pointsAtTheJavaLineOfTheOp() {
        Tensor tooMany = reals(random, "f32", 1025, 6);
        KilnException error = refused(
                "INVALID_LAUNCH",
                () -> run(MatrixMultiply.program(), tooMany, reals(random, "f32", 1025, 12), poisoned("f32", 1025, 8)),
                "MatrixMultiply.java:",
                "1025");
        assertThat(error.diagnostics().get(0).getOpName()).isEqualTo("gpu.launch_func");
    }
}
