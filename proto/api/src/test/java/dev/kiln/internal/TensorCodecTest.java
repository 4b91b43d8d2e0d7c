package dev.kiln.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.TextFormat;
import dev.kiln.v1.Tensor;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TensorCodecTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            f16          | float_values: -2.5           | 00c1
            bf16         | float_values: -2.5           | 20c0
            f32          | float_values: inf            | 0000807f
            f64          | float_values: 1              | 000000000000f03f
            complex<f32> | float_values: [1, 2]         | 0000803f00000040
            complex<f64> | float_values: [0, 2]         | 00000000000000000000000000000040
            i1           | shape: 2 int_values: [1, 0]  | 0100
            i8           | int_values: -128             | 80
            i16          | int_values: -2               | feff
            i32          | int_values: -2               | feffffff
            i64          | int_values: 258              | 0201000000000000
            ui8          | int_values: 255              | ff
            ui16         | int_values: 65534            | feff
            ui32         | int_values: 4294967294       | feffffff
            ui64         | int_values: -1               | ffffffffffffffff
            index        | shape: [3, 0]                | ''
            """)
    void decode_plainValues_givesLittleEndianBytesAndBack(String type, String fields, String hex) throws Exception {
        Tensor tensor = tensor(type, fields);
        TensorCodec.Dense dense = TensorCodec.decode(tensor, "x");

        assertThat(HexFormat.of().formatHex(dense.data().toByteArray())).isEqualTo(hex);
        assertThat(TensorCodec.encode(dense, true)).isEqualTo(tensor);
        assertThat(TensorCodec.decode(TensorCodec.encode(dense, false), "x")).isEqualTo(dense);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            float | float_values: 1                   | x.element_type: unknown type 'float'
            f32   | shape: [2, -1]                    | x.shape[1]: a size cannot be negative
            f32   | shape: [4294967296, 4294967296]   | x.shape: [4294967296, 4294967296] has too many
            f32   | shape: 3 float_values: [1, 2]     | x.float_values: f32 of shape [3] needs 3 values, but has 2
            f32   | shape: 1000000000000              | x.float_values: f32 of shape [1000000000000] needs
            f32   | data: "abc"                       | x.data: f32 of shape [] needs 4 bytes, but has 3
            f32   | data: "abcd" float_values: 1      | x: has both data and float_values
            f32   | int_values: 1                     | x: f32 takes float_values or data, not int_values
            f16   | float_values: 65520               | x.float_values[0]: 65520.0 is out of range for f16
            i32   | int_values: 2147483648            | x.int_values[0]: 2147483648 is out of range for i32
            ui8   | int_values: -1                    | x.int_values[0]: -1 is out of range for ui8
            i1    | data: "a"                         | x.data[0]: an i1 is 0 or 1
            """)
    void decode_unsoundTensor_namesThePlaceAndTheCause(String type, String fields, String message) throws Exception {
        Tensor tensor = tensor(type, fields);

        assertThatThrownBy(() -> TensorCodec.decode(tensor, "x"))
                .isInstanceOf(Failure.class)
                .hasMessageStartingWith(message);
    }

    private static Tensor tensor(String type, String fields) throws TextFormat.ParseException {
        return TextFormat.parse("element_type: '" + type + "' " + fields, Tensor.class);
    }
}
