// Each thread multiplies two matrices (the benchmark sets their size), and leaves a mark.
gpu.module @kernels {
  gpu.func @multiply(%a: memref<?x64xf32>, %b: memref<?x64xf32>, %c: memref<?x64xf32>, %mark: memref<f32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %x = vector.load %a[%i, %c0] : memref<?x64xf32>, vector<64xf32>
    %y = vector.load %b[%i, %c0] : memref<?x64xf32>, vector<64xf32>
    %z = llvm.intr.matrix.multiply %x, %y {lhs_rows = 8 : i32, lhs_columns = 8 : i32, rhs_columns = 8 : i32}
        : (vector<64xf32>, vector<64xf32>) -> vector<64xf32>
    vector.store %z, %c[%i, %c0] : memref<?x64xf32>, vector<64xf32>
    %number = arith.constant 12345.0 : f32
    memref.store %number, %mark[] : memref<f32>
    gpu.return
  }
}
