// Each turn moves %n floats from x to y and back: by adding one each way, or by copying.
// The result is a weighted sum of y, which the caller checks.
func.func @main(%n: index, %turns: index, %copy: i1) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %c1021 = arith.constant 1021 : index
  %one = arith.constant 1.0 : f32
  %poison = arith.constant -1.0e6 : f32
  %x = memref.alloc(%n) : memref<?xf32>
  %y = memref.alloc(%n) : memref<?xf32>
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %r = arith.remui %i, %c1021 : index
    %k = arith.index_cast %r : index to i32
    %v = arith.sitofp %k : i32 to f32
    affine.store %v, %x[%i] : memref<?xf32>
    affine.store %poison, %y[%i] : memref<?xf32>
  }
  scf.for %turn = %c0 to %turns step %c1 {
    scf.if %copy {
      gpu.memcpy %y, %x : memref<?xf32>, memref<?xf32>
      gpu.memcpy %x, %y : memref<?xf32>, memref<?xf32>
    } else {
      affine.parallel (%i) = (0) to (symbol(%n)) {
        %v = affine.load %x[%i] : memref<?xf32>
        %w = arith.addf %v, %one : f32
        affine.store %w, %y[%i] : memref<?xf32>
      }
      affine.parallel (%i) = (0) to (symbol(%n)) {
        %v = affine.load %y[%i] : memref<?xf32>
        %w = arith.addf %v, %one : f32
        affine.store %w, %x[%i] : memref<?xf32>
      }
    }
  }
  %sum = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addi") -> i64 {
    %v = affine.load %y[%i] : memref<?xf32>
    %k = arith.fptosi %v : f32 to i64
    %r = arith.remui %i, %c7 : index
    %s = arith.addi %r, %c1 : index
    %weight = arith.index_cast %s : index to i64
    %term = arith.muli %k, %weight : i64
    affine.yield %term : i64
  }
  memref.dealloc %x : memref<?xf32>
  memref.dealloc %y : memref<?xf32>
  return %sum : i64
}
