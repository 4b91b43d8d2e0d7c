package dev.kiln.conformance;

import dev.kiln.sdk.Program;

/** The product of a sparse matrix and a vector, for matrices of any size. */
public final class Spmv {
    private Spmv() {}

    /** y += A x, as {@code main(rows or positions, columns, values, x, y)}. The format is "coo" or "csr", and indices are i32. */
    public static Program program(String format, String type) {
        return Kiln.mlir("""
            !I = memref<?xi32>
            !V = memref<?x$T>
            func.func @main(%rows: !I, %columns: !I, %values: !V, %x: !V, %y: !V) {
              %c0 = arith.constant 0 : index
              %height = memref.dim %y, %c0 : !V
              %width = memref.dim %x, %c0 : !V
              %entries = memref.dim %values, %c0 : !V
              %A = gpu.create_$FORMAT %height, %width, %entries, %rows, %columns, %values : !I, !I, !V
              %X = gpu.create_dn_tensor %x, %width : index into !V
              %Y = gpu.create_dn_tensor %y, %height : index into !V
              gpu.spmv %A, %X, %Y, %x : !V into $T
              gpu.destroy_dn_tensor %Y
              gpu.destroy_dn_tensor %X
              gpu.destroy_sp_mat %A
              return
            }""", "FORMAT", format, "T", type);
    }
}
