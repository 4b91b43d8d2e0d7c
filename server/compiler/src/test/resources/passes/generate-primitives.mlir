// A scan is one kernel, whose tiles publish their totals.
// CHECK: gpu.launch_func @generated::@main_scan
// CHECK-NOT: gpu.launch_func
// CHECK: llvm.atomicrmw add
// CHECK: release
// CHECK: acquire
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n by ["addi"] into(%x : memref<?xi32>) values {
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return
}
// -----
// On the CPU device a block is one thread.
// ENTRY: main
// CHIP: cpu
// CHECK: known_block_size = array<i32: 1, 1, 1>
// CHECK-NOT: gpu.barrier
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n by ["addi"] into(%x : memref<?xi32>) values {
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return
}
// -----
// A reduction becomes a parallel loop.
// CHECK: scf.parallel
// CHECK: arith.maxsi
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) -> i32 {
  %size = kiln.reduce %n by ["maxs"] -> i32 values {
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return %size : i32
}
// -----
// In a run, checked arithmetic fails at its loop's row.
// ENTRY: main
// CHECK: kiln.fail "overflows i32" at
func.func @main(%x: memref<8xi32>) {
  affine.parallel (%i) = (0) to (8) {
    %a = affine.load %x[%i] : memref<8xi32>
    %b = kiln.checked_add %a, %a : i32
    affine.store %b, %x[%i] : memref<8xi32>
  }
  return
}
// -----
// For a client's launch it is an assertion.
// CHECK: cf.assert
// CHECK-NOT: kiln.fail
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n by ["addi"] into(%x : memref<?xi32>) values {
  ^bb0(%i: index):
    %b = kiln.checked_mul %a, %a : i32
    kiln.yield %b : i32
  }
  return
}
// -----
// A region that writes.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n by ["addi"] into(%x : memref<?xi32>) values {
  ^bb0(%i: index):
    memref.store %a, %x[%i] : memref<?xi32> // UNSUPPORTED_PROGRAM: writes memory within kiln.scan
    kiln.yield %a : i32
  }
  return
}
// -----
// A region that would leave the other threads waiting.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n by ["addi"] into(%x : memref<?xi32>) values {
  ^bb0(%i: index):
    %no = arith.constant false
    cf.assert %no, "no" // UNSUPPORTED_PROGRAM: kiln.fail can
    kiln.yield %a : i32
  }
  return
}
// -----
// A region that needs the host.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n by ["addi"] into(%x : memref<?xi32>) values {
  ^bb0(%i: index):
    vector.print %a : i32 // UNSUPPORTED_PROGRAM: needs the host, so it cannot stand in kiln.scan
    kiln.yield %a : i32
  }
  return
}
// -----
// An op that launches, within a parallel loop.
func.func @main(%n: index, %x: memref<?xi8>, %bit: i1) {
  affine.parallel (%j) = (0) to (8) {
    %size = kiln.bitmap %n into(%x : memref<?xi8>) where { // UNSUPPORTED_PROGRAM: must stand in host code
    ^bb0(%i: index):
      kiln.yield %bit : i1
    }
  }
  return
}
