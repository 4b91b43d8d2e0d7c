func.func @main(%x: memref<?xf32>, %n: index) -> f32 {
  %scale = arith.constant 12345.0 : f32
  %sum = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addf") -> f32 {
    %v = affine.load %x[%i] : memref<?xf32>
    %s = arith.mulf %v, %scale : f32
    affine.yield %s : f32
  }
  return %sum : f32
}
