// A value that is not defined.
func.func @main() -> f32 {
  return %x : f32 // INVALID_PROGRAM: undeclared SSA value
}
// -----
// A type that the op does not take.
func.func @main(%x: i32) {
  %y = "arith.addf"(%x, %x) : (i32, i32) -> i32 // INVALID_PROGRAM: 'arith.addf' op operand #0 must be floating-point
  return
}
// -----
// A matrix shape that disagrees with an operand.
func.func @main(%a: vector<6xf32>) {
  %c = llvm.intr.matrix.multiply %a, %a {lhs_rows = 2 : i32, lhs_columns = 3 : i32, rhs_columns = 4 : i32} // INVALID_PROGRAM: 'llvm.intr.matrix.multiply' op has lhs_columns = 3 and rhs_columns = 4, so rhs needs 12 elements
      : (vector<6xf32>, vector<6xf32>) -> vector<8xf32>
  return
}
// -----
// Negative matrix sizes whose product fits.
func.func @main(%a: vector<6xf32>) {
  %t = llvm.intr.matrix.transpose %a {rows = -2 : i32, columns = -3 : i32} : vector<6xf32> into vector<6xf32> // INVALID_PROGRAM: rows = -2
  return
}
// -----
// Matrices of different element types.
func.func @main(%a: vector<1xf32>, %b: vector<1xf64>) {
  %c = llvm.intr.matrix.multiply %a, %b {lhs_rows = 1 : i32, lhs_columns = 1 : i32, rhs_columns = 1 : i32} // INVALID_PROGRAM: needs rhs to have elements of f32
      : (vector<1xf32>, vector<1xf64>) -> vector<1xf32>
  return
}
// -----
// A reduction by assignment.
func.func @main(%v: f32) {
  %s = affine.parallel (%i) = (0) to (4) reduce ("assign") -> f32 { // UNSUPPORTED_PROGRAM: 'affine.parallel' op cannot reduce by 'assign'
    affine.yield %v : f32
  }
  return
}
// -----
// A reduction of the wrong type.
func.func @main(%v: f32) {
  %s = affine.parallel (%i) = (0) to (4) reduce ("maxs") -> f32 { // INVALID_PROGRAM: cannot reduce f32 by 'maxs'
    affine.yield %v : f32
  }
  return
}
// -----
// A step of zero.
func.func @main() {
  affine.parallel (%i) = (0) to (4) step (0) { // INVALID_PROGRAM: needs positive steps
  }
  return
}
// -----
// Sparse indices of a type that has no kernel.
func.func @main(%i: memref<?xi8>, %v: memref<?xf32>, %n: index) {
  %a = gpu.create_coo %n, %n, %n, %i, %i, %v : memref<?xi8>, memref<?xi8>, memref<?xf32> // UNSUPPORTED_PROGRAM: 'gpu.create_coo' op needs 'rowIdxs' to be
  return
}
// -----
// A sparse product in another type than its data.
func.func @main(%i: memref<?xi32>, %v: memref<?xf32>, %n: index) {
  %a = gpu.create_coo %n, %n, %n, %i, %i, %v : memref<?xi32>, memref<?xi32>, memref<?xf32>
  %x = gpu.create_dn_tensor %v, %n : index into memref<?xf32>
  gpu.spmv %a, %x, %x, %v : memref<?xf32> into f64 // UNSUPPORTED_PROGRAM: computes in f64, but its 'gpu.create_coo' holds f32
  return
}
// -----
// A dialect that Kiln cannot lower.
func.func @main() {
  %s = shape.const_shape [4] : tensor<1xindex> // UNSUPPORTED_PROGRAM: 'shape.const_shape' op belongs to the shape dialect
  return
}
// -----
// A thread id on the host.
func.func @main() {
  %t = gpu.thread_id x // UNSUPPORTED_PROGRAM: 'gpu.thread_id' op is not supported in host code
  return
}
// -----
// A host function that is only declared.
func.func private @getpid() -> i32
func.func @main() {
  %p = call @getpid() : () -> i32 // UNSUPPORTED_PROGRAM: calls @getpid, which the program does not define
  return
}
// -----
// A device function that is only declared.
gpu.module @kernels {
  func.func private @elsewhere()
  gpu.func @k() kernel {
    func.call @elsewhere() : () -> () // UNSUPPORTED_PROGRAM: calls @elsewhere, which its gpu.module does not define
    gpu.return
  }
}
// -----
// An id that the chip lacks.
gpu.module @kernels {
  gpu.func @k(%out: memref<index>) kernel {
    %c = gpu.cluster_id x // UNSUPPORTED_PROGRAM: 'gpu.cluster_id' op needs sm_90 or later, but the target is sm_75
    memref.store %c, %out[] : memref<index>
    gpu.return
  }
}
// -----
// Too much static shared memory.
gpu.module @kernels {
  gpu.func @k(%i: index, %v: f32) workgroup(%w: memref<20000xf32, #gpu.address_space<workgroup>>) kernel { // UNSUPPORTED_PROGRAM: declares 80000 bytes of workgroup memory
    memref.store %v, %w[%i] : memref<20000xf32, #gpu.address_space<workgroup>>
    gpu.return
  }
}
// -----
// An op that has no lowering in a kernel.
gpu.module @kernels {
  gpu.func @k(%tag: memref<1xi32>, %n: index) kernel {
    memref.dma_wait %tag[%n], %n : memref<1xi32> // UNSUPPORTED_PROGRAM: 'memref.dma_wait' op cannot be lowered in a kernel
    gpu.return
  }
}
// -----
// A count on which MLIR's verifier would crash.
gpu.module @kernels {
  "gpu.func"() <{function_type = () -> ()}> ({ gpu.return }) {sym_name = "k", workgroup_attributions = -1} : () -> () // INVALID_PROGRAM: needs workgroup_attributions to be a count
}
// -----
// A tensor of a memref that does not promise to be the only one.
func.func @main(%m: memref<4xf32>) -> tensor<4xf32> {
  %t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32> // UNSUPPORTED_PROGRAM: 'bufferization.to_tensor' op needs the word 'restrict'
  %r = arith.addf %t, %t : tensor<4xf32>
  return %r : tensor<4xf32>
}
// -----
// An op on tensors that has no form on memrefs.
func.func @main(%t: tensor<4xf32>) -> tensor<4xi32> {
  %r = tensor.bitcast %t : tensor<4xf32> to tensor<4xi32>
  %s = builtin.unrealized_conversion_cast %r : tensor<4xi32> to i32 // UNSUPPORTED_PROGRAM: op has tensors, which Kiln cannot keep in memory for this op
  vector.print %s : i32
  return %r : tensor<4xi32>
}
// -----
// A global whose value lies outside the program.
ml_program.global private @weights(#ml_program.extern : tensor<4xf32>) : tensor<4xf32>
func.func @main() -> tensor<4xf32> {
  %w = ml_program.global_load_const @weights : tensor<4xf32> // UNSUPPORTED_PROGRAM: whose value is external; pass it as an argument
  return %w : tensor<4xf32>
}
// -----
// Arithmetic on a float of 4 bits.
func.func @main(%m: memref<f32>, %k: i4) {
  %v = arith.bitcast %k : i4 to f4E2M1FN
  %w = arith.extf %v : f4E2M1FN to f32 // UNSUPPORTED_PROGRAM: computes with f4E2M1FN, which Kiln can only load, store
  memref.store %w, %m[] : memref<f32>
  return
}
// -----
// Weights that the exporter left out.
func.func @main() -> tensor<64xf32> {
  %w = arith.constant dense_resource<__elided__> : tensor<64xf32> // ON-RUN: names a dense_resource whose data the program lacks
  return %w : tensor<64xf32>
}
// -----
// A layout that has no strides.
func.func @main(%x: f32) {
  %m = memref.alloc() : memref<8xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>> // ON-RUN: the pipeline 'normalize-memrefs' makes it so
  affine.store %x, %m[5] : memref<8xf32, affine_map<(i) -> (i floordiv 4, i mod 4)>>
  return
}
// -----
// A kernel that would follow a host's address.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @clear(%address: i64) kernel {
      %zero = arith.constant 0 : i32
      %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
      llvm.store %zero, %pointer : i32, !llvm.ptr
      gpu.return
    }
  }
  func.func @main(%m: memref<i32>) {
    %c1 = arith.constant 1 : index
    %index = memref.extract_aligned_pointer_as_index %m : memref<i32> -> index
    %address = arith.index_cast %index : index to i64
    gpu.launch_func @kernels::@clear blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%address : i64) // ON-RUN: passes one of the host's addresses as an integer
    return
  }
}
// -----
// A kernel that would load a memref that the host has stored.
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @clear(%table: memref<memref<i32>>) kernel {
      %zero = arith.constant 0 : i32
      %m = memref.load %table[] : memref<memref<i32>>
      memref.store %zero, %m[] : memref<i32>
      gpu.return
    }
  }
  func.func @main(%m: memref<i32>) {
    %c1 = arith.constant 1 : index
    %table = memref.alloc() : memref<memref<i32>>
    memref.store %m, %table[] : memref<memref<i32>>
    gpu.launch_func @kernels::@clear blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%table : memref<memref<i32>>) // ON-RUN: whose elements hold the host's addresses
    return
  }
}
// -----
// A loop over floats that a GPU lacks stays on the host.
func.func @square(%m: memref<4xf128>) {
  linalg.mul ins(%m, %m : memref<4xf128>, memref<4xf128>) outs(%m : memref<4xf128>) // WARNING: 'linalg.mul' gives a float wider than f64
  return
}
