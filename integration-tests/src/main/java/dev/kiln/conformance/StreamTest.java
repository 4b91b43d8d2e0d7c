package dev.kiln.conformance;

import static dev.kiln.conformance.Data.assertValues;
import static dev.kiln.conformance.Data.elements;
import static dev.kiln.conformance.Data.poisoned;
import static dev.kiln.conformance.Data.size;
import static dev.kiln.conformance.Data.table;
import static dev.kiln.conformance.Data.whole;
import static dev.kiln.conformance.Kiln.mlir;

import dev.kiln.sdk.Program;
import dev.kiln.sdk.RunResult;
import dev.kiln.sdk.Tensor;
import org.junit.jupiter.api.Test;

/** Tokens of the gpu dialect, and tasks of the async dialect. */
class StreamTest extends OnEachDevice {
    private static final String KERNELS = """
          gpu.module @kernels {
            gpu.func @add(%x: memref<4xi64>, %y: memref<4xi64>) kernel {
              %t = gpu.thread_id x
              %a = memref.load %x[%t] : memref<4xi64>
              %b = memref.load %y[%t] : memref<4xi64>
              %sum = arith.addi %a, %b : i64
              memref.store %sum, %y[%t] : memref<4xi64>
              gpu.return
            }
          }
        """;

    private static Program withKernels(String functions) {
        return mlir(
                "module attributes {gpu.container_module} {\n" + KERNELS + functions + "}",
                "ADD",
                "@kernels::@add blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)");
    }

    @Test
    void loop_ofAMillionLaunchesOnNewStreams_needsNoMoreStackOrHandles() {
        Program program = withKernels("""
              func.func @main(%x: memref<4xi64>, %y: memref<4xi64>, %turns: index) {
                %c0 = arith.constant 0 : index
                %c1 = arith.constant 1 : index
                %c4 = arith.constant 4 : index
                %first = gpu.wait async
                %last = scf.for %i = %c0 to %turns step %c1 iter_args(%before = %first) -> !gpu.async.token {
                  %stream = gpu.wait async [%before]
                  %done = gpu.launch_func async [%stream] $ADD args(%x : memref<4xi64>, %y : memref<4xi64>)
                  scf.yield %done : !gpu.async.token
                }
                gpu.wait [%last]
                return
              }
            """);
        Tensor x = whole(random, 1000, "i64", 4);
        Tensor y = whole(random, 1000, "i64", 4);

        Tensor result = run(program, x, y, size(1_000_000)).argument(1);

        assertValues(result, table(4, i -> elements(y)[i] + 1e6 * elements(x)[i]));
    }

    @Test
    void tokens_throughCallsAllocationsAndFills_keepTheirOrder() {
        Program program = withKernels("""
              func.func @twice(%after: !gpu.async.token, %x: memref<4xi64>, %y: memref<4xi64>) -> !gpu.async.token {
                %c1 = arith.constant 1 : index
                %c4 = arith.constant 4 : index
                %zero = arith.constant 0 : i64
                %other = gpu.wait async
                %copy, %t0 = gpu.alloc async [%after, %other] () : memref<4xi64>
                %t1 = gpu.memset async [%t0] %y, %zero : memref<4xi64>, i64
                %t2 = gpu.memcpy async [%t0] %copy, %x : memref<4xi64>, memref<4xi64>
                %t3 = gpu.launch_func async [%t1, %t2] $ADD args(%copy : memref<4xi64>, %y : memref<4xi64>)
                %t4 = gpu.launch_func async [%t3] $ADD args(%copy : memref<4xi64>, %y : memref<4xi64>)
                %t5 = gpu.dealloc async [%t4] %copy : memref<4xi64>
                return %t5 : !gpu.async.token
              }
              func.func @main(%x: memref<4xi64>, %y: memref<4xi64>, %z: memref<4xi64>) {
                %t0 = gpu.wait async
                %t1 = call @twice(%t0, %x, %y) : (!gpu.async.token, memref<4xi64>, memref<4xi64>) -> !gpu.async.token
                %t2 = call @twice(%t1, %y, %z) : (!gpu.async.token, memref<4xi64>, memref<4xi64>) -> !gpu.async.token
                gpu.wait [%t2]
                return
              }
            """);
        Tensor x = whole(random, 1000, "i64", 4);

        Tensor z = run(program, x, poisoned("i64", 4), poisoned("i64", 4)).argument(2);

        assertValues(z, table(4, i -> 4 * elements(x)[i]));
    }

    @Test
    void asyncFunctions_withValuesAndGroups_giveTheirResultsAndRanks() {
        Program program = withKernels("""
              async.func @add(%x: memref<4xi64>, %y: memref<4xi64>) -> (!async.token, !async.value<memref<4xi64>>) {
                %c1 = arith.constant 1 : index
                %c4 = arith.constant 4 : index
                gpu.launch_func $ADD args(%x : memref<4xi64>, %y : memref<4xi64>)
                async.return %y : memref<4xi64>
              }
              async.func @first(%future: !async.value<memref<4xi64>>) -> !async.value<i64> {
                %c0 = arith.constant 0 : index
                %y = async.await %future : !async.value<memref<4xi64>>
                %v = memref.load %y[%c0] : memref<4xi64>
                async.return %v : i64
              }
              func.func @main(%x: memref<4xi64>, %y: memref<4xi64>) -> (i64, index) {
                %c2 = arith.constant 2 : index
                %group = async.create_group %c2 : !async.group
                %token, %sum = async.call @add(%x, %y)
                    : (memref<4xi64>, memref<4xi64>) -> (!async.token, !async.value<memref<4xi64>>)
                %future = async.call @first(%sum) : (!async.value<memref<4xi64>>) -> !async.value<i64>
                %rank0 = async.add_to_group %token, %group : !async.token
                %rank1 = async.add_to_group %future, %group : !async.value<i64>
                async.await_all %group
                %v = async.await %future : !async.value<i64>
                return %v, %rank1 : i64, index
              }
            """);
        Tensor x = whole(random, 1000, "i64", 4);
        Tensor y = whole(random, 1000, "i64", 4);

        RunResult result = run(program, x, y);

        assertValues(result.result(0), elements(x)[0] + elements(y)[0]);
        assertValues(result.result(1), 1);
    }
}
