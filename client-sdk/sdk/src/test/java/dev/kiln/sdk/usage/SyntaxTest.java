package dev.kiln.sdk.usage;

import static dev.kiln.sdk.AffineExpr.d;
import static dev.kiln.sdk.AffineExpr.s;
import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.memref;
import static dev.kiln.sdk.Type.vector;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.kiln.sdk.AffineMap;
import dev.kiln.sdk.Attribute;
import dev.kiln.sdk.IntegerSet;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SyntaxTest {
    @Test
    void memref_isSpelledAsInMlir() {
        assertThat(memref(vector(f32, 4), DYNAMIC, 3)).isEqualTo(Type.mlir("memref<?x3xvector<4xf32>>"));
        assertThat(memref(f32)).hasToString("memref<f32>");
    }

    @Test
    void memref_layoutAndMemorySpace_followTheElementType() {
        Type type =
                memref(vector(f32, 4), DYNAMIC, 3).withStrides(DYNAMIC, 8, 1).inWorkgroupMemory();
        assertThat(type)
                .hasToString("memref<?x3xvector<4xf32>, strided<[8, 1], offset: ?>, #gpu.address_space<workgroup>>");
        assertThat(type.shape()).containsExactly(DYNAMIC, 3);
        assertThat(type.elementType()).isEqualTo(vector(f32, 4));
        assertThat(Type.mlir("tensor<!llvm.struct<(i8, i8)>>").elementType()).hasToString("!llvm.struct<(i8, i8)>");
    }

    @Test
    void shape_ofATypeThatHasNoPlainOne_isRefused() {
        for (String type : List.of("f32", "memref<*xf32>", "vector<2x[4]xf32>")) {
            assertThatIllegalStateException().isThrownBy(Type.mlir(type)::shape);
        }
        assertThatIllegalStateException().isThrownBy(vector(f32, 4)::inWorkgroupMemory);
    }

    @Test
    void integerSet_isSpelledAsInMlir() {
        assertThat(IntegerSet.of(1, 1, d(0).atMost(s(0)), d(0).mod(2).equalTo(s(0))))
                .hasToString("(d0)[s0] : (s0 - d0 >= 0, (d0 mod 2) - s0 == 0)");
    }

    @Test
    void dictionary_usersText_staysText() {
        assertThat(Attribute.dictionary(Map.of(
                        "a\"} b", Attribute.of("é\n"), "c", Attribute.of(List.of(Attribute.of(1), Attribute.unit())))))
                .hasToString("{\"a\\22} b\" = \"\\c3\\a9\\0a\", \"c\" = [1, unit]}");
    }

    @Test
    void dense_tensorThatDoesNotFit_isRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> Attribute.dense(vector(f32, 4), Tensor.of(new float[3])));
    }

    @Test
    void shapedTypes_impossibleSize_areRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> memref(f32, -1)).withMessageContaining("Type.DYNAMIC");
        assertThatIllegalArgumentException().isThrownBy(() -> vector(f32, DYNAMIC));
        assertThatIllegalArgumentException().isThrownBy(() -> vector(f32, 0));
    }

    @Test
    void affineMap_keepsTheOrderOfOperations() {
        assertThat(AffineMap.of(
                        2,
                        1,
                        d(0).plus(s(0)).times(4),
                        d(1).minus(d(0).minus(1)).mod(3)))
                .hasToString("(d0, d1)[s0] -> ((d0 + s0) * 4, (d1 - (d0 - 1)) mod 3)");
        assertThat(AffineMap.identity(0)).hasToString("() -> ()");
    }

    @Test
    void affineMap_resultBeyondItsInputs_isRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> AffineMap.of(1, 0, d(0).plus(s(0))))
                .withMessage("d0 + s0 does not fit 1 dimensions and 0 symbols");
    }
}
