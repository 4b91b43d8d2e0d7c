// How soon each point of a picture escapes from the Mandelbrot set: a parallel loop with a loop in each turn.
func.func @main(%limit: i32, %picture: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %picture, %c0 : memref<?x?xi32>
  %columns = memref.dim %picture, %c1 : memref<?x?xi32>
  affine.parallel (%i, %j) = (0, 0) to (%rows, %columns) {
    %left = arith.constant -2.25 : f32
    %width = arith.constant 3.0 : f32
    %top = arith.constant -1.125 : f32
    %height = arith.constant 2.25 : f32
    %re = func.call @place(%j, %columns, %left, %width) : (index, index, f32, f32) -> f32
    %im = func.call @place(%i, %rows, %top, %height) : (index, index, f32, f32) -> f32
    %steps = func.call @escape(%re, %im, %limit) : (f32, f32, i32) -> i32
    affine.store %steps, %picture[%i, %j] : memref<?x?xi32>
  }
  return
}

func.func private @escape(%re: f32, %im: f32, %limit: i32) -> i32 {
  %none = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %four = arith.constant 4.0 : f32
  %last:3 = scf.while (%x = %re, %y = %im, %n = %none) : (f32, f32, i32) -> (f32, f32, i32) {
    %xx = arith.mulf %x, %x : f32
    %yy = arith.mulf %y, %y : f32
    %square = arith.addf %xx, %yy : f32
    %near = arith.cmpf olt, %square, %four : f32
    %early = arith.cmpi slt, %n, %limit : i32
    %more = arith.andi %near, %early : i1
    %real = arith.subf %xx, %yy : f32
    %xy = arith.mulf %x, %y : f32
    scf.condition(%more) %real, %xy, %n : f32, f32, i32
  } do {
  ^bb0(%real: f32, %xy: f32, %n: i32):
    %x = arith.addf %real, %re : f32
    %twice = arith.addf %xy, %xy : f32
    %y = arith.addf %twice, %im : f32
    %next = arith.addi %n, %one : i32
    scf.yield %x, %y, %next : f32, f32, i32
  }
  return %last#2 : i32
}

// start + length * i / count
func.func private @place(%i: index, %count: index, %start: f32, %length: f32) -> f32 {
  %a = arith.index_cast %i : index to i32
  %b = arith.index_cast %count : index to i32
  %part = arith.sitofp %a : i32 to f32
  %whole = arith.sitofp %b : i32 to f32
  %share = arith.divf %part, %whole : f32
  %way = arith.mulf %length, %share : f32
  %r = arith.addf %start, %way : f32
  return %r : f32
}
