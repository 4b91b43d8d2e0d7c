package dev.kiln.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.internal.Elements;
import dev.kiln.internal.Scalar;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SampleTest {
    private static Sample sample(Scalar type, String numbers) {
        ByteBuffer bytes = ByteBuffer.allocate(64).order(ByteOrder.LITTLE_ENDIAN);
        for (String number : numbers.split(" ", -1)) {
            if (Elements.isFloating(type)) {
                Elements.putFloat(type, bytes, Double.parseDouble(number));
            } else {
                Elements.putInt(type, bytes, Long.parseLong(number));
            }
        }
        return new Sample(type, bytes.flip());
    }

    @ParameterizedTest
    @CsvSource({
        "F32, 100 0 NaN, 100.01 0.01 NaN, true",
        "F32, 100 0, 100 1, false",
        "F32, 100 0, 100 NaN, false",
        "F32, Infinity 1, Infinity 2, false",
        "BF16, 256 1, 258 1, true",
        "I32, 100000 0, 100001 0, false"
    })
    void agreesWith_otherNumbers_allowsOnlyRounding(Scalar type, String expected, String found, boolean agrees) {
        assertThat(sample(type, found).agreesWith(sample(type, expected))).isEqualTo(agrees);
    }
}
