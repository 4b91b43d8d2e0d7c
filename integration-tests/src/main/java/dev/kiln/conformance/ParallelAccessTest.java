package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.isFloat;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;
import static dev.kiln.sdk.Type.index;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import dev.kiln.v1.Diagnostic;
import java.util.Arrays;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How an {@code affine.parallel} reaches memory: wide accesses must never change what it computes. */
class ParallelAccessTest extends OnEachDevice {
    /** y[to + i * stride] += x[from + i * stride] for i below n, through views of this layout. */
    private static final String VIEWS = """
        func.func @main(%x: memref<?x$T>, %y: memref<?x$T>, %n: index, %from: index, %to: index, %stride: index) {
          %xs = memref.subview %x[%from] [%n] [$STRIDE] : memref<?x$T> to $VIEW
          %ys = memref.subview %y[%to] [%n] [$STRIDE] : memref<?x$T> to $VIEW
          affine.parallel (%i) = (0) to (symbol(%n)) {
            %a = affine.load %xs[%i] : $VIEW
            %b = affine.load %ys[%i] : $VIEW
            %sum = arith.$ADD %a, %b : $T
            affine.store %sum, %ys[%i] : $VIEW
          }
          return
        }""";

    /** Two matrices, an n x m loop, and a BODY. */
    private static final String MATRICES = """
        func.func @main(%x: memref<?x?xf32>, %y: memref<?x?xf32>, %n: index, %m: index) {
          affine.parallel (%i, %j) = (0, 0) to (symbol(%n), symbol(%m)) {
            $BODY
            affine.store %r, %y[%i, %j] : memref<?x?xf32>
          }
          return
        }""";

    private static final int SIDE = 41;

    interface Reference {
        /** The value of y[i][j], given x[row][column]. */
        double at(DoubleBinaryOperator x, int i, int j);
    }

