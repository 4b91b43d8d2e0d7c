package dev.kiln.app.endpoint;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.internal.Failure;
import dev.kiln.v1.Tensor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonTest {
    @Test
    void parse_savedOnWindows_isTheSame() {
        assertThat(parse("\uFEFF\r\n{\r\n\"element_type\": \"f32\"}\r\n\r\n"))
                .isEqualTo(parse("{\"elementType\":\"f32\"}"));
    }

    @Test
    void parse_awkwardNumbers_areExact() {
        Tensor tensor = parse("""
                {"floatValues": [-0.0, 0.0, -0.5, "NaN", "-Infinity"], "intValues": [9007199254740993, -0]}""");

        assertThat(tensor.getFloatValuesList()).containsExactly(-0.0, 0.0, -0.5, Double.NaN, Double.NEGATIVE_INFINITY);
        assertThat(tensor.getIntValuesList()).containsExactly(9007199254740993L, 0L);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                           | is not valid JSON: End of input
            {"shape": [1,]}              | is not valid JSON: malformed JSON at line 1 column 15 path $.shape[1]
            {shape: [1]}                 | is not valid JSON
            {} {}                        | is not valid JSON
            {"shape": [1], "shape": [2]} | has $.shape twice
            {"shapes": [1]}              | is not a Tensor: Cannot find field: shapes
            {"shape": [1.5]}             | is not a Tensor: Not an int64 value: 1.5
            {"elementType": "\\ud800"}    | has half of a surrogate pair at $.elementType
            []                           | is not a Tensor
            """)
    void parse_badBody_namesTheCause(String body, String problem) {
        assertThatThrownBy(() -> parse(body)).isInstanceOf(Failure.class).hasMessageStartingWith("the body " + problem);
    }

    @Test
    void parse_endlessNesting_isRefused() {
        assertThatThrownBy(() -> parse("[".repeat(100_000)))
                .isInstanceOf(Failure.class)
                .hasMessageContaining("nests deeper");
    }

    @Test
    void parse_utf16_namesTheEncoding() {
        assertThatThrownBy(() -> Json.parse(UTF_16.encode("{}"), Tensor.newBuilder()))
                .hasMessage("the body is not UTF-8");
    }

    @Test
    void print_angleBracketsAndBackslashes_areReadableAndExact() {
        Tensor tensor = Tensor.newBuilder()
                .setElementType("complex<f32> \\" + "u003c \\< \"")
                .build();

        String json = Json.print(tensor);

        assertThat(json).contains("complex<f32>");
        assertThat(parse(json)).isEqualTo(tensor);
    }

    private static Tensor parse(String body) {
        return Json.parse(UTF_8.encode(body), Tensor.newBuilder()).build();
    }
}
