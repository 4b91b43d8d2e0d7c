func.func @main(%u: memref<?x?xf32>, %v: memref<?x?xf32>, %rows: index, %columns: index) {
  %weight = arith.constant 12345.0 : f32
  affine.parallel (%i, %j) = (1, 1) to (symbol(%rows) - 1, symbol(%columns) - 1) {
    %north = affine.load %u[%i - 1, %j] : memref<?x?xf32>
    %south = affine.load %u[%i + 1, %j] : memref<?x?xf32>
    %west = affine.load %u[%i, %j - 1] : memref<?x?xf32>
    %east = affine.load %u[%i, %j + 1] : memref<?x?xf32>
    %a = arith.addf %north, %south : f32
    %b = arith.addf %west, %east : f32
    %sum = arith.addf %a, %b : f32
    %mean = arith.mulf %sum, %weight : f32
    affine.store %mean, %v[%i, %j] : memref<?x?xf32>
  }
  return
}
