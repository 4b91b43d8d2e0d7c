// A mutable global of ml_program keeps what is stored, and a tensor that was loaded before keeps its values.
ml_program.global private mutable @seed(dense<5> : tensor<i64>) : tensor<i64>
ml_program.global private @step(dense<3> : tensor<i64>) : tensor<i64>
func.func private @next() -> tensor<i64> {
  %old = ml_program.global_load @seed : tensor<i64>
  %step = ml_program.global_load_const @step : tensor<i64>
  %new = arith.muli %old, %step : tensor<i64>
  ml_program.global_store @seed = %new : tensor<i64>
  return %old : tensor<i64>
}
func.func @main() {
  %a = call @next() : () -> tensor<i64>
  %b = call @next() : () -> tensor<i64>
  %x = tensor.extract %a[] : tensor<i64>
  %y = tensor.extract %b[] : tensor<i64>
  vector.print %x : i64
  vector.print %y : i64
  return
}
// CHECK: 5
// CHECK: 15
// -----
// A transform script, and private symbols that nothing uses, are dropped whatever their dialects.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    %found = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
func.func private @declared(i32)
func.func private @unused(%t: tensor<?xf32>) -> !shape.shape {
  %shape = shape.shape_of %t : tensor<?xf32> -> !shape.shape
  return %shape : !shape.shape
}
func.func @main() {
  %c = arith.constant 7 : i32
  vector.print %c : i32
  return
}
// CHECK: 7
// -----
// A splat of 40 GB that an elementwise op reads takes no memory.
func.func @main() {
  %ones = arith.constant dense<1.5> : tensor<100000x100000xf32>
  %part = tensor.extract_slice %ones[5, 5] [1, 3] [1, 1] : tensor<100000x100000xf32> to tensor<3xf32>
  %x = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %y = arith.mulf %x, %part : tensor<3xf32>
  %c2 = arith.constant 2 : index
  %last = tensor.extract %y[%c2] : tensor<3xf32>
  vector.print %last : f32
  return
}
// CHECK: 4.5
// -----
// A large splat global is filled in as the program runs, for the host, for kernels and for callees.
memref.global "private" constant @twos : memref<1024x512xi32> = dense<2>
func.func private @corner(%i: index) -> i32 {
  %twos = memref.get_global @twos : memref<1024x512xi32>
  %row = memref.subview %twos[%i, 0] [1, 512] [1, 1] : memref<1024x512xi32> to memref<512xi32, strided<[1], offset: ?>>
  %v = affine.load %row[511] : memref<512xi32, strided<[1], offset: ?>>
  return %v : i32
}
func.func @main() {
  %sums = memref.alloc() : memref<1024xi32>
  %zero = arith.constant 0 : i32
  %last = arith.constant 1023 : index
  linalg.fill ins(%zero : i32) outs(%sums : memref<1024xi32>)
  affine.for %round = 0 to 3 {
    %twos = memref.get_global @twos : memref<1024x512xi32>
    linalg.reduce { arith.addi } ins(%twos : memref<1024x512xi32>) outs(%sums : memref<1024xi32>) dimensions = [1]
  }
  %sum = affine.load %sums[1023] : memref<1024xi32>
  %corner = call @corner(%last) : (index) -> i32
  vector.print %sum : i32
  vector.print %corner : i32
  return
}
// CHECK: 3072
// CHECK: 2
// -----
// TOSA's loop, branch and variable.
tosa.variable @total = dense<0> : tensor<i32>
func.func @main() {
  %one = "tosa.const"() {values = dense<1> : tensor<i32>} : () -> tensor<i32>
  %five = "tosa.const"() {values = dense<5> : tensor<i32>} : () -> tensor<i32>
  %end = tosa.while_loop (%i = %one) : (tensor<i32>) -> tensor<i32> {
    %more = tosa.greater %five, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>):
    %old = tosa.variable_read @total : tensor<i32>
    %new = tosa.add %old, %i : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.variable_write @total, %new : tensor<i32>
    %next = tosa.add %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %next : tensor<i32>
  }
  %total = tosa.variable_read @total : tensor<i32>
  %large = tosa.greater %total, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %r = tosa.cond_if %large : tensor<i1> -> tensor<i32> {
    %less = tosa.sub %total, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %less : tensor<i32>
  } else {
    tosa.yield %end : tensor<i32>
  }
  %v = tensor.extract %r[] : tensor<i32>
  vector.print %v : i32
  return
}
// CHECK: 9
// -----
// A function writes its result into a tensor argument.
func.func private @twice(%x: tensor<3xi32>, %out: tensor<3xi32>) -> tensor<3xi32> {
  %sum = arith.addi %x, %x : tensor<3xi32>
  %r = bufferization.materialize_in_destination %sum in %out : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  return %r : tensor<3xi32>
}
func.func @main() {
  %x = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %r = call @twice(%x, %x) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  %new = vector.transfer_read %r[%c0], %pad : tensor<3xi32>, vector<3xi32>
  %old = vector.transfer_read %x[%c0], %pad : tensor<3xi32>, vector<3xi32>
  vector.print %new : vector<3xi32>
  vector.print %old : vector<3xi32>
  return
}
// CHECK: ( 2, 4, 6 )
// CHECK: ( 1, 2, 3 )
// -----
// Both clocks run forward, and printFlops prints as MLIR's runner does.
func.func private @rtclock() -> f64
func.func private @nanoTime() -> i64 attributes {llvm.emit_c_interface}
func.func private @printFlops(f64)
func.func @main() {
  %t0 = call @rtclock() : () -> f64
  %n0 = call @nanoTime() : () -> i64
  %m = memref.alloc() : memref<4096xf64>
  linalg.fill ins(%t0 : f64) outs(%m : memref<4096xf64>)
  %n1 = call @nanoTime() : () -> i64
  %t1 = call @rtclock() : () -> f64
  %kept = affine.load %m[4095] : memref<4096xf64>
  %seconds = arith.cmpf ogt, %t1, %kept : f64
  %nanoseconds = arith.cmpi sgt, %n1, %n0 : i64
  vector.print %seconds : i1
  vector.print %nanoseconds : i1
  %flops = arith.constant 2.5e9 : f64
  call @printFlops(%flops) : (f64) -> ()
  return
}
// CHECK: 1
// CHECK: 1
// CHECK: 2.500000 GFLOPS
// -----
// TOSA's results may have no rank, and a reshape may leave a size to be worked out.
func.func @main() {
  %c1 = arith.constant 1 : index
  %a = "tosa.const"() <{values = dense<[1, 2, 3, 4, 5, 6]> : tensor<6xi32>}> : () -> tensor<6xi32>
  %sizes = tosa.const_shape {values = dense<[2, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %b = tosa.reshape %a, %sizes : (tensor<6xi32>, !tosa.shape<2>) -> tensor<2x3xi32>
  %c = tosa.add %b, %b : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<*xi32>
  %d = tosa.bitwise_not %c : (tensor<*xi32>) -> tensor<*xi32>
  %e = tensor.cast %d : tensor<*xi32> to tensor<2x3xi32>
  %x = tensor.extract %e[%c1, %c1] : tensor<2x3xi32>
  vector.print %x : i32
  return
}
// CHECK: -11
// -----
// A program that another tool has bufferized has clones and conditional frees, and no tensor.
func.func @main() {
  %yes = arith.constant true
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %m = memref.alloc() : memref<i32>
  memref.store %one, %m[] : memref<i32>
  %copy = bufferization.clone %m : memref<i32> to memref<i32>
  memref.store %two, %m[] : memref<i32>
  %kept = bufferization.dealloc (%m, %copy : memref<i32>, memref<i32>) if (%yes, %yes) retain (%copy : memref<i32>)
  %x = memref.load %copy[] : memref<i32>
  vector.print %x : i32
  vector.print %kept : i1
  return
}
// CHECK: 1
// CHECK: 1
