// Attention in linalg, with the maximum taken together with its position, as PyTorch's exporter does.
#e = affine_map<(a, b, c, d) -> (a, b, c, d)>
#r = affine_map<(a, b, c, d) -> (a, b, c)>
#k = affine_map<(a, b, c, d) -> (a, b, c, 0)>
!S = tensor<2x4x70x96xf32>
func.func @main(%q: tensor<2x4x70x64xf16>, %k: tensor<2x4x96x64xf16>, %v: tensor<2x4x96x64xf16>,
    %unused: tensor<2x1x1x96xf16>) -> tensor<8x70x64xf16> {
  %z = arith.constant 0.0 : f32
  %zi = arith.constant 0 : i64
  %ninf = arith.constant 0xFF800000 : f32
  %c = arith.constant 8.0 : f32
  %ek = tensor.empty() : tensor<2x4x64x96xf16>
  %kt = linalg.transpose ins(%k : tensor<2x4x96x64xf16>) outs(%ek : tensor<2x4x64x96xf16>) permutation = [0, 1, 3, 2]
  %q3 = tensor.collapse_shape %q [[0, 1], [2], [3]] : tensor<2x4x70x64xf16> into tensor<8x70x64xf16>
  %k3 = tensor.collapse_shape %kt [[0, 1], [2], [3]] : tensor<2x4x64x96xf16> into tensor<8x64x96xf16>
  %v3 = tensor.collapse_shape %v [[0, 1], [2], [3]] : tensor<2x4x96x64xf16> into tensor<8x96x64xf16>
  %e3 = tensor.empty() : tensor<8x70x96xf32>
  %f3 = linalg.fill ins(%z : f32) outs(%e3 : tensor<8x70x96xf32>) -> tensor<8x70x96xf32>
  %s3 = linalg.batch_matmul ins(%q3, %k3 : tensor<8x70x64xf16>, tensor<8x64x96xf16>) outs(%f3 : tensor<8x70x96xf32>) -> tensor<8x70x96xf32>
  %s = tensor.expand_shape %s3 [[0, 1], [2], [3]] output_shape [2, 4, 70, 96] : tensor<8x70x96xf32> into !S
  %es = tensor.empty() : !S
  %s1 = linalg.generic {indexing_maps = [#e, #e], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%s : !S) outs(%es : !S) {
  ^bb0(%a: f32, %o: f32):
    %x = arith.divf %a, %c : f32
    linalg.yield %x : f32
  } -> !S
  %ei = tensor.empty() : tensor<2x4x70xi64>
  %fi = linalg.fill ins(%zi : i64) outs(%ei : tensor<2x4x70xi64>) -> tensor<2x4x70xi64>
  %em = tensor.empty() : tensor<2x4x70xf32>
  %fm = linalg.fill ins(%ninf : f32) outs(%em : tensor<2x4x70xf32>) -> tensor<2x4x70xf32>
  %mx:2 = linalg.generic {indexing_maps = [#e, #r, #r], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%s1 : !S) outs(%fm, %fi : tensor<2x4x70xf32>, tensor<2x4x70xi64>) {
  ^bb0(%in: f32, %out: f32, %oi: i64):
    %j = linalg.index 3 : index
    %ji = arith.index_cast %j : index to i64
    %m = arith.maximumf %in, %out : f32
    %g = arith.cmpf ogt, %in, %out : f32
    %i = arith.select %g, %ji, %oi : i64
    linalg.yield %m, %i : f32, i64
  } -> (tensor<2x4x70xf32>, tensor<2x4x70xi64>)
  %m1 = tensor.expand_shape %mx#0 [[0], [1], [2, 3]] output_shape [2, 4, 70, 1] : tensor<2x4x70xf32> into tensor<2x4x70x1xf32>
  %d = linalg.generic {indexing_maps = [#e, #k, #e], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%s1, %m1 : !S, tensor<2x4x70x1xf32>) outs(%es : !S) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %x = arith.subf %a, %b : f32
    linalg.yield %x : f32
  } -> !S
  %ex = linalg.exp ins(%d : !S) outs(%es : !S) -> !S
  %el = tensor.empty() : tensor<2x4x70x1xf32>
  %fl = linalg.fill ins(%z : f32) outs(%el : tensor<2x4x70x1xf32>) -> tensor<2x4x70x1xf32>
  %l = linalg.generic {indexing_maps = [#e, #k], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%ex : !S) outs(%fl : tensor<2x4x70x1xf32>) {
  ^bb0(%a: f32, %o: f32):
    %x = arith.addf %a, %o : f32
    linalg.yield %x : f32
  } -> tensor<2x4x70x1xf32>
  %p = linalg.generic {indexing_maps = [#e, #k, #e], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%ex, %l : !S, tensor<2x4x70x1xf32>) outs(%es : !S) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %x = arith.divf %a, %b : f32
    linalg.yield %x : f32
  } -> !S
  %ph = arith.truncf %p : !S to tensor<2x4x70x96xf16>
  %p3 = tensor.collapse_shape %ph [[0, 1], [2], [3]] : tensor<2x4x70x96xf16> into tensor<8x70x96xf16>
  %eo = tensor.empty() : tensor<8x70x64xf32>
  %fo = linalg.fill ins(%z : f32) outs(%eo : tensor<8x70x64xf32>) -> tensor<8x70x64xf32>
  %o = linalg.batch_matmul ins(%p3, %v3 : tensor<8x70x96xf16>, tensor<8x96x64xf16>) outs(%fo : tensor<8x70x64xf32>) -> tensor<8x70x64xf32>
  %oh = arith.truncf %o : tensor<8x70x64xf32> to tensor<8x70x64xf16>
  return %oh : tensor<8x70x64xf16>
}
