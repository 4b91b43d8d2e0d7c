package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/**
 * A product of tensors of static sizes.
 *
 * @param layout "n" or "t" for each operand, which is transposed by the second
 * @param cast how linalg widens integers: "signed" or "unsigned"
 */
record StaticProduct(String left, String right, String result, String layout, String cast, int m, int n, int k) {
    /** From words such as {@code i8 i8 i32 nt signed 70 40 96}. */
    static StaticProduct of(String text) {
        List<String> words = List.of(text.split(" ", -1));
        int[] sizes = words.stream().skip(5).mapToInt(Integer::parseInt).toArray();
        return new StaticProduct(
                words.get(0), words.get(1), words.get(2), words.get(3), words.get(4), sizes[0], sizes[1], sizes[2]);
    }

    private boolean transposes(int operand) {
        return layout.charAt(operand) == 't';
    }

    Program program() {
        return mlir(
                """
                func.func @main(%a: tensor<$AS>, %b: tensor<$BS>) -> tensor<$CS> {
                  %zeros = arith.constant dense<$ZERO> : tensor<$CS>
                  %c = linalg.matmul
                      indexing_maps = [affine_map<(m, n, k) -> ($AM)>, affine_map<(m, n, k) -> ($BM)>, affine_map<(m, n, k) -> (m, n)>]
                      {cast = #linalg.type_fn<cast_$CAST>}
                      ins(%a, %b : tensor<$AS>, tensor<$BS>) outs(%zeros : tensor<$CS>) -> tensor<$CS>
                  return %c : tensor<$CS>
                }""",
                "AS",
                (transposes(0) ? k + "x" + m : m + "x" + k) + "x" + left,
                "BS",
                (transposes(1) ? n + "x" + k : k + "x" + n) + "x" + right,
                "CS",
                m + "x" + n + "x" + result,
                "AM",
                transposes(0) ? "k, m" : "m, k",
                "BM",
                transposes(1) ? "n, k" : "k, n",
                "ZERO",
                Data.isFloat(result) ? "0.0" : "0",
                "CAST",
                cast);
    }

    /** Requires Java's values. Bytes take all theirs, and floats small whole ones. */
    void check(Random random, Runner runner) {
        int limit = left.equals("i8") ? Byte.MAX_VALUE : 2;
        Tensor a = transposes(0) ? whole(random, limit, left, k, m) : whole(random, limit, left, m, k);
        Tensor b = transposes(1) ? whole(random, limit, right, n, k) : whole(random, limit, right, k, n);
        double[] x = numbers(a);
        double[] y = numbers(b);
        int[] down = transposes(0) ? new int[] {1, m} : new int[] {k, 1};
        int[] across = transposes(1) ? new int[] {k, 1} : new int[] {1, n};
        assertValues(runner.run(program(), a, b).result(0), table(m * n, i -> {
            double sum = 0;
            for (int deep = 0; deep < k; deep++) {
                sum += x[i / n * down[0] + deep * down[1]] * y[i % n * across[0] + deep * across[1]];
            }
            return sum;
        }));
    }

    private double[] numbers(Tensor tensor) {
        return Arrays.stream(elements(tensor))
                .map(number -> cast.equals("unsigned") && number < 0 ? number + 256 : number)
                .toArray();
    }
}
