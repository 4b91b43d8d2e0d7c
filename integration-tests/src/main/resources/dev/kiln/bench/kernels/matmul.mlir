gpu.module @kernels {
  gpu.func @matmul(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>, %depth: index)
      workgroup(%left: memref<16x16xf32, 3>, %right: memref<16x16xf32, 3>) kernel {
    %scale = arith.constant 12345.0 : f32
    %zero = arith.constant 0.0 : f32
    %tx = gpu.thread_id x
    %ty = gpu.thread_id y
    %column = gpu.global_id x
    %row = gpu.global_id y
    %total = affine.for %k = 0 to %depth step 16 iter_args(%before = %zero) -> f32 {
      %p = affine.load %a[symbol(%row), %k + symbol(%tx)] : memref<?x?xf32>
      %q = affine.load %b[%k + symbol(%ty), symbol(%column)] : memref<?x?xf32>
      memref.store %p, %left[%ty, %tx] : memref<16x16xf32, 3>
      memref.store %q, %right[%ty, %tx] : memref<16x16xf32, 3>
      gpu.barrier
      %after = affine.for %i = 0 to 16 iter_args(%sum = %before) -> f32 {
        %x = memref.load %left[%ty, %i] : memref<16x16xf32, 3>
        %y = memref.load %right[%i, %tx] : memref<16x16xf32, 3>
        %product = arith.mulf %x, %y fastmath<contract> : f32
        %more = arith.addf %sum, %product fastmath<contract> : f32
        affine.yield %more : f32
      }
      gpu.barrier
      affine.yield %after : f32
    }
    %scaled = arith.mulf %total, %scale : f32
    memref.store %scaled, %c[%row, %column] : memref<?x?xf32>
    gpu.return
  }
}
