// A parallel loop stores through a view whose columns run backwards.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %c99 = arith.constant 99 : index
  %m = memref.alloc() : memref<2x5xindex>
  linalg.fill ins(%c99 : index) outs(%m : memref<2x5xindex>)
  %r = memref.subview %m[0, 4] [2, 5] [1, -1] : memref<2x5xindex> to memref<2x5xindex, strided<[5, -1], offset: 4>>
  scf.parallel (%i, %j) = (%c0, %c1) to (%c2, %c5) step (%c1, %c1) {
    memref.store %j, %r[%i, %j] : memref<2x5xindex, strided<[5, -1], offset: 4>>
  }
  %v = vector.load %m[%c1, %c0] : memref<2x5xindex>, vector<5xindex>
  vector.print %v : vector<5xindex>
  return
}
// CHECK: ( 4, 3, 2, 1, 99 )
// -----
// A parallel loop reads a buffer through a memref of memrefs, after an earlier loop wrote that buffer.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1.0 : f32
  %five = arith.constant 5.0 : f32
  %row = memref.alloc() : memref<4xf32>
  memref.store %one, %row[%c2] : memref<4xf32>
  %table = memref.alloc() : memref<1xmemref<4xf32>>
  memref.store %row, %table[%c0] : memref<1xmemref<4xf32>>
  linalg.fill ins(%five : f32) outs(%row : memref<4xf32>)
  %out = memref.alloc() : memref<4xf32>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %r = memref.load %table[%c0] : memref<1xmemref<4xf32>>
    %v = memref.load %r[%i] : memref<4xf32>
    memref.store %v, %out[%i] : memref<4xf32>
  }
  %v = memref.load %out[%c2] : memref<4xf32>
  vector.print %v : f32
  return
}
// CHECK: 5
// -----
// A parallel loop stores through a pointer that it makes from a memref's address.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i64
  %m = memref.alloc() : memref<4xi64>
  linalg.fill ins(%one : i64) outs(%m : memref<4xi64>)
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %base = memref.extract_aligned_pointer_as_index %m : memref<4xi64> -> index
    %b = arith.index_cast %base : index to i64
    %p = llvm.inttoptr %b : i64 to !llvm.ptr
    %n = arith.index_cast %i : index to i64
    %q = llvm.getelementptr %p[%n] : (!llvm.ptr, i64) -> !llvm.ptr, i64
    llvm.store %n, %q : i64, !llvm.ptr
  }
  %v = memref.load %m[%c3] : memref<4xi64>
  vector.print %v : i64
  return
}
// CHECK: 3
// -----
// Each turn of a parallel loop allocates a buffer that outlives it, in a program that also has a tensor.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %t = tensor.from_elements %c7 : tensor<1xindex>
  %base = tensor.extract %t[%c0] : tensor<1xindex>
  %table = memref.alloc() : memref<2xmemref<1xindex>>
  scf.parallel (%i) = (%c0) to (%c2) step (%c1) {
    %m = memref.alloc() : memref<1xindex>
    %v = arith.addi %base, %i : index
    memref.store %v, %m[%c0] : memref<1xindex>
    memref.store %m, %table[%i] : memref<2xmemref<1xindex>>
  }
  scf.for %i = %c0 to %c2 step %c1 {
    %m = memref.load %table[%i] : memref<2xmemref<1xindex>>
    %v = memref.load %m[%c0] : memref<1xindex>
    vector.print %v : index
  }
  return
}
// CHECK: 7
// CHECK: 8
// -----
// A kernel writes a stack buffer that nobody reads. Later stack buffers at the same addresses must not get its data.
memref.global "private" @n : memref<2xindex> = dense<[64, 32]>
func.func @fill(%a: memref<?xi32>, %x: i32) {
  linalg.fill ins(%x : i32) outs(%a : memref<?xi32>)
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c31 = arith.constant 31 : index
  %g = memref.get_global @n : memref<2xindex>
  %n = memref.load %g[%c0] : memref<2xindex>
  %m = memref.load %g[%c1] : memref<2xindex>
  %old = arith.constant 666 : i32
  %five = arith.constant 5 : i32
  memref.alloca_scope {
    %a = memref.alloca(%n) : memref<?xi32>
    func.call @fill(%a, %old) : (memref<?xi32>, i32) -> ()
  }
  memref.alloca_scope {
    %mine = memref.alloca(%m) : memref<?xi32>
    %shared = memref.alloca(%m) : memref<?xi32>
    %last = arith.subi %m, %c1 : index
    memref.store %five, %mine[%last] : memref<?xi32>
    memref.store %five, %shared[%c0] : memref<?xi32>
    func.call @fill(%shared, %five) : (memref<?xi32>, i32) -> ()
    %v = memref.load %mine[%c31] : memref<?xi32>
    vector.print %v : i32
  }
  return
}
// CHECK: 5
// -----
// Threads exchange values through a memref.alloca in workgroup memory.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %out = memref.alloc() : memref<4xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%t, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %s = memref.alloca() : memref<4xindex, #gpu.address_space<workgroup>>
    %mine = arith.addi %t, %c1 : index
    memref.store %mine, %s[%t] : memref<4xindex, #gpu.address_space<workgroup>>
    gpu.barrier
    %other = arith.subi %c3, %t : index
    %v = memref.load %s[%other] : memref<4xindex, #gpu.address_space<workgroup>>
    memref.store %v, %out[%t] : memref<4xindex>
    gpu.terminator
  }
  %r = vector.load %out[%c0] : memref<4xindex>, vector<4xindex>
  vector.print %r : vector<4xindex>
  return
}
// CHECK: ( 4, 3, 2, 1 )
// -----
// A callee's stack buffer is freed at each return, even if the program also has a parallel loop with a call.
func.func @twice(%x: index) -> index {
  %r = arith.addi %x, %x : index
  return %r : index
}
func.func @scratch(%i: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1024 = arith.constant 1024 : index
  %t = memref.alloca() : memref<1024xindex>
  %j = arith.remui %i, %c1024 : index
  scf.for %n = %c0 to %c1024 step %c1 {
    memref.store %n, %t[%n] : memref<1024xindex>
  }
  %v = memref.load %t[%j] : memref<1024xindex>
  return %v : index
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c100000 = arith.constant 100000 : index
  %out = memref.alloc() : memref<4xindex>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %v = func.call @twice(%i) : (index) -> index
    memref.store %v, %out[%i] : memref<4xindex>
  }
  %r:2 = scf.while (%i = %c0, %s = %c0) : (index, index) -> (index, index) {
    %go = arith.cmpi ult, %i, %c100000 : index
    scf.condition(%go) %i, %s : index, index
  } do {
  ^bb0(%i: index, %s: index):
    %v = func.call @scratch(%i) : (index) -> index
    %t = arith.addi %s, %v : index
    %n = arith.addi %i, %c1 : index
    scf.yield %n, %t : index, index
  }
  vector.print %r#1 : index
  return
}
// CHECK: 51031728
// -----
// Each turn of a parallel loop has a stack buffer of 1000000 i32.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c1000000 = arith.constant 1000000 : index
  %r = scf.parallel (%i) = (%c0) to (%c2) step (%c1) init (%c0) -> index {
    %t = memref.alloca() : memref<1000000xi32>
    scf.for %k = %c0 to %c1000000 step %c1 {
      %x = arith.index_cast %k : index to i32
      memref.store %x, %t[%k] : memref<1000000xi32>
    }
    %v = memref.load %t[%i] : memref<1000000xi32>
    %w = arith.index_cast %v : i32 to index
    scf.reduce(%w : index) {
    ^bb0(%a: index, %b: index):
      %s = arith.addi %a, %b : index
      scf.reduce.return %s : index
    }
  }
  vector.print %r : index
  return
}
// CHECK: 1
// -----
// memref.copy between unranked memrefs.
func.func @main() {
  %c3 = arith.constant 3 : index
  %one = arith.constant 1.0 : f32
  %a = memref.alloc() : memref<4xf32>
  %b = memref.alloc() : memref<4xf32>
  linalg.fill ins(%one : f32) outs(%a : memref<4xf32>)
  %u = memref.cast %a : memref<4xf32> to memref<*xf32>
  %w = memref.cast %b : memref<4xf32> to memref<*xf32>
  memref.copy %u, %w : memref<*xf32> to memref<*xf32>
  %v = memref.load %b[%c3] : memref<4xf32>
  vector.print %v : f32
  return
}
// CHECK: 1
// -----
// An optional buffer is freed when a flag is off, and a parallel loop touches it only when the flag is on.
memref.global "private" @flag : memref<i1> = dense<false>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %g = memref.get_global @flag : memref<i1>
  %flag = memref.load %g[] : memref<i1>
  %one = arith.constant 1 : i32
  %out = memref.alloc() : memref<8xi32>
  %extra = memref.alloc() : memref<8xi32>
  scf.if %flag {
  } else {
    memref.dealloc %extra : memref<8xi32>
  }
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    scf.if %flag {
      memref.store %one, %extra[%i] : memref<8xi32>
    }
    memref.store %one, %out[%i] : memref<8xi32>
  }
  %v = memref.load %out[%c3] : memref<8xi32>
  vector.print %v : i32
  return
}
// CHECK: 1
