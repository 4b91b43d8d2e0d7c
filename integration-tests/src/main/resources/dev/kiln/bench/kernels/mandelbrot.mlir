gpu.module @kernels {
  gpu.func @mandelbrot(%turns: memref<?x?xi32>, %limit: i32) kernel {
    %scale = arith.constant 12345.0 : f32
    %zero = arith.constant 0.0 : f32
    %four = arith.constant 4.0 : f32
    %none = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %column = gpu.global_id x
    %row = gpu.global_id y
    %i = arith.index_cast %column : index to i32
    %j = arith.index_cast %row : index to i32
    %u = arith.sitofp %i : i32 to f32
    %v = arith.sitofp %j : i32 to f32
    %re = arith.divf %u, %scale : f32
    %im = arith.divf %v, %scale : f32
    %end:3 = scf.while (%x = %zero, %y = %zero, %n = %none) : (f32, f32, i32) -> (f32, f32, i32) {
      %xx = arith.mulf %x, %x : f32
      %square = math.fma %y, %y, %xx : f32
      %near = arith.cmpf olt, %square, %four : f32
      %early = arith.cmpi slt, %n, %limit : i32
      %both = arith.andi %near, %early : i1
      scf.condition(%both) %x, %y, %n : f32, f32, i32
    } do {
    ^bb0(%x: f32, %y: f32, %n: i32):
      %yy = arith.mulf %y, %y : f32
      %rest = arith.subf %re, %yy : f32
      %nx = math.fma %x, %x, %rest : f32
      %twice = arith.addf %x, %x : f32
      %ny = math.fma %twice, %y, %im : f32
      %next = arith.addi %n, %one : i32
      scf.yield %nx, %ny, %next : f32, f32, i32
    }
    memref.store %end#2, %turns[%row, %column] : memref<?x?xi32>
    gpu.return
  }
}
