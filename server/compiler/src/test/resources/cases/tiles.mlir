// A transpose moves whole rows of a tile both ways.
// PTX: (?s)(ld.global.v4.*){4}(st.global.v4.*){4}
func.func @main(%x: memref<?x?xf32>, %y: memref<?x?xf32>) {
  linalg.transpose ins(%x : memref<?x?xf32>) outs(%y : memref<?x?xf32>) permutation = [1, 0]
  return
}
// -----
// A loop's own vectors move 16 bytes at a time where they are aligned.
// PTX: (?s)(ld.global.v4.*){4}(st.global.v4.*){4}
func.func @main(%a: memref<?x16xf32>, %c: memref<?x16xf32>, %n: index) {
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %x = affine.vector_load %a[%i, 0] : memref<?x16xf32>, vector<16xf32>
    %z = llvm.intr.matrix.multiply %x, %x {lhs_rows = 4 : i32, lhs_columns = 4 : i32, rhs_columns = 4 : i32}
        : (vector<16xf32>, vector<16xf32>) -> vector<16xf32>
    affine.vector_store %z, %c[%i, 0] : memref<?x16xf32>, vector<16xf32>
  }
  return
}
