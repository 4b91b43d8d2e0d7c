// The usual kinds of work, so that their classes are in the archive.
func.func @planned(%a: tensor<?x32xbf16>, %b: tensor<32x32xbf16>, %c: tensor<?x32xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %p = linalg.matmul ins(%a, %b : tensor<?x32xbf16>, tensor<32x32xbf16>) outs(%c : tensor<?x32xf32>) -> tensor<?x32xf32>
  %e = math.exp %p : tensor<?x32xf32>
  %s = linalg.reduce { arith.addf } ins(%e : tensor<?x32xf32>) outs(%y : tensor<?xf32>) dimensions = [1]
  return %s : tensor<?xf32>
}

func.func @scale(%x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %v = affine.load %x[%i] : memref<?xf32>
    %w = arith.mulf %v, %v : f32
    affine.store %w, %x[%i] : memref<?xf32>
  }
  return
}

func.func @sum(%x: memref<?xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %sum = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addf") -> f32 {
    %v = affine.load %x[%i] : memref<?xf32>
    affine.yield %v : f32
  }
  return %sum : f32
}
