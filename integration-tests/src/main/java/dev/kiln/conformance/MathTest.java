package dev.kiln.conformance;

import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.tensor;
import static dev.kiln.conformance.Kiln.fill;
import static dev.kiln.conformance.Kiln.mlir;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Math functions and IEEE arithmetic, on the device and on the host. */
class MathTest extends OnEachDevice {
    private static final int COUNT = 203;

    /** An op on %a, which is between {@code from} and {@code to}, and perhaps on %b, which is between 0.5 and 3. */
    record Formula(String op, double from, double to, DoubleBinaryOperator reference) {}

    private static final List<Formula> FORMULAS = List.of(
            unary("exp", -10, 10, Math::exp),
            unary("exp2", -10, 10, a -> Math.pow(2, a)),
            unary("expm1", -2, 2, Math::expm1),
            unary("log", 0.01, 100, Math::log),
            unary("log2", 0.01, 100, a -> Math.log(a) / Math.log(2)),
            unary("log10", 0.01, 100, Math::log10),
            unary("log1p", -0.9, 9, Math::log1p),
            unary("sqrt", 0, 100, Math::sqrt),
            unary("rsqrt", 0.01, 100, a -> 1 / Math.sqrt(a)),
            unary("cbrt", -100, 100, Math::cbrt),
            unary("sin", -100, 100, Math::sin),
            unary("cos", -100, 100, Math::cos),
            unary("tan", -1.5, 1.5, Math::tan),
            unary("asin", -1, 1, Math::asin),
            unary("acos", -1, 1, Math::acos),
            unary("atan", -9, 9, Math::atan),
            unary("sinh", -5, 5, Math::sinh),
            unary("cosh", -5, 5, Math::cosh),
            unary("tanh", -5, 5, Math::tanh),
            unary("asinh", 0, 9, a -> Math.log(a + Math.hypot(a, 1))),
            unary("acosh", 1.5, 9, a -> Math.log(a + Math.sqrt(a * a - 1))),
            unary("atanh", -0.9, 0.9, a -> (Math.log1p(a) - Math.log1p(-a)) / 2),
            unary("erf", -2, 2, MathTest::erf),
            unary("erfc", -2, 2, a -> 1 - erf(a)),
            unary("absf", -9, 9, Math::abs),
            unary("floor", -9, 9, Math::floor),
            unary("ceil", -9, 9, Math::ceil),
            unary("trunc", -9, 9, a -> (double) (long) a),
            unary("round", -9, 9, a -> Math.copySign(Math.floor(Math.abs(a) + 0.5), a)),
            unary("roundeven", -9, 9, Math::rint),
            new Formula("math.powf %a, %b", 0.1, 9, Math::pow),
            new Formula("math.atan2 %a, %b", -9, 9, Math::atan2),
            new Formula("math.copysign %b, %a", -9, 9, (a, b) -> Math.copySign(b, a)),
            new Formula("math.fma %a, %b, %b", -9, 9, (a, b) -> Math.fma(a, b, b)),
            new Formula("arith.remf %a, %b", -900, 900, (a, b) -> a % b));

    /** Row k of y is formula k of row k of x, and of z. LOOP is the kind of loop over a row. */
    private static final String TABLE = """
        func.func @$NAME(%x: memref<?x?x$T>, %z: memref<?x$T>, %y: memref<?x?x$T>, %n: index) {
          $LOOP {
            %b = affine.load %z[%i] : memref<?x$T>
            $ROWS
          }
          return
        }
        """;

    @ParameterizedTest
    @CsvSource({"f32, 1e-6", "f64, 1e-14", "f16, 2e-3"})
    void mathOps_onTheDeviceAndTheHost_matchJava(String type, double tolerance) {
        Tensor x = tensor(
                type,
                FORMULAS.stream()
                        .flatMapToDouble(each -> random.doubles(COUNT, each.from(), each.to()))
                        .toArray(),
                FORMULAS.size(),
                COUNT);
        Tensor z = tensor(type, random.doubles(COUNT, 0.5, 3).toArray());
        double[] a = elements(x);
        double[] b = elements(z);
        for (double[] got : evaluate(FORMULAS.stream().map(Formula::op).toList(), x, z)) {
            for (int i = 0; i < got.length; i++) {
                Formula formula = FORMULAS.get(i / COUNT);
                double expected = formula.reference().applyAsDouble(a[i], b[i % COUNT]);
                assertThat(got[i])
                        .as("%s of %s and %s", formula.op(), a[i], b[i % COUNT])
                        .isCloseTo(expected, within(tolerance * Math.max(1, Math.abs(expected))));
            }
        }
    }

