package dev.kiln.internal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class NarrowFloatTest {
    @Test
    void decode_everyBf16_isTheTopHalfOfAFloat() {
        for (int bits = 0; bits < 1 << 16; bits++) {
            assertThat((Double) NarrowFloat.BF16.decode((short) bits))
                    .isEqualTo((Double) (double) Float.intBitsToFloat(bits << 16));
        }
    }

    @Test
    void decode_f16Landmarks_matchIeee() {
        assertThat(NarrowFloat.F16.decode((short) 0x0001)).isEqualTo(0x1p-24);
        assertThat(NarrowFloat.F16.decode((short) 0x0400)).isEqualTo(0x1p-14);
        assertThat(NarrowFloat.F16.decode((short) 0xc100)).isEqualTo(-2.5);
        assertThat(NarrowFloat.F16.decode((short) 0x7bff)).isEqualTo(65504);
        assertThat(NarrowFloat.F16.decode((short) 0x7c00)).isInfinite();
    }

    @Test
    void decode_byteLandmarks_matchTheOpenComputeFormats() {
        assertThat(NarrowFloat.F8E5M2.decode((short) 0x01)).isEqualTo(0x1p-16);
        assertThat(NarrowFloat.F8E5M2.decode((short) 0x7b)).isEqualTo(57344);
        assertThat(NarrowFloat.F8E4M3FN.decode((short) 0x01)).isEqualTo(0x1p-9);
        assertThat(NarrowFloat.F8E4M3FN.decode((short) 0xfe)).isEqualTo(-448);
    }

    @Test
    void encode_pastTheLargestOfAFormatWithNoInfinity_isNan() {
        assertThat(NarrowFloat.F8E4M3FN.encode(464)).isEqualTo((short) 0x7e);
        assertThat(NarrowFloat.F8E4M3FN.encode(465)).isEqualTo((short) 0x7f);
        assertThat(NarrowFloat.F8E4M3FN.decode((short) 0x7f)).isNaN();
    }

    @ParameterizedTest
    @EnumSource
    void encode_aroundEveryMidpoint_roundsOnceToNearestEven(NarrowFloat format) {
        int sign = format.name().startsWith("F8") ? 0x80 : 0x8000;
        for (short low = 0; Double.isFinite(format.decode((short) (low + 1))); low++) {
            short high = (short) (low + 1);
            double middle = (format.decode(low) + format.decode(high)) / 2;
            assertThat(format.encode(-format.decode(low))).isEqualTo((short) (low | sign));
            assertThat(format.encode(Math.nextDown(middle))).isEqualTo(low);
            assertThat(format.encode(middle)).isEqualTo(low % 2 == 0 ? low : high);
            assertThat(format.encode(Math.nextUp(middle))).isEqualTo(high);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"F16", "BF16", "F8E5M2"})
    void encode_notFinite_staysSo(NarrowFloat format) {
        assertThat(format.decode(format.encode(Double.NaN))).isNaN();
        assertThat(format.decode(format.encode(1e300))).isEqualTo(Double.POSITIVE_INFINITY);
        assertThat(format.decode(format.encode(Double.NEGATIVE_INFINITY))).isEqualTo(Double.NEGATIVE_INFINITY);
    }
}
