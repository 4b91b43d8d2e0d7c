// Functions whose results stay on the device, so that each has a launch plan.
func.func @sum_of_squares(%x: memref<?xf32>, %sum: memref<f32>) {
  linalg.reduce ins(%x : memref<?xf32>) outs(%sum : memref<f32>) dimensions = [0]
    (%v: f32, %s: f32) {
      %square = arith.mulf %v, %v : f32
      %more = arith.addf %s, %square : f32
      linalg.yield %more : f32
    }
  return
}

func.func @product(%a: tensor<?x256xbf16>, %b: tensor<256x256xbf16>) -> tensor<?x256xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %a, %c0 : tensor<?x256xbf16>
  %empty = tensor.empty(%rows) : tensor<?x256xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x256xf32>) -> tensor<?x256xf32>
  %c = linalg.matmul ins(%a, %b : tensor<?x256xbf16>, tensor<256x256xbf16>) outs(%zeros : tensor<?x256xf32>) -> tensor<?x256xf32>
  return %c : tensor<?x256xf32>
}

func.func @axpy(%a: f32, %x: memref<?xf32>, %y: memref<?xf32>, %n: index) {
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %xi = affine.load %x[%i] : memref<?xf32>
    %yi = affine.load %y[%i] : memref<?xf32>
    %ax = arith.mulf %a, %xi : f32
    %sum = arith.addf %ax, %yi : f32
    affine.store %sum, %y[%i] : memref<?xf32>
  }
  return
}
