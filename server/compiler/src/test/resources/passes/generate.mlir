// Static sizes leave one kernel, with contiguous dimensions merged.
// CHECK: gpu.launch_func
// CHECK-NOT: scf.parallel
// CHECK-NOT: gpu.launch_func
func.func @main(%x: memref<300x7xf32>) {
  linalg.map { math.exp } ins(%x : memref<300x7xf32>) outs(%x : memref<300x7xf32>)
  return
}
// -----
// A product's variants stand under their guards, the fastest first and the general one last.
// CHECK: gpu.launch_func
// CHECK-SAME: _wgmma_128x64_parts
// CHECK: _wgmma_128x256
// CHECK: _wgmma_128x64
// CHECK: _mma_64x64
// CHECK: @main_columns
// CHIP: sm_90a
func.func @main(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x?xf16>, memref<?x?xf16>) outs(%c : memref<?x?xf32>)
  return
}
// -----
// Tensors are aligned, so static sizes leave one variant, which equal layers share.
// CHIP: sm_90a
// CHECK-COUNT-2: gpu.launch_func
// CHECK-NOT: gpu.launch_func
// CHECK: gpu.func @main_wgmma_128x64(
// CHECK-NOT: gpu.func
!t = tensor<256x256xf16>
func.func @main(%x: !t, %w: !t) -> (!t, !t) {
  %zeros = arith.constant dense<0.0> : !t
  %y = linalg.matmul ins(%x, %w : !t, !t) outs(%zeros : !t) -> !t
  %z = linalg.matmul ins(%y, %w : !t, !t) outs(%zeros : !t) -> !t
  return %y, %z : !t, !t
}
// -----
// With no fast paths, only the general kernel is left.
// OPTIONS: no_fast_paths: true
// CHIP: sm_90a
// CHECK-NOT: wgmma
// CHECK: gpu.launch_func
// CHECK-SAME: @main_parallel
// CHECK-NOT: gpu.launch_func
func.func @main(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x?xf16>, memref<?x?xf16>) outs(%c : memref<?x?xf32>)
  return
}
// -----
// A pooling's thread takes a tile of outputs, with vectors along the channels.
// CHIP: sm_80
// CHECK: gpu.func @main_windows_2x4x4(
// CHECK-COUNT-24: vector.load
// CHECK: vector.store
func.func @main(%x: tensor<1x10x10x8xf32>, %window: tensor<3x3xf32>) -> tensor<1x8x8x8xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x8x8x8xf32>
  %y = linalg.pooling_nhwc_max ins(%x, %window : tensor<1x10x10x8xf32>, tensor<3x3xf32>)
      outs(%zeros : tensor<1x8x8x8xf32>) -> tensor<1x8x8x8xf32>
  return %y : tensor<1x8x8x8xf32>
}
