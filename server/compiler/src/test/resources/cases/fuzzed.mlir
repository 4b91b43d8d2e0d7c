// A float that is wider than any of a GPU's.
gpu.module @kernels {
  gpu.func @k(%x: memref<f80>) kernel {
    %v = memref.load %x[] : memref<f80>
    %w = arith.mulf %v, %v : f80 // UNSUPPORTED_PROGRAM: computes with f80
    memref.store %w, %x[] : memref<f80>
    gpu.return
  }
}
