// A dense product is sampled at the upper right 2 x 2 block of a block-sparse tensor that is stored by columns of blocks.
#S = #sparse_tensor.encoding<{map = (i, j) -> (j floordiv 2 : dense, i floordiv 2 : compressed, i mod 2 : dense, j mod 2 : dense)}>
func.func @main() {
  %c0 = arith.constant 0 : index
  %d = arith.constant dense<[[1.0, 2.0, 0.0, 0.0], [3.0, 4.0, 5.0, 0.0], [0.0, 0.0, 6.0, 7.0], [0.0, 0.0, 0.0, 8.0]]> : tensor<4x4xf32>
  %pos = arith.constant dense<[0, 0, 1]> : tensor<3xindex>
  %crd = arith.constant dense<[0]> : tensor<1xindex>
  %zero = arith.constant 0.0 : f32
  %val = tensor.from_elements %zero, %zero, %zero, %zero : tensor<4xf32>
  %a = sparse_tensor.assemble (%pos, %crd), %val : (tensor<3xindex>, tensor<1xindex>), tensor<4xf32> to tensor<4x4xf32, #S>
  %s = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%d, %d : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32, #S>) {
  ^bb0(%x: f32, %y: f32, %z: f32):
    %u = sparse_tensor.unary %z : f32 to f32
      present = {
      ^bb0(%p: f32):
        %m = arith.mulf %x, %y : f32
        sparse_tensor.yield %m : f32
      }
      absent = {}
    %w = sparse_tensor.reduce %z, %u, %zero : f32 {
    ^bb0(%p: f32, %q: f32):
      %t = arith.addf %p, %q : f32
      sparse_tensor.yield %t : f32
    }
    linalg.yield %w : f32
  } -> tensor<4x4xf32, #S>
  %v = sparse_tensor.values %s : tensor<4x4xf32, #S> to memref<?xf32>
  %p = vector.load %v[%c0] : memref<?xf32>, vector<4xf32>
  vector.print %p : vector<4xf32>
  return
}
// CHECK: ( 10, 0, 50, 35 )
// -----
// CSR times CSR adds to a CSR matrix that has entries.
#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
func.func @main() {
  %c0 = arith.constant 0 : index
  %d = arith.constant dense<[[1.0, 0.0], [2.0, 3.0]]> : tensor<2x2xf32>
  %a = sparse_tensor.convert %d : tensor<2x2xf32> to tensor<2x2xf32, #CSR>
  %pad = arith.constant 0.0 : f32
  %s = linalg.matmul ins(%a, %a : tensor<2x2xf32, #CSR>, tensor<2x2xf32, #CSR>) outs(%a : tensor<2x2xf32, #CSR>) -> tensor<2x2xf32, #CSR>
  %r = sparse_tensor.convert %s : tensor<2x2xf32, #CSR> to tensor<2x2xf32>
  %pr = vector.transfer_read %r[%c0, %c0], %pad : tensor<2x2xf32>, vector<2x2xf32>
  vector.print %pr : vector<2x2xf32>
  return
}
// CHECK: ( ( 2, 0 ), ( 10, 12 ) )
// -----
// Power iteration: each turn multiplies by a CSR matrix, starting from one zero vector.
#CSR = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %d = arith.constant dense<[[1.0, 0.0], [2.0, 3.0]]> : tensor<2x2xf32>
  %a = sparse_tensor.convert %d : tensor<2x2xf32> to tensor<2x2xf32, #CSR>
  %pad = arith.constant 0.0 : f32
  %x = arith.constant dense<[1.0, 10.0]> : tensor<2xf32>
  %e = tensor.empty() : tensor<2xf32>
  %y = linalg.fill ins(%pad : f32) outs(%e : tensor<2xf32>) -> tensor<2xf32>
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%v = %x) -> tensor<2xf32> {
    %w = linalg.matvec ins(%a, %v : tensor<2x2xf32, #CSR>, tensor<2xf32>) outs(%y : tensor<2xf32>) -> tensor<2xf32>
    scf.yield %w : tensor<2xf32>
  }
  %pr = vector.transfer_read %r[%c0], %pad : tensor<2xf32>, vector<2xf32>
  vector.print %pr : vector<2xf32>
  return
}
// CHECK: ( 1, 296 )
// -----
// The dense result of one sparse product is both a factor and the start of the next, which must not compute in it.
#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
!d = tensor<2x2xi32>
!s = tensor<2x2xi32, #csr>
func.func @main() {
  %dense = arith.constant dense<6> : !d
  %c1 = arith.constant 1 : index
  %a = sparse_tensor.convert %dense : !d to !s
  %square = linalg.matmul ins(%a, %a : !s, !s) outs(%a : !s) -> !s
  %b = sparse_tensor.convert %square : !s to !d
  %r = linalg.matmul ins(%a, %b : !s, !d) outs(%b : !d) -> !d
  %last = tensor.extract %r[%c1, %c1] : !d
  vector.print %last : i32
  return
}
// CHECK: 1014
// -----
// An op on sparse tensors gives what it would on dense ones, also where its value is zero or its inputs' zeros count.
!Sparse = tensor<2x2xf32, #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>>
!Dense = tensor<2x2xf32>
#all = affine_map<(i, j) -> (i, j)>
func.func private @show(%t: !Dense) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %v = vector.transfer_read %t[%c0, %c0], %zero : !Dense, vector<2x2xf32>
  vector.print %v : vector<2x2xf32>
  return
}
func.func @main() {
  %x = arith.constant dense<[[2.0, 3.0], [0.0, -1.0]]> : !Dense
  %y = arith.constant dense<[[0.0, 5.0], [4.0, 0.0]]> : !Dense
  %a = sparse_tensor.convert %x : !Dense to !Sparse
  %b = sparse_tensor.convert %y : !Dense to !Sparse
  %product = arith.mulf %a, %b : !Sparse
  %p = sparse_tensor.convert %product : !Sparse to !Dense
  call @show(%p) : (!Dense) -> ()
  %scaled = linalg.generic {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%a : !Sparse) outs(%y : !Dense) {
  ^bb0(%factor: f32, %old: f32):
    %new = arith.mulf %old, %factor : f32
    %unsigned = math.absf %new : f32
    linalg.yield %unsigned : f32
  } -> !Dense
  call @show(%scaled) : (!Dense) -> ()
  %powers = math.exp2 %b : !Sparse
  %e = sparse_tensor.convert %powers : !Sparse to !Dense
  call @show(%e) : (!Dense) -> ()
  %floors = arith.constant dense<[7.0, -9.0]> : tensor<2xf32>
  %largest = linalg.reduce { arith.maximumf } ins(%a : !Sparse) outs(%floors : tensor<2xf32>) dimensions = [1]
  %rows = linalg.broadcast ins(%largest : tensor<2xf32>) outs(%x : !Dense) dimensions = [1]
  call @show(%rows) : (!Dense) -> ()
  return
}
// CHECK: ( ( 0, 15 ), ( 0, 0 ) )
// CHECK: ( ( 0, 15 ), ( 0, 0 ) )
// CHECK: ( ( 1, 32 ), ( 16, 1 ) )
// CHECK: ( ( 7, 7 ), ( 0, 0 ) )
// -----
// Two tensors of blocks give a dense difference.
!Blocks = tensor<2x2xf32, #sparse_tensor.encoding<{
  map = (i, j) -> (i floordiv 2 : dense, j floordiv 2 : compressed, i mod 2 : dense, j mod 2 : dense)}>>
func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %x = arith.constant dense<[[2.0, 3.0], [0.0, -1.0]]> : tensor<2x2xf32>
  %y = arith.constant dense<[[0.0, 5.0], [4.0, 0.0]]> : tensor<2x2xf32>
  %a = sparse_tensor.convert %x : tensor<2x2xf32> to !Blocks
  %b = sparse_tensor.convert %y : tensor<2x2xf32> to !Blocks
  %d = linalg.sub ins(%a, %b : !Blocks, !Blocks) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  %v = vector.transfer_read %d[%c0, %c0], %zero : tensor<2x2xf32>, vector<2x2xf32>
  vector.print %v : vector<2x2xf32>
  return
}
// CHECK: ( ( 2, -2 ), ( -4, -1 ) )
