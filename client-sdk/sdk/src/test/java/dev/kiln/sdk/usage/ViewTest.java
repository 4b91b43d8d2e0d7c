package dev.kiln.sdk.usage;

import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.index;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.kiln.internal.catalog.Catalog;
import dev.kiln.sdk.AffineMap;
import dev.kiln.sdk.Attribute;
import dev.kiln.sdk.Block;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Op;
import dev.kiln.sdk.Symbol;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.affine.ParallelOp;
import dev.kiln.sdk.dialect.arith.AddfOp;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import dev.kiln.sdk.dialect.arith.ConstantOp;
import dev.kiln.sdk.dialect.arith.FastMathFlags;
import dev.kiln.sdk.dialect.arith.NegfOp;
import dev.kiln.sdk.dialect.func.Func;
import dev.kiln.sdk.dialect.func.FuncOp;
import dev.kiln.sdk.dialect.gpu.Dimension;
import dev.kiln.sdk.dialect.gpu.Gpu;
import dev.kiln.sdk.dialect.gpu.GpuDialectOp;
import dev.kiln.sdk.dialect.gpu.LaunchFuncOp;
import dev.kiln.sdk.dialect.gpu.ThreadIdOp;
import dev.kiln.sdk.dialect.scf.IfOp;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Ops as typed views. */
class ViewTest {
    @Test
    void attributes_getSetAndRemove_areTyped() {
        ThreadIdOp op = ThreadIdOp.builder().dimension(Dimension.X).build();
        assertThat(op.opName()).isEqualTo(ThreadIdOp.NAME).isEqualTo("gpu.thread_id");
        assertThat(op.result().type()).contains(index);
        assertThat(op.upperBound()).isEmpty();

        op.setDimension(Dimension.Z);
        op.setUpperBound(64);
        assertThat(op.dimension()).isEqualTo(Dimension.Z);
        assertThat(op.upperBound()).contains(64L);

        op.removeUpperBound();
        assertThat(op.opAttributes()).containsOnlyKeys("dimension");
    }

    @Test
    void getter_attributeGivenInMlirSyntax_saysWhereToReadIt() {
        ThreadIdOp op = Gpu.threadId().dimension(Attribute.mlir("#gpu<dim y>")).build();
        assertThatIllegalStateException()
                .isThrownBy(op::dimension)
                .withMessageContainingAll("#gpu<dim y>", "opAttributes()");
    }

    @Test
    void getters_ofALoop_giveListsMapsOperandsAndItsRegion() {
        Block main = main(
                f -> f.reduce(AtomicRMWKind.ADDF, f32, f.addArgument(index), (body, i) -> body.constant(f32, 1.0)));
        ParallelOp loop = ParallelOp.from(main.ops().get(0));

        assertThat(loop.reductions()).containsExactly(AtomicRMWKind.ADDF);
        assertThat(loop.steps()).containsExactly(1L);
        assertThat(loop.upperBoundsMap()).isEqualTo(AffineMap.identity(1));
        assertThat(loop.mapOperands()).isEqualTo(main.arguments());
        assertThat(loop.results().get(0).definingOp()).containsSame(loop);
        assertThat(loop.region().entry().ops())
                .extracting(Op::opName)
                .containsExactly("arith.constant", "affine.yield");
    }

    @Test
    void getters_flagsAndAwkwardSymbols_giveBackWhatWasSet() {
        NegfOp negate = NegfOp.from(
                main(f -> f.add(Arith.negf(f.addArgument(f32)))).ops().get(0));
        assertThat(negate.fastmath()).isEmpty();
        negate.setFastmath(FastMathFlags.NSZ, FastMathFlags.NNAN);
        assertThat(negate.fastmath()).containsExactly(FastMathFlags.NNAN, FastMathFlags.NSZ);

        Symbol awkward = Symbol.of("@m", "a::\"é\"\\");
        assertThat(Func.call(awkward).build().callee()).isEqualTo(awkward);
    }

