package dev.kiln.sdk.usage;

import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.i1;
import static dev.kiln.sdk.Type.index;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.sdk.Attribute;
import dev.kiln.sdk.Block;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Value;
import dev.kiln.sdk.dialect.affine.Affine;
import dev.kiln.sdk.dialect.arith.Arith;
import dev.kiln.sdk.dialect.arith.AtomicRMWKind;
import dev.kiln.sdk.dialect.cf.Cf;
import dev.kiln.sdk.dialect.func.Func;
import dev.kiln.sdk.dialect.gpu.BarrierOp;
import dev.kiln.sdk.dialect.gpu.Dimension;
import dev.kiln.sdk.dialect.gpu.Gpu;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Mistakes that the SDK refuses at the call that makes them. */
class MisuseTest {
    @Test
    void setter_null_namesTheOpAndTheField() {
        refused(
                NullPointerException.class,
                "'arith.addf' at MisuseTest.java:\\d+: lhs is null.*",
                f -> Arith.addf().lhs(null));
        refused(NullPointerException.class, ".*dimension is null.*", f -> Gpu.threadId((Dimension) null));
        refused(
                NullPointerException.class,
                ".*operands is null, or holds a null",
                f -> Func.returnOp().operands(f.index(0), null));
        refused(
                NullPointerException.class,
                ".*reductions is null, or holds a null",
                f -> Affine.parallel().reductions(AtomicRMWKind.ADDF, null));
    }

    @Test
    void setter_twice_isRefused() {
        refused(
                IllegalStateException.class,
                ".*upper_bound is set twice",
                f -> Gpu.threadId(Dimension.X).upperBound(1).upperBound(2));
        refused(IllegalStateException.class, ".*dimension is set twice", f -> {
            var stage = Gpu.threadId();
            stage.dimension(Dimension.X);
            stage.dimension(Dimension.Y);
        });
    }

    @Test
    void attribute_nameWithoutADialect_isRefused() {
        refused(
                IllegalArgumentException.class,
                ".*'kernel' is not the name.*",
                f -> Gpu.barrier().attribute("kernel", Attribute.of(true)));
    }

    @Test
    void add_sameBuilderOrOpTwice_isRefused() {
        refused(IllegalStateException.class, ".*already built.*", f -> {
            BarrierOp.Builder builder = Gpu.barrier();
            f.add(builder);
            f.add(builder);
        });
        refused(IllegalStateException.class, ".*already been added.*", f -> {
            BarrierOp op = Gpu.barrier().build();
            f.add(op);
            f.add(op);
        });
    }

    @Test
    void add_valueOfAFinishedRegion_namesBothLines() {
        refused(
                IllegalArgumentException.class,
                "'arith.negf' at MisuseTest.java:\\d+: operand is a result of 'arith.constant' at MisuseTest.java:\\d+,"
                        + " which is out of scope.*",
                f -> {
                    List<Value> leaked = new ArrayList<>();
                    f.ifThen(f.addArgument(i1), then -> leaked.add(then.constant(f32, 1.0)));
                    f.add(Arith.negf(leaked.get(0)));
                });
    }

    @Test
    void add_valueOfAnotherProgram_isRefused() {
        refused(IllegalArgumentException.class, ".*belongs to another program", f -> {
            Value foreign = f.addArgument(f32);
            Programs.function(other -> other.add(Arith.negf(foreign)));
        });
    }

    @Test
    void add_hostValueInAKernel_isRefused() {
        ModuleBuilder module = ModuleBuilder.create();
        assertThatThrownBy(() -> module.function("main", f -> {
                    Value host = f.addArgument(f32);
                    module.kernel("k", k -> k.add(Arith.negf(host)));
                }))
                .hasMessageContaining("pass it as an argument");
    }

    @Test
    void add_valueFromOutsideAnIsolatedOp_isRefused() {
        ModuleBuilder module = ModuleBuilder.create();
        Value outer = module.add(Arith.constant().value(1).result(index));
        assertThatThrownBy(() -> module.function("main", f -> f.returns(outer)))
                .hasMessageContaining("outside this function");
    }

    @Test
    void add_resultOfAnOpInNoBlock_isRefused() {
        refused(
                IllegalArgumentException.class,
                ".*has not been added to a block",
                f -> f.returns(Gpu.threadId(Dimension.X).build().result()));
    }

    @Test
    void add_toTheOuterBlockInsideALambda_isRefused() {
        refused(
                IllegalStateException.class,
                ".*added to an outer block.*",
                f -> f.ifThen(f.addArgument(i1), then -> f.add(Gpu.barrier())));
    }

    @Test
    void add_afterTheLambdaReturned_isRefused() {
        refused(IllegalStateException.class, ".*whose lambda has returned.*", f -> {
            List<Block> leaked = new ArrayList<>();
            f.ifThen(f.addArgument(i1), leaked::add);
            leaked.get(0).index(1);
        });
    }

    @Test
    void add_afterATerminator_isRefused() {
        refused(IllegalStateException.class, ".*comes after 'func.return'.*", f -> {
            f.returns();
            f.index(1);
        });
    }

    @Test
    void add_branchOutOfItsRegion_isRefused() {
        refused(IllegalArgumentException.class, ".*a block of another region", f -> {
            Block outer = f.newBlock();
            f.ifThen(f.addArgument(i1), then -> then.add(Cf.br(outer)));
        });
    }

    @Test
    void asyncToken_notAskedFor_saysHowToAsk() {
        refused(
                IllegalStateException.class,
                ".*ask for it with asyncToken\\(\\).*",
                f -> f.add(Gpu.waitOp()).asyncToken());
    }

    private static void refused(Class<? extends Exception> kind, String message, Consumer<Block> body) {
        assertThatThrownBy(() -> Programs.function(body)).isInstanceOf(kind).hasMessageMatching(message);
    }
}
