gpu.module @kernels {
  gpu.func @gravity(%bodies: memref<?x4xf32>, %pull: memref<?x2xf32>, %n: index) kernel {
    %softening = arith.constant 12345.0 : f32
    %zero = arith.constant 0.0 : f32
    %i = gpu.global_id x
    %x = affine.load %bodies[symbol(%i), 0] : memref<?x4xf32>
    %y = affine.load %bodies[symbol(%i), 1] : memref<?x4xf32>
    %total:2 = affine.for %j = 0 to %n iter_args(%ax = %zero, %ay = %zero) -> (f32, f32) {
      %px = affine.load %bodies[%j, 0] : memref<?x4xf32>
      %py = affine.load %bodies[%j, 1] : memref<?x4xf32>
      %mass = affine.load %bodies[%j, 3] : memref<?x4xf32>
      %dx = arith.subf %px, %x : f32
      %dy = arith.subf %py, %y : f32
      %part = math.fma %dx, %dx, %softening : f32
      %square = math.fma %dy, %dy, %part : f32
      %inverse = math.rsqrt %square : f32
      %a = arith.mulf %mass, %inverse : f32
      %b = arith.mulf %inverse, %inverse : f32
      %force = arith.mulf %a, %b : f32
      %bx = math.fma %dx, %force, %ax : f32
      %by = math.fma %dy, %force, %ay : f32
      affine.yield %bx, %by : f32, f32
    }
    affine.store %total#0, %pull[symbol(%i), 0] : memref<?x2xf32>
    affine.store %total#1, %pull[symbol(%i), 1] : memref<?x2xf32>
    gpu.return
  }
}