    @Test
    void getters_ofWhatAnOpGetsWhenAdded_sayThat() {
        LaunchFuncOp launch =
                Gpu.launchFunc().kernel(Symbol.of("m", "k")).grid(1).block(1).build();
        assertThatIllegalStateException().isThrownBy(launch::gridSizeX).withMessageContaining("when it is added");
        assertThatIllegalStateException()
                .isThrownBy(Gpu.module().symName("m").bodyRegion(body -> {}).build()::bodyRegion);
        assertThat(launch.hasAsyncToken()).isFalse();
    }

    @Test
    void from_anotherKind_namesBoth() {
        Op<?> barrier = Gpu.barrier().build();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ThreadIdOp.from(barrier))
                .withMessageContainingAll("gpu.barrier", "gpu.thread_id");
    }

    @Test
    void dialectType_isSealedOverItsOps() {
        assertThat(GpuDialectOp.class.getPermittedSubclasses())
                .contains(ThreadIdOp.class)
                .hasSameSizeAs(Catalog.opNames("gpu"));
    }

    @Test
    void copy_isEqualDeepAndIndependent() {
        Block main = main(ViewTest::conditional);
        IfOp original = IfOp.from(main.ops().get(0));
        IfOp copy = original.copy();

        assertThat(copy).isEqualTo(original).hasSameHashCodeAs(original);
        assertThat(copy.opBlock()).isEmpty();
        assertThat(copy.opLocation()).isEqualTo(original.opLocation());
        List<Op<?>> inside = copy.thenRegion().entry().ops();
        AddfOp sum = AddfOp.from(inside.get(1));
        assertThat(sum.lhs()).isSameAs(main.arguments().get(1));
        assertThat(sum.rhs()).isSameAs(inside.get(0).opResults().get(0));

        ConstantOp.from(inside.get(0)).setValue(3.0);
        assertThat(copy).isNotEqualTo(original);
        main.insertBefore(original, block -> block.add(copy));
        assertThat(main.ops().get(0)).isSameAs(copy);
    }

    @Test
    void copy_addedWhereAValueInsideItIsOutOfScope_isRefused() {
        Op<?> copy = main(ViewTest::conditional).ops().get(0).copy();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> main(f -> {
                    copy.setOpOperand("condition", f.addArgument(Type.i1));
                    f.add(copy);
                }))
                .withMessageContainingAll("arith.addf", "another program");
    }

    @Test
    void equals_otherValuesFromOutside_differ() {
        List<Op<?>> ops = main(f -> {
                    Value a = f.addArgument(f32);
                    f.add(Arith.negf(a));
                    f.add(Arith.negf(a));
                    f.add(Arith.negf(f.addArgument(f32)));
                })
                .ops();
        assertThat(ops.get(0)).isEqualTo(ops.get(1)).isNotEqualTo(ops.get(2));
    }

    @Test
    void toString_showsFieldsByNameAndRegions() {
        assertThat(Gpu.threadId(Dimension.X).upperBound(256).build())
                .hasToString("%v0: index = gpu.thread_id {dimension = \"x\", upper_bound = 256}");
        assertThat(main(ViewTest::conditional).ops().get(0)).hasToString("""
            scf.if(condition = %v0) {
              %v2: f32 = arith.constant {value = 2.0}
              %v3 = arith.addf(lhs = %v4, rhs = %v2)
            }""");
    }

    private static void conditional(Block f) {
        Value condition = f.addArgument(Type.i1);
        Value x = f.addArgument(f32);
        f.ifThen(condition, then -> then.add(Arith.addf(x, then.constant(f32, 2.0))));
    }

    static Block main(Consumer<Block> body) {
        ModuleBuilder module = ModuleBuilder.create();
        module.function("main", body);
        return FuncOp.from(module.body().ops().get(0)).body().entry();
    }
}
