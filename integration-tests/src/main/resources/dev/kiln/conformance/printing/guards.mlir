// A loop-invariant arith.remui under an scf.if that excludes a zero divisor must not run when the divisor is zero.
memref.global "private" @d : memref<2xi32> = dense<[7, 0]>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %g = memref.get_global @d : memref<2xi32>
  %a = memref.load %g[%c0] : memref<2xi32>
  %d = memref.load %g[%c1] : memref<2xi32>
  %zero = arith.constant 0 : i32
  %out = memref.alloc() : memref<4xi32>
  scf.parallel (%i) = (%c0) to (%c4) step (%c1) {
    %safe = arith.cmpi ne, %d, %zero : i32
    %r = scf.if %safe -> i32 {
      %m = arith.remui %a, %d : i32
      scf.yield %m : i32
    } else {
      scf.yield %a : i32
    }
    memref.store %r, %out[%i] : memref<4xi32>
  }
  %v = memref.load %out[%c3] : memref<4xi32>
  vector.print %v : i32
  return
}
// CHECK: 7
// -----
// A view past the end of a buffer is made only in a branch that no turn takes.
memref.global "private" @flag : memref<i1> = dense<false>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %c1000000000 = arith.constant 1000000000 : index
  %g = memref.get_global @flag : memref<i1>
  %flag = memref.load %g[] : memref<i1>
  %one = arith.constant 1 : i8
  %m = memref.alloc() : memref<64xi8>
  %n = memref.alloc() : memref<8xi8>
  %at = arith.select %flag, %c0, %c1000000000 : index
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    scf.if %flag {
      %w = memref.view %m[%at][] : memref<64xi8> to memref<8xi8>
      memref.store %one, %w[%i] : memref<8xi8>
    }
    memref.store %one, %n[%i] : memref<8xi8>
  }
  %v = memref.load %n[%c3] : memref<8xi8>
  vector.print %v : i8
  return
}
// CHECK: 1
// -----
// A loop from the least to the greatest of no values has no turns: its bounds are the largest and the smallest index.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %from = arith.constant 9223372036854775807 : index
  %to = arith.constant -9223372036854775808 : index
  %r = scf.parallel (%i) = (%from) to (%to) step (%c1) init (%c0) -> index {
    scf.reduce(%c1 : index) {
    ^bb0(%a: index, %b: index):
      %s = arith.addi %a, %b : index
      scf.reduce.return %s : index
    }
  }
  vector.print %r : index
  return
}
// CHECK: 0
// -----
// A product whose factor is 100 mod a[i, k]. No element is zero, so nothing divides by zero.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c17 = arith.constant 17 : index
  %three = arith.constant 3 : i32
  %zero = arith.constant 0 : i32
  %hundred = arith.constant 100 : i32
  %a = memref.alloc() : memref<17x17xi32>
  %c = memref.alloc() : memref<17x17xi32>
  linalg.fill ins(%three : i32) outs(%a : memref<17x17xi32>)
  scf.parallel (%i, %j) = (%c0, %c0) to (%c17, %c17) step (%c1, %c1) {
    %s = scf.for %k = %c0 to %c17 step %c1 iter_args(%t = %zero) -> i32 {
      %x = memref.load %a[%i, %k] : memref<17x17xi32>
      %y = memref.load %a[%k, %j] : memref<17x17xi32>
      %m = arith.remsi %hundred, %x : i32
      %p = arith.muli %m, %y : i32
      %u = arith.addi %t, %p : i32
      scf.yield %u : i32
    }
    memref.store %s, %c[%i, %j] : memref<17x17xi32>
  }
  %v = memref.load %c[%c16, %c16] : memref<17x17xi32>
  vector.print %v : i32
  return
}
// CHECK: 51
// -----
// A hand-written product whose index is doubled 40 times and then multiplied by a run-time zero must compile in little time.
memref.global "private" @z : memref<index> = dense<0>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c16 = arith.constant 16 : index
  %g = memref.get_global @z : memref<index>
  %z = memref.load %g[] : memref<index>
  %one = arith.constant 1.0 : f32
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc() : memref<16x16xf32>
  %c = memref.alloc() : memref<16x16xf32>
  linalg.fill ins(%one : f32) outs(%a : memref<16x16xf32>)
  scf.parallel (%i, %j) = (%c0, %c0) to (%c16, %c16) step (%c1, %c1) {
    %s = scf.for %k0 = %c0 to %c16 step %c1 iter_args(%t = %zero) -> f32 {
      %k1 = arith.addi %k0, %k0 : index
      %k2 = arith.addi %k1, %k1 : index
      %k3 = arith.addi %k2, %k2 : index
      %k4 = arith.addi %k3, %k3 : index
      %k5 = arith.addi %k4, %k4 : index
      %k6 = arith.addi %k5, %k5 : index
      %k7 = arith.addi %k6, %k6 : index
      %k8 = arith.addi %k7, %k7 : index
      %k9 = arith.addi %k8, %k8 : index
      %k10 = arith.addi %k9, %k9 : index
      %k11 = arith.addi %k10, %k10 : index
      %k12 = arith.addi %k11, %k11 : index
      %k13 = arith.addi %k12, %k12 : index
      %k14 = arith.addi %k13, %k13 : index
      %k15 = arith.addi %k14, %k14 : index
      %k16 = arith.addi %k15, %k15 : index
      %k17 = arith.addi %k16, %k16 : index
      %k18 = arith.addi %k17, %k17 : index
      %k19 = arith.addi %k18, %k18 : index
      %k20 = arith.addi %k19, %k19 : index
      %k21 = arith.addi %k20, %k20 : index
      %k22 = arith.addi %k21, %k21 : index
      %k23 = arith.addi %k22, %k22 : index
      %k24 = arith.addi %k23, %k23 : index
      %k25 = arith.addi %k24, %k24 : index
      %k26 = arith.addi %k25, %k25 : index
      %k27 = arith.addi %k26, %k26 : index
      %k28 = arith.addi %k27, %k27 : index
      %k29 = arith.addi %k28, %k28 : index
      %k30 = arith.addi %k29, %k29 : index
      %k31 = arith.addi %k30, %k30 : index
      %k32 = arith.addi %k31, %k31 : index
      %k33 = arith.addi %k32, %k32 : index
      %k34 = arith.addi %k33, %k33 : index
      %k35 = arith.addi %k34, %k34 : index
      %k36 = arith.addi %k35, %k35 : index
      %k37 = arith.addi %k36, %k36 : index
      %k38 = arith.addi %k37, %k37 : index
      %k39 = arith.addi %k38, %k38 : index
      %k40 = arith.addi %k39, %k39 : index
      %k = arith.muli %k40, %z : index
      %x = memref.load %a[%i, %k] : memref<16x16xf32>
      %y = memref.load %a[%k0, %j] : memref<16x16xf32>
      %p = arith.mulf %x, %y : f32
      %u = arith.addf %t, %p : f32
      scf.yield %u : f32
    }
    memref.store %s, %c[%i, %j] : memref<16x16xf32>
  }
  %v = memref.load %c[%c3, %c5] : memref<16x16xf32>
  vector.print %v : f32
  return
}
// CHECK: 16
