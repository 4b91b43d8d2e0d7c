func.func @main(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) {
  %scale = arith.constant 12345.0 : f32
  %half = arith.constant 0.5 : f32
  %one = arith.constant 1.0 : f32
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %v = affine.load %x[%i] : memref<?xf32>
    %s = arith.mulf %v, %scale : f32
    %t = math.tanh %s : f32
    %u = arith.addf %t, %one : f32
    %h = arith.mulf %v, %half : f32
    %r = arith.mulf %h, %u : f32
    affine.store %r, %y[%i] : memref<?xf32>
  }
  return
}
