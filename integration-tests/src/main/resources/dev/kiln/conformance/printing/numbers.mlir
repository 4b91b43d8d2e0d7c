// A subnormal f32 that bf16 holds exactly keeps its value when a kernel narrows it.
memref.global "private" @x : memref<1xf32> = dense<0x00400000>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = memref.get_global @x : memref<1xf32>
  %o = memref.alloc() : memref<1xbf16>
  scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
    %v = memref.load %x[%i] : memref<1xf32>
    %h = arith.truncf %v : f32 to bf16
    memref.store %h, %o[%i] : memref<1xbf16>
  }
  %h = memref.load %o[%c0] : memref<1xbf16>
  %bits = arith.bitcast %h : bf16 to i16
  vector.print %bits : i16
  return
}
// CHECK: 64
// -----
// A parallel complex product of one turn: (2 + 1i) times (inf + 1i) must not meet a made-up identity.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %two = complex.constant [2.0 : f32, 1.0 : f32] : complex<f32>
  %big = complex.constant [0x7F800000 : f32, 1.0 : f32] : complex<f32>
  %r = scf.parallel (%i) = (%c0) to (%c1) step (%c1) init (%two) -> complex<f32> {
    scf.reduce(%big : complex<f32>) {
    ^bb0(%a: complex<f32>, %b: complex<f32>):
      %s = complex.mul %a, %b : complex<f32>
      scf.reduce.return %s : complex<f32>
    }
  }
  %re = complex.re %r : complex<f32>
  vector.print %re : f32
  return
}
// CHECK: inf
// -----
// A sum that starts at -0.0 and adds only -0.0 is -0.0 in any order, so its reciprocal is -inf.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %z = arith.constant -0.0 : f32
  %one = arith.constant 1.0 : f32
  %r = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%z) -> f32 {
    scf.reduce(%z : f32) {
    ^bb0(%a: f32, %b: f32):
      %s = arith.addf %a, %b : f32
      scf.reduce.return %s : f32
    }
  }
  %q = arith.divf %one, %r : f32
  vector.print %q : f32
  return
}
// CHECK: -inf
// -----
// A reduction starts from a cell that its own turns change by generic_atomic_rmw; it must use the value from before the loop.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %ten = arith.constant 10 : i32
  %one = arith.constant 1 : i32
  %cell = memref.alloc() : memref<i32>
  %out = memref.alloc() : memref<i32>
  memref.store %ten, %cell[] : memref<i32>
  %start = memref.load %cell[] : memref<i32>
  %r = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%start) -> i32 {
    %old = memref.generic_atomic_rmw %cell[] : memref<i32> {
    ^bb0(%x: i32):
      %y = arith.addi %x, %ten : i32
      memref.atomic_yield %y : i32
    }
    scf.reduce(%one : i32) {
    ^bb0(%a: i32, %b: i32):
      %s = arith.addi %a, %b : i32
      scf.reduce.return %s : i32
    }
  }
  memref.store %r, %out[] : memref<i32>
  %v = memref.load %out[] : memref<i32>
  vector.print %v : i32
  return
}
// CHECK: 14
// -----
// A kernel converts i128 to f64. It runs on the CPU device; a Compile for sm_80 must give PTX or a refusal, not a crash.
memref.global "private" @a : memref<1xi128> = dense<5>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.get_global @a : memref<1xi128>
  %b = memref.alloc() : memref<1xf64>
  scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
    %x = memref.load %a[%i] : memref<1xi128>
    %y = arith.sitofp %x : i128 to f64
    memref.store %y, %b[%i] : memref<1xf64>
  }
  %v = memref.load %b[%c0] : memref<1xf64>
  vector.print %v : f64
  return
}
// CHECK: 5
