// A reduction whose result stays on the device, so that it has a launch plan.
func.func @main(%x: memref<?xf32>, %sum: memref<f32>) {
  linalg.reduce ins(%x : memref<?xf32>) outs(%sum : memref<f32>) dimensions = [0]
    (%v: f32, %s: f32) {
      %square = arith.mulf %v, %v : f32
      %more = arith.addf %s, %square : f32
      linalg.yield %more : f32
    }
  return
}
