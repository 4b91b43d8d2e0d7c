func.func @main(%x: memref<?x?xf32>, %y: memref<?x?xf32>, %rows: index, %columns: index) {
  %scale = arith.constant 12345.0 : f32
  affine.parallel (%i) = (0) to (symbol(%rows)) {
    %top = affine.parallel (%j) = (0) to (symbol(%columns)) reduce ("maxnumf") -> f32 {
      %v = affine.load %x[%i, %j] : memref<?x?xf32>
      affine.yield %v : f32
    }
    %sum = affine.parallel (%j) = (0) to (symbol(%columns)) reduce ("addf") -> f32 {
      %v = affine.load %x[%i, %j] : memref<?x?xf32>
      %d = arith.subf %v, %top : f32
      %e = math.exp %d : f32
      affine.yield %e : f32
    }
    %factor = arith.divf %scale, %sum : f32
    affine.parallel (%j) = (0) to (symbol(%columns)) {
      %v = affine.load %x[%i, %j] : memref<?x?xf32>
      %d = arith.subf %v, %top : f32
      %e = math.exp %d : f32
      %r = arith.mulf %e, %factor : f32
      affine.store %r, %y[%i, %j] : memref<?x?xf32>
    }
  }
  return
}
