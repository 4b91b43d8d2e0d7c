package dev.kiln.bench;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** The work of the GPU benchmarks, written as a user would: with dynamic sizes, and nothing said of threads. */
final class Workloads {
    /** How the entries of a sparse matrix lie. All are sorted by row, as cuSPARSE needs. */
    enum Pattern {
        BANDED,
        POWER_LAW,
        RANDOM
    }

    private static final int ENTRIES_PER_ROW = 16;
    private static final int CHECKED_PRODUCTS = 2000;

    private Workloads() {}

    static Workload copy(int count) {
        float[] x = floats(count, 1);
        return storing(
                program("%x: memref<?xf32>, %y: memref<?xf32>", "gpu.memcpy %y, %x : memref<?xf32>, memref<?xf32>"),
                List.of(Tensor.of(x), zeros(count)),
                i -> x[i]);
    }

    static Workload elementwise(int count) {
        float[] x = floats(count, 1);
        return storing(
                program("%x: memref<?xf32>, %y: memref<?xf32>", """
                %n = memref.dim %x, %c0 : memref<?xf32>
                %one = arith.constant 1.0 : f32
                affine.parallel (%i) = (0) to (symbol(%n)) {
                  %v = affine.load %x[%i] : memref<?xf32>
                  %w = arith.addf %v, %one : f32
                  affine.store %w, %y[%i] : memref<?xf32>
                }"""),
                List.of(Tensor.of(x), zeros(count)),
                i -> x[i] + 1.0);
    }

    static Workload sum(int count) {
        float[] x = floats(count, 1);
        return adding(
                program(
                        "%x: memref<?xf32>, %y: memref<f32>",
                        "linalg.reduce { arith.addf } ins(%x : memref<?xf32>) outs(%y : memref<f32>) dimensions = [0]"),
                List.of(Tensor.of(x), Tensor.scalar(Type.f32, 0.0)),
                _ -> total(x, 0, count));
    }

    static Workload rowSums(int side) {
        float[] x = floats(side * side, 1);
        return adding(
                program(
                        "%x: memref<?x?xf32>, %y: memref<?xf32>",
                        "linalg.reduce { arith.addf } ins(%x : memref<?x?xf32>) outs(%y : memref<?xf32>) dimensions = [1]"),
                List.of(Tensor.of(x).withShape(side, side), zeros(side)),
                row -> total(x, row * side, side));
    }

    static Workload transpose(int side) {
        float[] x = floats(side * side, 1);
        return storing(
                program(
                        "%x: memref<?x?xf32>, %y: memref<?x?xf32>",
                        "linalg.transpose ins(%x : memref<?x?xf32>) outs(%y : memref<?x?xf32>) permutation = [1, 0]"),
                List.of(Tensor.of(x).withShape(side, side), zeros(side * side).withShape(side, side)),
                i -> x[i % side * side + i / side]);
    }

    static Workload smallProducts(int count) {
        float[] a = floats(16 * count, 1);
        float[] b = floats(16 * count, 2);
        Program program = program("%a: memref<?x16xf32>, %b: memref<?x16xf32>, %c: memref<?x16xf32>", """
                %n = memref.dim %a, %c0 : memref<?x16xf32>
                affine.parallel (%i) = (0) to (symbol(%n)) {
                  %x = vector.load %a[%i, %c0] : memref<?x16xf32>, vector<16xf32>
                  %y = vector.load %b[%i, %c0] : memref<?x16xf32>, vector<16xf32>
                  %z = llvm.intr.matrix.multiply %x, %y {lhs_rows = 4 : i32, lhs_columns = 4 : i32, rhs_columns = 4 : i32}
                      : (vector<16xf32>, vector<16xf32>) -> vector<16xf32>
                  vector.store %z, %c[%i, %c0] : memref<?x16xf32>, vector<16xf32>
                }""");
        List<Tensor> arguments = List.of(Tensor.of(a), Tensor.of(b), zeros(a.length)).stream()
                .map(tensor -> tensor.withShape(count, 16))
                .toList();
        return storing(program, arguments, i -> {
            double sum = 0;
            for (int k = 0; k < 4; k++) {
                sum += (double) a[i / 16 * 16 + k * 4 + i % 4] * b[i / 4 * 4 + k];
            }
            return sum;
        });
    }

