package dev.kiln.sdk.usage;

import static dev.kiln.sdk.AffineExpr.d;
import static dev.kiln.sdk.AffineExpr.s;
import static dev.kiln.sdk.Type.DYNAMIC;
import static dev.kiln.sdk.Type.f32;
import static dev.kiln.sdk.Type.memref;
import static dev.kiln.sdk.Type.vector;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.kiln.sdk.AffineMap;
import dev.kiln.sdk.Type;
import org.junit.jupiter.api.Test;

class SyntaxTest {
    @Test
    void memref_isSpelledAsInMlir() {
        assertThat(memref(vector(f32, 4), DYNAMIC, 3)).isEqualTo(Type.mlir("memref<?x3xvector<4xf32>>"));
        assertThat(memref(f32)).hasToString("memref<f32>");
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
                .withMessage("d0 + s0 does not fit a map of 1 dimensions and 0 symbols");
    }
}