    @Test
    void arithmetic_withoutFastmath_isIeeeToTheBit() {
        double[] special = {
            0.0,
            -0.0,
            1,
            Float.MIN_VALUE,
            Float.MIN_NORMAL,
            Float.MAX_VALUE,
            Double.NaN,
            Double.POSITIVE_INFINITY,
            Double.NEGATIVE_INFINITY
        };
        int pairs = special.length * special.length;
        int count = pairs + COUNT;
        double[] a = table(count, i -> i < pairs ? special[i / special.length] : random.nextFloat(-9, 9));
        double[] b = table(count, i -> i < pairs ? special[i % special.length] : random.nextFloat(-9, 9));
        Map<String, DoubleBinaryOperator> references = new TreeMap<>(Map.of(
                "arith.addf %a, %b", (p, q) -> (float) p + (float) q,
                "arith.mulf %a, %b", (p, q) -> (float) p * (float) q,
                "arith.divf %a, %b", (p, q) -> (float) p / (float) q,
                "arith.maximumf %a, %b", Math::max,
                "arith.minimumf %a, %b", Math::min,
                "math.sqrt %a", (p, q) -> (float) Math.sqrt(p),
                // Rounds twice: only the contract flag allows a fused multiply-add.
                "arith.mulf %a, %b : f32\n %q$K = arith.subf %r$K, %b", (p, q) -> (float) p * (float) q - (float) q));
        List<String> ops = List.copyOf(references.keySet());
        Tensor x = tensor("f32", table(ops.size() * count, i -> a[i % count]), ops.size(), count);

        for (double[] got : evaluate(ops, x, tensor("f32", b))) {
            int i = 0;
            for (var reference : references.entrySet()) {
                for (int k = 0; k < count; k++) {
                    assertThat(Double.valueOf(got[i++]))
                            .as("%s of %s and %s", reference.getKey(), a[k], b[k])
                            .isEqualTo(Double.valueOf(reference.getValue().applyAsDouble(a[k], b[k])));
                }
            }
        }
    }

    /** The table from the device, then from the host. An op defines %r$K, and may go on to define %q$K from it. */
    private List<double[]> evaluate(List<String> ops, Tensor x, Tensor z) {
        String type = x.elementType().toString();
        String rows = IntStream.range(0, ops.size())
                .mapToObj(k -> fill(
                        """
            %a$K = affine.load %x[$K, %i] : memref<?x?x$T>
            %r$K = $OP : $T
            affine.store $RESULT$K, %y[$K, %i] : memref<?x?x$T>
            """,
                        "OP",
                        ops.get(k).replace("%a", "%a$K"),
                        "RESULT",
                        ops.get(k).contains("%q") ? "%q" : "%r",
                        "K",
                        k))
                .collect(Collectors.joining());
        Program program = mlir(
                fill(TABLE, "NAME", "device", "LOOP", "affine.parallel (%i) = (0) to (symbol(%n))")
                        + fill(TABLE, "NAME", "host", "LOOP", "affine.for %i = 0 to %n"),
                "ROWS",
                rows,
                "T",
                type);
        List<Tensor> arguments = List.of(x, z, poisoned(type, x.shape()), size(z.size()));
        return Stream.of("device", "host")
                .map(entry -> elements(
                        offloaded(program, run(program, entry, arguments)).argument(2)))
                .toList();
    }

    private static Formula unary(String name, double from, double to, DoubleUnaryOperator reference) {
        return new Formula("math." + name + " %a", from, to, (a, b) -> reference.applyAsDouble(a));
    }

    /** By the series whose terms all have one sign, so that nothing cancels. */
    private static double erf(double x) {
        double sum = 0;
        double term = x;
        for (int n = 1; n < 60; n++) {
            sum += term;
            term *= 2 * x * x / (2 * n + 1);
        }
        return 2 / Math.sqrt(Math.PI) * Math.exp(-x * x) * sum;
    }
}