    static Workload spmv(int entries, Pattern pattern) {
        int side = entries / ENTRIES_PER_ROW;
        int[] rows = new int[entries];
        int[] columns = new int[entries];
        float[] values = floats(entries, 1);
        float[] x = floats(side, 2);
        double[] y = new double[side];
        Random random = new Random(3);
        int inRow = 0;
        for (int i = 0; i < entries; i++) {
            rows[i] = pattern == Pattern.POWER_LAW
                    ? (int) (side * Math.pow((double) i / entries, 3))
                    : i / ENTRIES_PER_ROW;
            inRow = i > 0 && rows[i] == rows[i - 1] ? inRow + 1 : 0;
            columns[i] = pattern == Pattern.RANDOM
                    ? inRow * (side / ENTRIES_PER_ROW) + random.nextInt(side / ENTRIES_PER_ROW)
                    : Math.floorMod(rows[i] + inRow - ENTRIES_PER_ROW / 2, side);
            y[rows[i]] += (double) values[i] * x[columns[i]];
        }
        Program program = program(
                "%rows: memref<?xi32>, %columns: memref<?xi32>, %values: memref<?xf32>, %x: memref<?xf32>, %y: memref<?xf32>",
                """
                %n = memref.dim %x, %c0 : memref<?xf32>
                %entries = memref.dim %values, %c0 : memref<?xf32>
                %A = gpu.create_coo %n, %n, %entries, %rows, %columns, %values : memref<?xi32>, memref<?xi32>, memref<?xf32>
                %X = gpu.create_dn_tensor %x, %n : index into memref<?xf32>
                %Y = gpu.create_dn_tensor %y, %n : index into memref<?xf32>
                gpu.spmv %A, %X, %Y, %x : memref<?xf32> into f32
                gpu.destroy_dn_tensor %Y
                gpu.destroy_dn_tensor %X
                gpu.destroy_sp_mat %A""");
        return adding(
                program,
                List.of(Tensor.of(rows), Tensor.of(columns), Tensor.of(values), Tensor.of(x), zeros(side)),
                row -> y[row]);
    }

    /** C += A B, where C is f32. */
    static Workload matmul(String type, int m, int n, int k) {
        float[] a = floats(m * k, 1);
        float[] b = floats(k * n, 2);
        Program program = program(
                "%a: memref<?x?xT>, %b: memref<?x?xT>, %c: memref<?x?xf32>".replace("T", type),
                "linalg.matmul ins(%a, %b : memref<?x?xT>, memref<?x?xT>) outs(%c : memref<?x?xf32>)"
                        .replace("T", type));
        List<Tensor> arguments = List.of(
                round(a, type).withShape(m, k),
                round(b, type).withShape(k, n),
                zeros(m * n).withShape(m, n));
        IntToDoubleFunction element = i -> IntStream.range(0, k)
                .mapToDouble(deep -> (double) a[i / n * k + deep] * b[deep * n + i % n])
                .sum();
        // An odd spacing meets every place within a tile.
        return new Workload(program, arguments, 2.0 * m * n * k, element, true, (m * n / CHECKED_PRODUCTS) | 1);
    }

    /** A tensor of this type, whose numbers are left in {@code values} too. */
    static Tensor round(float[] values, String type) {
        if (type.equals("f32")) {
            return Tensor.of(values);
        }
        ByteBuffer bytes = ByteBuffer.allocate(Short.BYTES * values.length).order(ByteOrder.LITTLE_ENDIAN);
        boolean half = type.equals("f16");
        for (int i = 0; i < values.length; i++) {
            short bits = half ? Float.floatToFloat16(values[i]) : (short) (Float.floatToRawIntBits(values[i]) >> 16);
            values[i] = half ? Float.float16ToFloat(bits) : Float.intBitsToFloat(bits << 16);
            bytes.putShort(bits);
        }
        return Tensor.ofBytes(Type.mlir(type), bytes.flip());
    }

    static Workload storing(Program program, List<Tensor> arguments, IntToDoubleFunction expected) {
        return new Workload(program, arguments, bytes(arguments), expected, false, 1);
    }

    static Workload adding(Program program, List<Tensor> arguments, IntToDoubleFunction expected) {
        return new Workload(program, arguments, bytes(arguments), expected, true, 1);
    }

    private static double bytes(List<Tensor> arguments) {
        return arguments.stream()
                .mapToDouble(tensor -> tensor.bytes().remaining())
                .sum();
    }

    static Program program(String parameters, String turn) {
        String names = parameters.replaceAll(": [^,]*", "");
        String types = parameters.replaceAll("%\\w+: ", "");
        return Program.forText("""
                func.func @turn(%1$s) {
                  %%c0 = arith.constant 0 : index
                  %2$s
                  return
                }
                func.func @main(%1$s, %%turns: index) {
                  affine.for %%turn = 0 to %%turns {
                    func.call @turn(%3$s) : (%4$s) -> ()
                  }
                  return
                }""".formatted(parameters, turn, names, types));
    }

    /** From -1 to 1. */
    static float[] floats(int count, long seed) {
        var random = new SplittableRandom(seed);
        float[] values = new float[count];
        for (int i = 0; i < count; i++) {
            values[i] = 2 * random.nextFloat() - 1;
        }
        return values;
    }

    static Tensor zeros(int count) {
        return Tensor.of(new float[count]);
    }

    private static double total(float[] values, int first, int count) {
        return IntStream.range(first, first + count).mapToDouble(i -> values[i]).sum();
    }
}
