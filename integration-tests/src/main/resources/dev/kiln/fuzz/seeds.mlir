// Loops, branches and integers on the host.
func.func @main(%n: index, %x: memref<?xi64>) -> (i64, i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %size = memref.dim %x, %c0 : memref<?xi64>
  %end = index.minu %n, %size
  %sum = scf.for %i = %c0 to %end step %c1 iter_args(%s = %zero) -> i64 {
    %v = memref.load %x[%i] : memref<?xi64>
    %big = arith.cmpi sgt, %v, %s : i64
    %next = scf.if %big -> i64 {
      %t = arith.addi %s, %v overflow<nsw> : i64
      scf.yield %t : i64
    } else {
      scf.yield %s : i64
    }
    scf.yield %next : i64
  }
  %none = arith.cmpi eq, %sum, %zero : i64
  cf.cond_br %none, ^end(%zero : i64), ^end(%sum : i64)
^end(%r: i64):
  vector.print %r : i64
  return %r, %none : i64, i1
}
// -----
// Arguments of many types, which come back.
func.func @main(%a: memref<?xi1>, %b: memref<2x?xf16>, %c: memref<f64>, %d: i8, %e: bf16, %f: vector<4xf32>)
    -> (memref<2x?xf16>, i8, bf16, vector<4xf32>) {
  return %b, %d, %e, %f : memref<2x?xf16>, i8, bf16, vector<4xf32>
}
// -----
// Tensors and linalg.
func.func @main(%a: tensor<4x4xf32>, %b: tensor<4x4xf32>) -> tensor<2x4xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<4x4xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<4x4xf32>) -> tensor<4x4xf32>
  %c = linalg.matmul ins(%a, %b : tensor<4x4xf32>, tensor<4x4xf32>) outs(%init : tensor<4x4xf32>) -> tensor<4x4xf32>
  %half = tensor.extract_slice %c[1, 0] [2, 4] [1, 1] : tensor<4x4xf32> to tensor<2x4xf32>
  return %half : tensor<2x4xf32>
}
// -----
// Vectors, views and a global.
memref.global "private" constant @weights : memref<4xf32> = dense<[1.0, 2.0, 3.0, 4.0]>
func.func @main(%x: memref<4x4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %weights = memref.get_global @weights : memref<4xf32>
  %row = memref.subview %x[1, 0] [1, 4] [1, 1] : memref<4x4xf32> to memref<4xf32, strided<[1], offset: 4>>
  %v = vector.transfer_read %row[%c0], %pad : memref<4xf32, strided<[1], offset: 4>>, vector<4xf32>
  %w = vector.load %weights[%c0] : memref<4xf32>, vector<4xf32>
  %p = vector.fma %v, %w, %v : vector<4xf32>
  %s = vector.reduction <add>, %p : vector<4xf32> into f32
  %r = math.sqrt %s : f32
  return %r : f32
}
// -----
// A launch in place, with shared memory, a barrier, a shuffle and an atomic.
func.func @main(%x: memref<32xf32>, %total: memref<f32>) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1)
      workgroup(%tile: memref<32xf32, #gpu.address_space<workgroup>>) {
    %one = arith.constant 1 : i32
    %width = arith.constant 32 : i32
    %v = memref.load %x[%tx] : memref<32xf32>
    memref.store %v, %tile[%tx] : memref<32xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %w = memref.load %tile[%ty] : memref<32xf32, #gpu.address_space<workgroup>>
    %s, %valid = gpu.shuffle xor %w, %one, %width : f32
    %old = memref.atomic_rmw addf %s, %total[] : (f32, memref<f32>) -> f32
    gpu.terminator
  }
  return
}
// -----
// scf.parallel with a reduction, and a copy.
func.func @main(%x: memref<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %x, %c0 : memref<?xi32>
  %copy = memref.alloc(%n) : memref<?xi32>
  memref.copy %x, %copy : memref<?xi32> to memref<?xi32>
  %most = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
    %v = memref.load %copy[%i] : memref<?xi32>
    scf.reduce(%v : i32) {
    ^bb0(%a: i32, %b: i32):
      %m = arith.maxsi %a, %b : i32
      scf.reduce.return %m : i32
    }
  }
  memref.dealloc %copy : memref<?xi32>
  return %most : i32
}
