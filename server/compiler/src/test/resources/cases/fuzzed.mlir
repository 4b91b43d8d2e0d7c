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
// -----
// A float that only tensor cores know.
gpu.module @kernels {
  gpu.func @k(%x: memref<tf32>, %one: i32) kernel {
    %v = memref.load %x[] : memref<tf32> // UNSUPPORTED_PROGRAM: LLVM has no tf32
    %w, %valid = gpu.shuffle xor %v, %one, %one : tf32
    memref.store %w, %x[] : memref<tf32>
    gpu.return
  }
}
// -----
// A reduction that starts from another type.
func.func @main(%n: index, %x: memref<i32>, %v: i32) -> i32 {
  %r = "scf.parallel"(%n, %n, %n, %x) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>}> ({ // INVALID_PROGRAM: needs initial values of its results' types
  ^bb0(%i: index):
    scf.reduce(%v : i32) {
    ^bb0(%a: i32, %b: i32):
      scf.reduce.return %a : i32
    }
  }) : (index, index, index, memref<i32>) -> i32
  return %r : i32
}
// -----
// A bound whose map lacks its operand.
func.func @main() {
  "affine.parallel"() <{lowerBoundsGroups = dense<1> : tensor<1xi32>, lowerBoundsMap = affine_map<() -> (0)>, // INVALID_PROGRAM: needs one operand for each input
      upperBoundsGroups = dense<1> : tensor<1xi32>, upperBoundsMap = affine_map<(d0) -> (d0)>, steps = [1], reductions = []}> ({
  ^bb0(%i: index):
    affine.yield
  }) : () -> ()
  return
}
