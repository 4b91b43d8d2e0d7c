package dev.kiln.sdk.usage;

import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.i8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.sdk.Aggregate;
import dev.kiln.sdk.Block;
import dev.kiln.sdk.ModuleBuilder;
import dev.kiln.sdk.Type;
import dev.kiln.sdk.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** The mistakes that formulas refuse. The conformance suite checks their values. */
class FormulaTest {
    private record Arguments(Block f, Value x, Value real, Value whole) {}

    private static void assertRefused(Consumer<Arguments> code, String... words) {
        assertThatThrownBy(() -> ModuleBuilder.create()
                        .function(
                                "main",
                                f -> code.accept(new Arguments(
                                        f,
                                        f.addArgument(Type.memref(f32, Type.DYNAMIC)),
                                        f.addArgument(f32),
                                        f.addArgument(i8)))))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageMatching("FormulaTest.java:\\d+: .*")
                .hasMessageContainingAll(words);
    }

    @Test
    void operands_ofTwoTypes_areRefusedWithBothAndTheLine() {
        int line = new Throwable().getStackTrace()[0].getLineNumber() + 1;
        assertRefused(a -> a.x.at(0).times(a.whole), ".java:" + line + ":", "times", "f32 and i8");
        assertRefused(a -> a.x.set(a.whole, a.whole), "set", "f32 and i8");
        assertRefused(a -> a.whole.select(a.real, a.real), "select", "i1 and i8");
        assertRefused(a -> a.f.choose(a.real.lessThan(1), b -> a.real, b -> a.whole), "choose", "f32 and i8");
        assertRefused(
                a -> a.f.whileLoop(List.of(a.real), (b, now) -> now.get(0).lessThan(1), (b, now) -> List.of(a.whole)),
                "f32 and i8");
        assertRefused(a -> a.f.rows(a.x.size()).select(i -> List.of(a.whole)).into(a.x), "outputs", "i8 and f32");
    }

    @Test
    void number_thatTheTypeLacks_isRefused() {
        assertRefused(a -> a.whole.plus(128), "Integer 128", "i8");
        assertRefused(a -> a.whole.times(0.5), "Double 0.5", "i8");
        assertRefused(a -> a.whole.max(Double.NaN), "NaN", "i8");
        assertRefused(a -> a.x.plus(1), "memref<?xf32>");
    }

    @Test
    void method_ofAnotherKindOfValue_isRefused() {
        assertRefused(a -> a.whole.sqrt(), "takes a float", "i8");
        assertRefused(a -> a.real.plusExact(1), "takes integers", "f32");
        assertRefused(a -> a.real.at(0), "takes a memref", "f32");
        assertRefused(a -> a.x.at(a.real), "needs an index", "f32");
        assertRefused(a -> a.x.at(a.whole, a.whole), "2 indices", "memref<?xf32>");
        assertRefused(a -> a.real.to(Type.i1), "notEqualTo(0)");
        assertRefused(a -> a.f.rows(a.x.size()).sum(i -> a.real.lessThan(1)), "got i1");
        assertRefused(
                a -> a.f.rows(a.x.size()).where(i -> i.atLeast(1)).inclusiveScan(Aggregate.count()),
                "cannot follow where");
    }

    @Test
    void formula_afterItsFunctionHasEnded_isRefused() {
        List<Value> kept = new ArrayList<>();
        ModuleBuilder.create().function("main", f -> kept.add(f.addArgument(f32)));

        assertThatThrownBy(() -> kept.get(0).plus(1)).hasMessageContaining("no block of its program is being filled");
    }
}
