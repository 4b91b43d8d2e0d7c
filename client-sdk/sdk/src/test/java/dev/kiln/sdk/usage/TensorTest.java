package dev.kiln.sdk.usage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

class TensorTest {
    @Test
    void of_sendsLittleEndianBytes() {
        assertThat(hex(Tensor.of(new float[] {1, -2}))).isEqualTo("0000803f000000c0");
        assertThat(hex(Tensor.of(new short[] {0x0102}))).isEqualTo("0201");
        assertThat(hex(Tensor.of(Type.f16, new double[] {1}))).isEqualTo("003c");
        assertThat(hex(Tensor.scalar(Type.bf16, 1))).isEqualTo("803f");
        assertThat(hex(Tensor.scalar(Type.index, 5))).isEqualTo("0500000000000000");
    }

    @Test
    void toArray_givesBackWhatOfTook() {
        assertThat(Tensor.of(new float[] {1.5f, -0f}).toFloatArray()).containsExactly(1.5f, -0f);
        assertThat(Tensor.of(new double[] {1e300}).toDoubleArray()).containsExactly(1e300);
        assertThat(Tensor.of(new byte[] {-1, 2}).toByteArray()).containsExactly(-1, 2);
        assertThat(Tensor.of(new short[] {-300}).toShortArray()).containsExactly((short) -300);
        assertThat(Tensor.of(new int[] {-70000, 1}).toIntArray()).containsExactly(-70000, 1);
        assertThat(Tensor.of(new long[] {1L << 40}).toLongArray()).containsExactly(1L << 40);
        assertThat(Tensor.of(new boolean[] {true, false}).toBooleanArray()).containsExactly(true, false);
        assertThat(Tensor.of(Type.ui8, new long[] {255}).toIntArray()).containsExactly(255);
        assertThat(Tensor.of(Type.f16, new double[] {0.5, 3}).toFloatArray()).containsExactly(0.5f, 3);
    }

    @Test
    void of_complex_takesPairs() {
        Tensor tensor = Tensor.of(Type.complex(Type.f32), new double[] {1, 2, 3, 4});
        assertThat(tensor.shape()).containsExactly(2);
        assertThat(tensor.toFloatArray()).containsExactly(1, 2, 3, 4);
        assertThatIllegalArgumentException().isThrownBy(() -> Tensor.of(Type.complex(Type.f32), new double[3]));
    }

    @Test
    void of_copiesTheArray() {
        byte[] values = {1};
        Tensor tensor = Tensor.of(values);
        values[0] = 2;
        assertThat(tensor.toLong()).isEqualTo(1);
    }

    @Test
    void of_valueThatDoesNotFit_isNamed() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Tensor.of(Type.i8, new long[] {0, 128}))
                .withMessage("values[1] is 128, out of range for i8");
        assertThatIllegalArgumentException().isThrownBy(() -> Tensor.scalar(Type.f16, 1e6));
        assertThatIllegalArgumentException().isThrownBy(() -> Tensor.scalar(Type.i32, 1.5));
        assertThatIllegalArgumentException().isThrownBy(() -> Tensor.scalar(Type.mlir("i7"), 1));
    }

    @Test
    void ofBytes_takesWholeElementsOnly() {
        assertThat(Tensor.ofBytes(Type.i16, ByteBuffer.wrap(new byte[] {9, 1, 2}, 1, 2)))
                .isEqualTo(Tensor.of(new short[] {0x0201}));
        assertThatIllegalArgumentException().isThrownBy(() -> Tensor.ofBytes(Type.i16, ByteBuffer.allocate(3)));
    }

    @Test
    void withShape_mustHoldTheElements() {
        Tensor six = Tensor.of(new int[6]);
        assertThat(six.withShape(2, 3).toProto().getShapeList()).containsExactly(2L, 3L);
        assertThat(Tensor.of(new int[0]).withShape(5, 0).size()).isZero();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> six.withShape(4, 2))
                .withMessageContaining("[4, 2]");
        assertThatIllegalArgumentException().isThrownBy(() -> six.withShape(-2, -3));
    }

    @Test
    void toArray_thatCouldLoseValues_isRefused() {
        assertThatIllegalStateException()
                .isThrownBy(Tensor.of(new double[1])::toFloatArray)
                .withMessage("f64[1] cannot be read as float");
        assertThatIllegalStateException().isThrownBy(Tensor.scalar(Type.ui32, 1)::toIntArray);
        assertThatIllegalStateException().isThrownBy(Tensor.of(new float[1])::toLongArray);
        assertThatIllegalStateException().isThrownBy(Tensor.of(new float[2])::toDouble);
    }

    private static String hex(Tensor tensor) {
        return HexFormat.of().formatHex(tensor.toProto().getData().toByteArray());
    }
}
