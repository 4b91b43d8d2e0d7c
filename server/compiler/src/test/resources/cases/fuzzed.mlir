// A float that is wider than any of a GPU's.
gpu.module @kernels {
  gpu.func @k(%x: memref<f80>) kernel {
    %v = memref.load %x[] : memref<f80>
    %w = arith.mulf %v, %v : f80 // UNSUPPORTED_PROGRAM: computes with f80
    memref.store %w, %x[] : memref<f80>
    gpu.return
  }
}
// -----
// A loop with no upper bound.
func.func @main(%n: index) {
  "scf.parallel"(%n, %n) <{operandSegmentSizes = array<i32: 1, 0, 1, 0>}> ({ // INVALID_PROGRAM: needs as many lower bounds and upper bounds as steps
  ^bb0(%i: index):
    scf.reduce
  }) : (index, index) -> ()
  return
}
// -----
// A dimension that the memref does not have.
func.func @main(%x: memref<?xf32>) -> index {
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c1 : memref<?xf32> // INVALID_PROGRAM: asks for dimension 1 of a memref<?xf32>
  return %n : index
}
// -----
// An integer with no bits.
gpu.module @kernels {
  gpu.func @k(%x: memref<4xi0>, %i: index) kernel {
    %v = vector.load %x[%i] : memref<4xi0>, vector<2xi0> // UNSUPPORTED_PROGRAM: LLVM has no integer of 0 bits
    %w = arith.muli %v, %v : vector<2xi0>
    vector.store %w, %x[%i] : memref<4xi0>, vector<2xi0>
    gpu.return
  }
}
