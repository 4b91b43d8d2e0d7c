// A sanitized run's host says when it stores a byte of the poison.
// ENTRY: main
// WATCH: sanitize
// CHIP: cpu
// CHECK: memref.store
// CHECK: scf.if
// CHECK: @kiln_runtime
// CHECK: vector.print
func.func @main(%x: memref<8xi8>, %i: index, %value: i8) {
  memref.store %value, %x[%i] : memref<8xi8>
  vector.print %value : i8
  return
}
