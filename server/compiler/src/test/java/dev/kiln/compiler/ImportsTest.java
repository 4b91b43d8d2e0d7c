package dev.kiln.compiler;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.internal.Failure;
import org.junit.jupiter.api.Test;

/** Symbols that only the object file shows. */
class ImportsTest {
    @Test
    void link_attributeThatMakesLlvmCallAFunction_isRefusedByName() {
        assertRefused("host code uses @getpid", """
                llvm.func @large(%i: i64) -> i8 attributes {no_inline, passthrough = [["probe-stack", "getpid"]]} {
                  %n = llvm.mlir.constant(100000 : i64) : i64
                  %array = llvm.alloca %n x i8 : (i64) -> !llvm.ptr
                  %at = llvm.getelementptr %array[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i8
                  %v = llvm.load volatile %at : !llvm.ptr -> i8
                  llvm.return %v : i8
                }
                func.func @main(%i: i64) -> i8 {
                  %v = llvm.call @large(%i) : (i64) -> i8
                  return %v : i8
                }
                """);
    }

    @Test
    void link_kernelThatTakesAFunctionsAddress_isRefusedByName() {
        assertRefused("a kernel on the CPU device uses @getpid", kernel("llvm.func @getpid() -> i32", """
                %f = llvm.mlir.addressof @getpid : !llvm.ptr
                %v = llvm.call %f() : !llvm.ptr, () -> i32
                """));
    }

    @Test
    void link_kernelThatReadsAGlobalOfTheCLibrary_isRefusedByName() {
        assertRefused("uses @optind", kernel("llvm.mlir.global external @optind() : i32", """
                %at = llvm.mlir.addressof @optind : !llvm.ptr
                %v = llvm.load %at : !llvm.ptr -> i32
                """));
    }

    private static String kernel(String declaration, String body) {
        return """
                module attributes {gpu.container_module} {
                  gpu.module @kernels {
                    %s
                    gpu.func @k(%%out: memref<i32>) kernel {
                      %s
                      memref.store %%v, %%out[] : memref<i32>
                      gpu.return
                    }
                  }
                  func.func @main(%%out: memref<i32>) {
                    %%c1 = arith.constant 1 : index
                    gpu.launch_func @kernels::@k blocks in (%%c1, %%c1, %%c1) threads in (%%c1, %%c1, %%c1)
                        args(%%out : memref<i32>)
                    return
                  }
                }
                """.formatted(declaration, body);
    }

    private static void assertRefused(String message, String program) {
        assertThatThrownBy(() -> TestCompiler.link(TestCompiler.text(program), ""))
                .isInstanceOf(Failure.class)
                .hasMessageContaining(message);
    }
}
