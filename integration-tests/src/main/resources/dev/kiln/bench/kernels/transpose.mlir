gpu.module @kernels {
  gpu.func @transpose(%x: memref<?x?xf32>, %y: memref<?x?xf32>)
      workgroup(%tile: memref<32x33xf32, #gpu.address_space<workgroup>>) kernel {
    %scale = arith.constant 12345.0 : f32
    %tx = gpu.thread_id x
    %ty = gpu.thread_id y
    %bx = gpu.block_id x
    %by = gpu.block_id y
    affine.for %r = 0 to 32 step 8 {
      %v = affine.load %x[%r + symbol(%by) * 32 + symbol(%ty), symbol(%bx) * 32 + symbol(%tx)] : memref<?x?xf32>
      affine.store %v, %tile[%r + symbol(%ty), symbol(%tx)] : memref<32x33xf32, #gpu.address_space<workgroup>>
    }
    gpu.barrier
    affine.for %r = 0 to 32 step 8 {
      %v = affine.load %tile[symbol(%tx), %r + symbol(%ty)] : memref<32x33xf32, #gpu.address_space<workgroup>>
      %s = arith.mulf %v, %scale : f32
      affine.store %s, %y[%r + symbol(%bx) * 32 + symbol(%ty), symbol(%by) * 32 + symbol(%tx)] : memref<?x?xf32>
    }
    gpu.return
  }
}