    @ParameterizedTest
    @ValueSource(strings = {"f32", "f64", "f16", "bf16", "i8", "i16", "i32", "i64"})
    void elementwise_sizesAroundTheVectorWidthAndTheBlock_touchExactlyTheRange(String type) {
        for (int n : new int[] {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 255, 1023, 1024, 1025, 4099, 16_400}) {
            checkViews(type, "1", n, 0, 0, 1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"f32", "i8"})
    void elementwise_viewsAtAnyOffset_needNoAlignment(String type) {
        for (int from : new int[] {0, 1, 2, 4, 16}) {
            for (int to : new int[] {0, 1, 3, 16}) {
                checkViews(type, "1", 64, from, to, 1);
            }
        }
    }

    @Test
    void elementwise_stridedViews_skipTheGaps() {
        checkViews("f32", "2", 100, 0, 4, 2);
        for (int stride : new int[] {1, 2, 4, 7}) {
            checkViews("f32", "%stride", 100, 4, 0, stride);
        }
    }

    static Stream<Arguments> bodies() {
        return Stream.of(
                body("a copy", (x, i, j) -> x.applyAsDouble(i, j), "%r = memref.load %x[%i, %j] : $X"),
                body("a transpose", (x, i, j) -> x.applyAsDouble(j, i), "%r = affine.load %x[%j, %i] : $X"),
                body("a broadcast", (x, i, j) -> x.applyAsDouble(i, 0), "%r = affine.load %x[%i, 0] : $X"),
                body("a diagonal", (x, i, j) -> x.applyAsDouble(j, j), "%r = affine.load %x[%j, %j] : $X"),
                body("a reversal", (x, i, j) -> x.applyAsDouble(i, 39 - j), "%r = affine.load %x[%i, 39 - %j] : $X"),
                body(
                        "an upsampling",
                        (x, i, j) -> x.applyAsDouble(i % 3, j >> 1),
                        "%r = affine.load %x[%i mod 3, %j floordiv 2] : $X"),
                body("a stencil", (x, i, j) -> x.applyAsDouble(i, j + 1) - x.applyAsDouble(i + 1, j), """
                %right = affine.load %x[%i, %j + 1] : $X
                %below = affine.load %x[%i + 1, %j] : $X
                %r = arith.subf %right, %below : f32"""),
                body("a gather", (x, i, j) -> x.applyAsDouble(i, Math.abs(x.applyAsDouble(i, j))), """
                %v = affine.load %x[%i, %j] : $X
                %abs = math.absf %v : f32
                %int = arith.fptosi %abs : f32 to i32
                %at = arith.index_cast %int : i32 to index
                %r = memref.load %x[%i, %at] : $X"""),
                body("a branch", (x, i, j) -> x.applyAsDouble(i, j) > 0 ? x.applyAsDouble(j, i) : j, """
                %v = affine.load %x[%i, %j] : $X
                %zero = arith.constant 0.0 : f32
                %positive = arith.cmpf ogt, %v, %zero : f32
                %r = scf.if %positive -> f32 {
                  %other = memref.load %x[%j, %i] : $X
                  scf.yield %other : f32
                } else {
                  %int = arith.index_cast %j : index to i32
                  %float = arith.sitofp %int : i32 to f32
                  scf.yield %float : f32
                }"""),
                body("a read of its own write", (x, i, j) -> 2 * x.applyAsDouble(i, j), """
                %v = affine.load %x[%i, %j] : $X
                affine.store %v, %y[%i, %j] : $X
                %again = affine.load %y[%i, %j] : $X
                %r = arith.addf %v, %again : f32"""),
                body("a scratch buffer", (x, i, j) -> x.applyAsDouble(i, j), """
                %scratch = memref.alloca() : memref<1xf32>
                %v = affine.load %x[%i, %j] : $X
                affine.store %v, %scratch[0] : memref<1xf32>
                %r = affine.load %scratch[0] : memref<1xf32>"""),
                body(
                        "a sequential sum in place",
                        (x, i, j) -> IntStream.range(0, 40)
                                .mapToDouble(k -> x.applyAsDouble(i, k) * x.applyAsDouble(k, j))
                                .sum(),
                        """
                %zero = arith.constant 0.0 : f32
                affine.store %zero, %y[%i, %j] : $X
                affine.for %k = 0 to 40 {
                  %a = affine.load %x[%i, %k] : $X
                  %b = affine.load %x[%k, %j] : $X
                  %old = affine.load %y[%i, %j] : $X
                  %new = math.fma %a, %b, %old : f32
                  affine.store %new, %y[%i, %j] : $X
                }
                %r = affine.load %y[%i, %j] : $X"""));
    }

    /** Rows of 44 floats all start on 16 bytes, and rows of 41 do not. */
    @ParameterizedTest(name = "{0}")
    @MethodSource("bodies")
    void parallel_anyAccessPattern_matchesJava(String name, Reference reference, String body) {
        Program program = mlir(MATRICES, "BODY", body, "X", "memref<?x?xf32>");
        for (int width : new int[] {SIDE, 44}) {
            for (int m : new int[] {40, 38}) {
                Tensor x = whole(random, SIDE - 1, "f32", SIDE, width);
                double[] in = elements(x);
                DoubleBinaryOperator element = (row, column) -> in[(int) (row * width + column)];
                RunResult run = runOffloaded(program, x, poisoned("f32", SIDE, width), size(37), size(m));
                assertValues(
                        run.argument(1),
                        table(
                                in.length,
                                e -> e / width < 37 && e % width < m
                                        ? reference.at(element, e / width, e % width)
                                        : Double.NaN));
            }
        }
    }

    @Test
    void parallel_atomicUpdatesOfSharedElements_allCount() {
        Program program = mlir("""
            func.func @main(%keys: memref<5000xindex>, %counts: memref<7xi32>) {
              %one = arith.constant 1 : i32
              affine.parallel (%i) = (0) to (5000) {
                %key = affine.load %keys[%i] : memref<5000xindex>
                %old = memref.atomic_rmw addi %one, %counts[%key] : (i32, memref<7xi32>) -> i32
              }
              return
            }""");
        long[] keys = random.longs(5000, 0, 7).toArray();
        assertValues(
                runOffloaded(program, Tensor.of(index, keys), Tensor.of(new int[7]))
                        .argument(1),
                table(7, key ->
                        (double) Arrays.stream(keys).filter(each -> each == key).count()));
    }

    @Test
    void parallel_bodyCallsAFunctionOfTheProgram_matchesJava() {
        Program program = mlir("""
            func.func private @square(%v: f32) -> f32 {
              %r = arith.mulf %v, %v : f32
              return %r : f32
            }
            func.func @main(%x: memref<99xf32>) {
              affine.parallel (%i) = (0) to (99) {
                %v = affine.load %x[%i] : memref<99xf32>
                %r = func.call @square(%v) : (f32) -> f32
                affine.store %r, %x[%i] : memref<99xf32>
              }
              return
            }""");
        Tensor x = whole(random, 1000, "f32", 99);
        assertValues(
                run(program, x).argument(0),
                Arrays.stream(elements(x)).map(v -> v * v).toArray());
    }

    @Test
    void parallel_insideAKernel_isALoopOfEachThread() {
        Program program = mlir("""
            module attributes {gpu.container_module} {
              gpu.module @kernels {
                gpu.func @rows(%x: memref<6x50xi32>, %sums: memref<6xi32>) kernel {
                  %t = gpu.thread_id x
                  %sum = affine.parallel (%j) = (0) to (50) reduce ("addi") -> i32 {
                    %v = memref.load %x[%t, %j] : memref<6x50xi32>
                    %twice = arith.addi %v, %v : i32
                    memref.store %twice, %x[%t, %j] : memref<6x50xi32>
                    affine.yield %v : i32
                  }
                  memref.store %sum, %sums[%t] : memref<6xi32>
                  gpu.return
                }
              }
              func.func @main(%x: memref<6x50xi32>, %sums: memref<6xi32>) {
                %c1 = arith.constant 1 : index
                %c6 = arith.constant 6 : index
                gpu.launch_func @kernels::@rows blocks in (%c1, %c1, %c1) threads in (%c6, %c1, %c1)
                    args(%x : memref<6x50xi32>, %sums : memref<6xi32>)
                return
              }
            }""");
        Tensor x = whole(random, 1000, "i32", 6, 50);
        RunResult run = run(program, x, poisoned("i32", 6));
        assertValues(run.argument(0), Arrays.stream(elements(x)).map(v -> 2 * v).toArray());
        assertValues(
                run.argument(1),
                table(
                        6,
                        row -> Arrays.stream(elements(x), row * 50, row * 50 + 50)
                                .sum()));
    }

    @Test
    void parallel_bodyThatOnlyTheHostCanRun_staysThereWithAWarning() {
        Program program = mlir("""
            func.func @main(%y: memref<4xi32>) {
              affine.parallel (%i) = (0) to (4) {
                %n = affine.apply affine_map<(i) -> (i + 2)>(%i)
                %row = gpu.alloc (%n) : memref<?xi32>
                gpu.dealloc %row : memref<?xi32>
                %v = arith.index_cast %n : index to i32
                affine.store %v, %y[%i] : memref<4xi32>
              }
              return
            }""");
        RunResult run = run(program, poisoned("i32", 4));
        assertValues(run.argument(0), 2, 3, 4, 5);
        assertThat(run.diagnostics()).anySatisfy(warning -> {
            assertThat(warning.getSeverity()).isEqualTo(Diagnostic.Severity.SEVERITY_WARNING);
            assertThat(warning.getMessage()).contains("gpu.alloc");
        });
    }

    private static Arguments body(String name, Reference reference, String body) {
        return Arguments.of(name, reference, body);
    }

    private void checkViews(String type, String strideInText, int n, int from, int to, int stride) {
        Program program = mlir(
                VIEWS,
                "VIEW",
                "memref<?x$T, strided<[" + (strideInText.startsWith("%") ? "?" : strideInText) + "], offset: ?>>",
                "STRIDE",
                strideInText,
                "ADD",
                isFloat(type) ? "addf" : "addi",
                "T",
                type);
        Tensor x = whole(random, 60, type, (long) n * stride + 32);
        Tensor y = whole(random, 60, type, (long) n * stride + 32);
        double[] in = elements(x);
        double[] expected = elements(y);
        for (int i = 0; i < n; i++) {
            expected[to + i * stride] += in[from + i * stride];
        }
        assertValues(
                runOffloaded(program, x, y, size(n), size(from), size(to), size(stride))
                        .argument(1),
                expected);
    }
}
