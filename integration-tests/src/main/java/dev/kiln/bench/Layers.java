package dev.kiln.bench;

import dev.kiln.conformance.Attention;
import dev.kiln.conformance.Convolution;
import dev.kiln.sdk.Program;
import dev.kiln.sdk.Tensor;
import dev.kiln.sdk.Type;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The GPU benchmarks' work that neural networks and simulations spend their time in. */
final class Layers {
    private static final int CHECKED = 500;

    private Layers() {}

    /** One of ResNet-50's, with the filter as PyTorch keeps it for channels-last images. */
    static Workload convolution(int batch, int side, int channels) {
        var form = Convolution.of("conv_2d_nhwc_fhwc f16 f16 n=%d h=%d w=%2$d c=%d f=%3$d k=3 padding=1"
                .formatted(batch, side, channels));
        float[] input = Workloads.floats(batch * side * side * channels, 1);
        float[] filter = Workloads.floats(9 * channels * channels, 2);
        List<Tensor> inputs = List.of(
                Workloads.round(input, "f16").withShape(form.inputShape()),
                Workloads.round(filter, "f16").withShape(form.filterShape()));
        return TensorFunction.of(form.text())
                .workload(
                        inputs,
                        2.0 * input.length * form.terms(),
                        form.of(
                                inputs.getFirst().toDoubleArray(),
                                inputs.getLast().toDoubleArray()),
                        spacing(input.length));
    }

    /** A causal mask halves the operations that count. */
    static Workload attention(int heads, int length, boolean isCausal) {
        int size = 128;
        var form = new Attention(
                "f16", heads, 1, length, length, size, isCausal ? Attention.Mask.CAUSAL : Attention.Mask.NONE, false);
        List<Tensor> inputs = form.inputs(new Random(1));
        return TensorFunction.of(form.text())
                .workload(
                        inputs,
                        (isCausal ? 2.0 : 4.0) * heads * length * length * size,
                        form.of(inputs),
                        spacing(heads * length * size));
    }

    /** C += A B' in i32, which is the one layout that cuBLAS has tensor cores for. The sums of all turns stay small. */
    static Workload byteProduct(int side) {
        byte[] a = bytes(side * side, 1);
        byte[] b = bytes(side * side, 2);
        Program program = Workloads.program("%a: memref<?x?xi8>, %b: memref<?x?xi8>, %c: memref<?x?xi32>", """
                linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
                    ins(%a, %b : memref<?x?xi8>, memref<?x?xi8>) outs(%c : memref<?x?xi32>)""");
        List<Tensor> arguments = Stream.of(
                        Tensor.ofBytes(Type.i8, ByteBuffer.wrap(a)),
                        Tensor.ofBytes(Type.i8, ByteBuffer.wrap(b)),
                        Tensor.of(new int[side * side]))
                .map(tensor -> tensor.withShape(side, side))
                .toList();
        IntToDoubleFunction element = i -> IntStream.range(0, side)
                .map(k -> a[i / side * side + k] * b[i % side * side + k])
                .sum();
        return new Workload(program, arguments, 2.0 * side * side * side, element, true, spacing(side * side));
    }

    private static byte[] bytes(int count, long seed) {
        var random = new SplittableRandom(seed);
        byte[] values = new byte[count];
        for (int i = 0; i < count; i++) {
            values[i] = (byte) random.nextInt(-8, 8);
        }
        return values;
    }

    /** y += A x, or with {@code isOnLeft} y += x A. */
    static Workload vectorProduct(String type, int side, boolean isOnLeft) {
        float[] a = Workloads.floats(side * side, 1);
        float[] x = Workloads.floats(side, 2);
        String op = isOnLeft
                ? "linalg.vecmat ins(%x, %a : memref<?xT>, memref<?x?xT>) outs(%y : memref<?xf32>)"
                : "linalg.matvec ins(%a, %x : memref<?x?xT>, memref<?xT>) outs(%y : memref<?xf32>)";
        return Workloads.adding(
                Workloads.program(
                        "%a: memref<?x?xT>, %x: memref<?xT>, %y: memref<?xf32>".replace("T", type),
                        op.replace("T", type)),
                List.of(
                        Workloads.round(a, type).withShape(side, side),
                        Workloads.round(x, type),
                        Workloads.zeros(side)),
                i -> IntStream.range(0, side)
                        .mapToDouble(k -> (double) x[k] * a[isOnLeft ? k * side + i : i * side + k])
                        .sum());
    }

