// TOSA becomes linalg, with no branch for dynamic sizes that are provably equal.
// CHECK-NOT: scf.if
// CHECK: math.exp
// CHECK-NOT: scf.if
// CHECK: arith.addf
func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %e = tosa.exp %x : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %y = tosa.add %e, %x : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
// -----
// Either of two arguments may have to be broadcast.
// CHECK: arith.maxui
// CHECK-COUNT-2: scf.if
// CHECK: arith.addf
func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %z = tosa.add %x, %y : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %z : tensor<?xf32>
}
// -----
// A position that nothing uses is not computed.
// CHECK: arith.maximumf
// CHECK-NOT: arith.select
func.func @main(%x: tensor<9xf32>, %lowest: tensor<f32>, %first: tensor<index>) -> tensor<f32> {
  %both:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> ()>],
                            iterator_types = ["reduction"]} ins(%x : tensor<9xf32>) outs(%lowest, %first : tensor<f32>, tensor<index>) {
  ^bb0(%next: f32, %highest: f32, %place: index):
    %i = linalg.index 0 : index
    %higher = arith.maximumf %next, %highest : f32
    %wins = arith.cmpf ogt, %next, %highest : f32
    %best = arith.select %wins, %i, %place : index
    linalg.yield %higher, %best : f32, index
  } -> (tensor<f32>, tensor<index>)
  return %both#0 : tensor<f32>
}
