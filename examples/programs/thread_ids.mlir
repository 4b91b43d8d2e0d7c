// ids[t] = t for four threads: the smallest use of gpu.thread_id and gpu.launch_func.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @ids(%out: memref<4xindex>) kernel {
      %t = gpu.thread_id x upper_bound 4
      memref.store %t, %out[%t] : memref<4xindex>
      gpu.return
    }
  }
  func.func @main(%ids: memref<4xindex>) {
    %one = arith.constant 1 : index
    %four = arith.constant 4 : index
    gpu.launch_func @kernels::@ids blocks in (%one, %one, %one) threads in (%four, %one, %one) args(%ids : memref<4xindex>)
    return
  }
}
