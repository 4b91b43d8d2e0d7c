package dev.kiln.server;

import dev.kiln.v1.Argument;
import dev.kiln.v1.CompileRequest;
import dev.kiln.v1.Program;
import dev.kiln.v1.RunRequest;
import dev.kiln.v1.Tensor;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Programs for tests of the server. */
final class Requests {
    /** Sets y to x + 1 on the device, and returns the length. */
    private static final String INCREMENT = """
            func.func @main(%x: memref<?xi32>, %y: memref<?xi32>) -> index {
              %c0 = arith.constant 0 : index
              %one = arith.constant 1 : i32
              %n = memref.dim %x, %c0 : memref<?xi32>
              affine.parallel (%i) = (0) to (symbol(%n)) {
                %v = affine.load %x[%i] : memref<?xi32>
                %w = arith.addi %v, %one : i32
                affine.store %w, %y[%i] : memref<?xi32>
              }
              return %n : index
            }
            """;

    private static final AtomicInteger PROGRAMS = new AtomicInteger();

    private Requests() {}

    /** Text that the cache has not seen. */
    static Program fresh(String text) {
        return Program.newBuilder()
                .setMlirText(text + "// " + PROGRAMS.incrementAndGet())
                .build();
    }

    static CompileRequest compile(String text) {
        return CompileRequest.newBuilder().setProgram(fresh(text)).build();
    }

    static CompileRequest compileIncrement() {
        return compile(INCREMENT);
    }

    /** A kernel that keeps a compiler busy for long enough to be caught at it. */
    static CompileRequest slowCompile() {
        String chain = IntStream.range(0, 5000)
                .mapToObj(i -> "%%v%d = math.tanh %%v%d : f64\n".formatted(i + 1, i))
                .collect(Collectors.joining());
        return compile("""
                gpu.module @kernels {
                  gpu.func @slow(%%v0: f64, %%out: memref<f64>) kernel {
                    %s memref.store %%v5000, %%out[] : memref<f64>
                    gpu.return
                  }
                }
                """.formatted(chain));
    }

    static RunRequest.Builder runIncrement(long... x) {
        long[] poison = new long[x.length];
        Arrays.fill(poison, -99);
        return run(INCREMENT).addArguments(ints(x)).addArguments(ints(poison));
    }

    static RunRequest runForever() {
        return run("""
                func.func @main(%x: memref<?xi32>) {
                  cf.br ^again
                ^again:
                  cf.br ^again
                }
                """).addArguments(ints(1)).build();
    }

    static RunRequest.Builder run(String text) {
        return RunRequest.newBuilder().setProgram(fresh(text)).setDevice("cpu").setPlainValues(true);
    }

    static Argument ints(long... values) {
        return Argument.newBuilder()
                .setTensor(Tensor.newBuilder()
                        .setElementType("i32")
                        .addShape(values.length)
                        .addAllIntValues(Arrays.stream(values).boxed().toList()))
                .build();
    }
}
