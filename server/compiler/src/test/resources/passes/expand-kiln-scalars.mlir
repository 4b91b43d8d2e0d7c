// A bit is a load and a shift.
func.func @main(%bits: memref<?xi8>, %i: index) -> i1 {
  // CHECK: memref.load
  // CHECK: arith.shrui
  // CHECK-NOT: kiln.
  %bit = kiln.get_bit %bits[%i] : memref<?xi8>
  return %bit : i1
}
// -----
// A lone normal number needs no sine.
func.func @main(%seed: i64, %i: index) -> f32 {
  // CHECK: math.log
  // CHECK: math.cos
  // CHECK-NOT: math.sin
  %z = kiln.random normal %seed, %i : f32
  return %z : f32
}