    /** A softmax or a layer norm of a square matrix. Java works out only the rows that are checked. */
    static Workload rows(Network network, int side) {
        String text = network.text("512=%d 1024=%1$d 9.765625e-04=%s"
                .formatted(side, BigDecimal.valueOf(1.0 / side).toPlainString()));
        List<Tensor> inputs = network.inputs(text);
        float[] x = inputs.getFirst().toFloatArray();
        IntToDoubleFunction element = i -> {
            var row = new ArrayList<>(inputs);
            row.set(
                    0,
                    Tensor.of(Arrays.copyOfRange(x, i / side * side, i / side * side + side))
                            .withShape(1, side));
            return network.expected(row)[i % side];
        };
        return TensorFunction.of(text).workload(inputs, 2.0 * Float.BYTES * x.length, element, spacing(x.length));
    }

    /** The seven-point Laplacian within a box of {@code side / 2} squares. */
    static Workload stencil(int side) {
        int square = side * side;
        float[] x = Workloads.floats(square * side / 2, 1);
        Program program = Workloads.program("%x: memref<?x?x?xf32>, %y: memref<?x?x?xf32>", """
                %c1 = arith.constant 1 : index
                %six = arith.constant 6.0 : f32
                %d = memref.dim %x, %c0 : memref<?x?x?xf32>
                %n = memref.dim %x, %c1 : memref<?x?x?xf32>
                affine.parallel (%i, %j, %k) = (1, 1, 1) to (symbol(%d) - 1, symbol(%n) - 1, symbol(%n) - 1) {
                  %centre = affine.load %x[%i, %j, %k] : memref<?x?x?xf32>
                  %v0 = affine.load %x[%i - 1, %j, %k] : memref<?x?x?xf32>
                  %v1 = affine.load %x[%i + 1, %j, %k] : memref<?x?x?xf32>
                  %v2 = affine.load %x[%i, %j - 1, %k] : memref<?x?x?xf32>
                  %v3 = affine.load %x[%i, %j + 1, %k] : memref<?x?x?xf32>
                  %v4 = affine.load %x[%i, %j, %k - 1] : memref<?x?x?xf32>
                  %v5 = affine.load %x[%i, %j, %k + 1] : memref<?x?x?xf32>
                  %s1 = arith.addf %v0, %v1 : f32
                  %s2 = arith.addf %s1, %v2 : f32
                  %s3 = arith.addf %s2, %v3 : f32
                  %s4 = arith.addf %s3, %v4 : f32
                  %s5 = arith.addf %s4, %v5 : f32
                  %own = arith.mulf %centre, %six : f32
                  %laplacian = arith.subf %s5, %own : f32
                  affine.store %laplacian, %y[%i, %j, %k] : memref<?x?x?xf32>
                }""");
        return Workloads.storing(
                program,
                Stream.of(Tensor.of(x), Workloads.zeros(x.length))
                        .map(tensor -> tensor.withShape(side / 2, side, side))
                        .toList(),
                i -> (i + 1) % side < 2 || (i / side + 1) % side < 2 || (i / square + 1) % (side / 2) < 2
                        ? 0
                        : (double) x[i - square]
                                + x[i + square]
                                + x[i - side]
                                + x[i + side]
                                + x[i - 1]
                                + x[i + 1]
                                - 6.0 * x[i]);
    }

    /** An odd spacing meets every place within a tile. */
    private static int spacing(int count) {
        return (count / CHECKED) | 1;
    }
}
