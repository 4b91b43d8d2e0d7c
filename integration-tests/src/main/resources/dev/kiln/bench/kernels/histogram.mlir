gpu.module @kernels {
  gpu.func @histogram(%x: memref<?xf32>, %bins: memref<256xi32>, %n: index) kernel {
    %scale = arith.constant 12345.0 : f32
    %one = arith.constant 1 : i32
    %last = arith.constant 255 : i32
    %first = gpu.global_id x
    %blocks = gpu.grid_dim x
    %threads = gpu.block_dim x
    %step = arith.muli %blocks, %threads : index
    scf.for %i = %first to %n step %step {
      %v = memref.load %x[%i] : memref<?xf32>
      %s = arith.mulf %v, %scale : f32
      %whole = arith.fptoui %s : f32 to i32
      %clamped = arith.minui %whole, %last : i32
      %bin = arith.index_castui %clamped : i32 to index
      %before = memref.atomic_rmw addi %one, %bins[%bin] : (i32, memref<256xi32>) -> i32
    }
    gpu.return
  }
}
