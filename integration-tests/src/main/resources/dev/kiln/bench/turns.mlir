func.func @main(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>, %turns: index) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  affine.for %turn = 0 to %turns {
    affine.parallel (%i) = (0) to (symbol(%n)) {
      %u = affine.load %x[%i] : memref<?xf32>
      %v = affine.load %y[%i] : memref<?xf32>
      %product = arith.mulf %a, %u : f32
      %sum = arith.addf %product, %v : f32
      affine.store %sum, %y[%i] : memref<?xf32>
    }
  }
  return
}
