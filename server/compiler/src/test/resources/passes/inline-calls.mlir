// A call in a parallel loop is inlined, and one outside is not.
func.func private @twice(%x: f32) -> f32 {
  %sum = arith.addf %x, %x : f32
  return %sum : f32
}
func.func @main(%x: memref<8xf32>, %a: f32) {
  // CHECK: call @twice
  %b = func.call @twice(%a) : (f32) -> f32
  // CHECK: scf.parallel
  // CHECK-NOT: call @twice
  // CHECK: arith.addf
  affine.parallel (%i) = (0) to (8) {
    %c = func.call @twice(%b) : (f32) -> f32
    affine.store %c, %x[%i] : memref<8xf32>
  }
  return
}
