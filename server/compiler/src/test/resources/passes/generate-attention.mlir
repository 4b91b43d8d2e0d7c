// The scores are allocated only for the planned loops, which remain for the sizes that the kernel does not take.
// CHIP: sm_80
// CHECK-NOT: memref.alloc{{.*}}x96xf16>
// CHECK: gpu.launch_func
// CHECK-SAME: main_attention_mma_128x64
// CHECK: else
// CHECK: memref.alloc{{.*}}x96xf16>
// CHECK: scf.parallel
func.func @main(%q: tensor<?x64xf16>, %k: tensor<64x96xf16>, %v: tensor<96x64xf16>) -> tensor<?x64xf16> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f16
  %n = tensor.dim %q, %c0 : tensor<?x64xf16>
  %square = tensor.empty(%n) : tensor<?x96xf16>
  %zeros = linalg.fill ins(%zero : f16) outs(%square : tensor<?x96xf16>) -> tensor<?x96xf16>
  %s = linalg.matmul ins(%q, %k : tensor<?x64xf16>, tensor<64x96xf16>) outs(%zeros : tensor<?x96xf16>) -> tensor<?x96xf16>
  %p = linalg.softmax dimension(1) ins(%s : tensor<?x96xf16>) outs(%square : tensor<?x96xf16>) -> tensor<?x96xf16>
  %o = linalg.matmul ins(%p, %v : tensor<?x96xf16>, tensor<96x64xf16>) outs(%q : tensor<?x64xf16>) -> tensor<?x64xf16>
  return %o : tensor<?x64xf16>
}
// -----
// Weights that are needed elsewhere must be stored.
// CHIP: sm_80
// CHECK-NOT: gpu.launch_func
func.func @main(%q: tensor<?x64xf16>, %k: tensor<64x96xf16>, %v: tensor<96x64xf16>) -> (tensor<?x64xf16>, tensor<?x96xf16>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f16
  %n = tensor.dim %q, %c0 : tensor<?x64xf16>
  %square = tensor.empty(%n) : tensor<?x96xf16>
  %zeros = linalg.fill ins(%zero : f16) outs(%square : tensor<?x96xf16>) -> tensor<?x96xf16>
  %s = linalg.matmul ins(%q, %k : tensor<?x64xf16>, tensor<64x96xf16>) outs(%zeros : tensor<?x96xf16>) -> tensor<?x96xf16>
  %p = linalg.softmax dimension(1) ins(%s : tensor<?x96xf16>) outs(%square : tensor<?x96xf16>) -> tensor<?x96xf16>
  %o = linalg.matmul ins(%p, %v : tensor<?x96xf16>, tensor<96x64xf16>) outs(%q : tensor<?x64xf16>) -> tensor<?x64xf16>
  return %o, %p : tensor<?x64xf16>, tensor<?x96xf16>
}
// -----
// A softmax over the queries is no attention.
// CHIP: sm_80
// CHECK-NOT: gpu.launch_func
func.func @main(%q: tensor<?x64xf16>, %k: tensor<64x96xf16>, %v: tensor<96x64xf16>) -> tensor<?x64xf16> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f16
  %n = tensor.dim %q, %c0 : tensor<?x64xf16>
  %square = tensor.empty(%n) : tensor<?x96xf16>
  %zeros = linalg.fill ins(%zero : f16) outs(%square : tensor<?x96xf16>) -> tensor<?x96xf16>
  %s = linalg.matmul ins(%q, %k : tensor<?x64xf16>, tensor<64x96xf16>) outs(%zeros : tensor<?x96xf16>) -> tensor<?x96xf16>
  %p = linalg.softmax dimension(0) ins(%s : tensor<?x96xf16>) outs(%square : tensor<?x96xf16>) -> tensor<?x96xf16>
  %o = linalg.matmul ins(%p, %v : tensor<?x96xf16>, tensor<96x64xf16>) outs(%q : tensor<?x64xf16>) -> tensor<?x64xf16>
  return %o : tensor<?x64xf16>
}
