// Attention in TOSA, whose products have one batch dimension and whose softmax has two. All is f16.
func.func @main(%q: tensor<2x4x70x64xf16>, %k: tensor<2x4x96x64xf16>, %v: tensor<2x4x96x64xf16>,
    %m: tensor<2x1x1x96xf16>) -> tensor<2x4x70x64xf16> {
  %sq = tosa.const_shape {values = dense<[8, 70, 64]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %sk = tosa.const_shape {values = dense<[8, 64, 96]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %sv = tosa.const_shape {values = dense<[8, 96, 64]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %ss = tosa.const_shape {values = dense<[2, 4, 70, 96]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %sp = tosa.const_shape {values = dense<[8, 70, 96]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %so = tosa.const_shape {values = dense<[2, 4, 70, 64]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %sh = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %c = "tosa.const"() <{values = dense<0.125> : tensor<1x1x1x1xf16>}> : () -> tensor<1x1x1x1xf16>
  %kt = tosa.transpose %k {perms = array<i32: 0, 1, 3, 2>} : (tensor<2x4x96x64xf16>) -> tensor<2x4x64x96xf16>
  %q3 = tosa.reshape %q, %sq : (tensor<2x4x70x64xf16>, !tosa.shape<3>) -> tensor<8x70x64xf16>
  %k3 = tosa.reshape %kt, %sk : (tensor<2x4x64x96xf16>, !tosa.shape<3>) -> tensor<8x64x96xf16>
  %v3 = tosa.reshape %v, %sv : (tensor<2x4x96x64xf16>, !tosa.shape<3>) -> tensor<8x96x64xf16>
  %s3 = tosa.matmul %q3, %k3, %z, %z : (tensor<8x70x64xf16>, tensor<8x64x96xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<8x70x96xf16>
  %s = tosa.reshape %s3, %ss : (tensor<8x70x96xf16>, !tosa.shape<4>) -> tensor<2x4x70x96xf16>
  %s1 = tosa.mul %s, %c, %sh : (tensor<2x4x70x96xf16>, tensor<1x1x1x1xf16>, tensor<1xi8>) -> tensor<2x4x70x96xf16>
  %s2 = tosa.add %s1, %m : (tensor<2x4x70x96xf16>, tensor<2x1x1x96xf16>) -> tensor<2x4x70x96xf16>
  %mx = tosa.reduce_max %s2 {axis = 3 : i32} : (tensor<2x4x70x96xf16>) -> tensor<2x4x70x1xf16>
  %d = tosa.sub %s2, %mx : (tensor<2x4x70x96xf16>, tensor<2x4x70x1xf16>) -> tensor<2x4x70x96xf16>
  %e = tosa.exp %d : (tensor<2x4x70x96xf16>) -> tensor<2x4x70x96xf16>
  %l = tosa.reduce_sum %e {axis = 3 : i32} : (tensor<2x4x70x96xf16>) -> tensor<2x4x70x1xf16>
  %r = tosa.reciprocal %l : (tensor<2x4x70x1xf16>) -> tensor<2x4x70x1xf16>
  %p = tosa.mul %e, %r, %sh : (tensor<2x4x70x96xf16>, tensor<2x4x70x1xf16>, tensor<1xi8>) -> tensor<2x4x70x96xf16>
  %p3 = tosa.reshape %p, %sp : (tensor<2x4x70x96xf16>, !tosa.shape<3>) -> tensor<8x70x96xf16>
  %o3 = tosa.matmul %p3, %v3, %z, %z : (tensor<8x70x96xf16>, tensor<8x96x64xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<8x70x64xf16>
  %o = tosa.reshape %o3, %so : (tensor<8x70x64xf16>, !tosa.shape<4>) -> tensor<2x4x70x64xf16>
  return %o : tensor<2x4x70x64xf16>
}
