// An elementwise op that adds into its own destination feeds a product; fused, it must still add only once.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %x = arith.constant dense<[[1], [2]]> : tensor<2x1xi32>
  %y = arith.constant dense<[[10], [20]]> : tensor<2x1xi32>
  %w = arith.constant dense<[[1, 2, 3]]> : tensor<1x3xi32>
  %z = arith.constant dense<0> : tensor<2x3xi32>
  %s = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%x : tensor<2x1xi32>) outs(%y : tensor<2x1xi32>) {
  ^bb0(%a: i32, %b: i32):
    %t = arith.addi %a, %b : i32
    linalg.yield %t : i32
  } -> tensor<2x1xi32>
  %p = linalg.matmul ins(%s, %w : tensor<2x1xi32>, tensor<1x3xi32>) outs(%z : tensor<2x3xi32>) -> tensor<2x3xi32>
  scf.for %j = %c0 to %c3 step %c1 {
    %v = tensor.extract %p[%c1, %j] : tensor<2x3xi32>
    vector.print %v : i32
  }
  return
}
// CHECK: 22
// CHECK: 44
// CHECK: 66
// -----
// A linalg.generic on tensors reads a memref; a store to that memref lies between it and its consumer.
func.func @main() {
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %m = memref.alloc() : memref<i32>
  memref.store %one, %m[] : memref<i32>
  %s = arith.constant dense<[10, 20, 30, 40]> : tensor<4xi32>
  %e = tensor.empty() : tensor<4xi32>
  %a = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%e : tensor<4xi32>) {
  ^bb0(%o: i32):
    %v = memref.load %m[] : memref<i32>
    linalg.yield %v : i32
  } -> tensor<4xi32>
  memref.store %nine, %m[] : memref<i32>
  %b = arith.addi %a, %s : tensor<4xi32>
  %v = tensor.extract %b[%c2] : tensor<4xi32>
  vector.print %v : i32
  return
}
// CHECK: 31
// -----
// A loop yields an inner loop's tensor as both of its results. An insert into one result must leave the other alone.
memref.global "private" @n : memref<index> = dense<2>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %g = memref.get_global @n : memref<index>
  %n = memref.load %g[] : memref<index>
  %nine = arith.constant 9 : i32
  %t = arith.constant dense<[1, 2]> : tensor<2xi32>
  %one = arith.constant 1 : i32
  %e = tensor.from_elements %one, %one : tensor<2xi32>
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %t, %b = %e) -> (tensor<2xi32>, tensor<2xi32>) {
    %s = scf.for %j = %c0 to %c2 step %c1 iter_args(%c = %e) -> tensor<2xi32> {
      %u = tensor.insert %one into %b[%j] : tensor<2xi32>
      scf.yield %u : tensor<2xi32>
    }
    scf.yield %s, %s : tensor<2xi32>, tensor<2xi32>
  }
  %n0 = arith.subi %n, %c2 : index
  %w = tensor.insert %nine into %r#1[%c0] : tensor<2xi32>
  %x = tensor.extract %r#0[%c0] : tensor<2xi32>
  %y = tensor.extract %w[%n0] : tensor<2xi32>
  vector.print %x : i32
  vector.print %y : i32
  return
}
// CHECK: 1
// CHECK: 9
// -----
// A matrix of dynamic sizes is flattened, and then used by an elementwise op.
func.func @twice(%x: tensor<?x?xf32>) -> tensor<?xf32> attributes {no_inline} {
  %f = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %y = arith.addf %f, %f : tensor<?xf32>
  return %y : tensor<?xf32>
}
func.func @main() {
  %c4 = arith.constant 4 : index
  %t = arith.constant dense<[[1., 2., 3.], [4., 5., 6.]]> : tensor<2x3xf32>
  %d = tensor.cast %t : tensor<2x3xf32> to tensor<?x?xf32>
  %y = call @twice(%d) : (tensor<?x?xf32>) -> tensor<?xf32>
  %v = tensor.extract %y[%c4] : tensor<?xf32>
  vector.print %v : f32
  return
}
// CHECK: 10
// -----
// A tensor of dynamic size is combined with itself by arith.xori, which gives zeros.
func.func @f(%t: tensor<?xi32>) -> tensor<?xi32> {
  %r = arith.xori %t, %t : tensor<?xi32>
  return %r : tensor<?xi32>
}
func.func @main() {
  %c1 = arith.constant 1 : index
  %t = arith.constant dense<[4, 5]> : tensor<2xi32>
  %d = tensor.cast %t : tensor<2xi32> to tensor<?xi32>
  %r = call @f(%d) : (tensor<?xi32>) -> tensor<?xi32>
  %v = tensor.extract %r[%c1] : tensor<?xi32>
  vector.print %v : i32
  return
}
// CHECK: 0
// -----
// A scalar loop made of cf branches, in a program that also has a tensor.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = arith.constant dense<[1, 2]> : tensor<2xi32>
  cf.br ^loop(%c0 : index)
^loop(%i: index):
  %v = tensor.extract %t[%i] : tensor<2xi32>
  vector.print %v : i32
  %n = arith.addi %i, %c1 : index
  %go = arith.cmpi ult, %n, %c2 : index
  cf.cond_br %go, ^loop(%n : index), ^done
^done:
  return
}
// CHECK: 1
// CHECK: 2
// -----
// An affine.for carries a tensor.
func.func @main() {
  %c1 = arith.constant 1 : index
  %t = arith.constant dense<[1, 2]> : tensor<2xi32>
  %r = affine.for %i = 0 to 3 iter_args(%x = %t) -> tensor<2xi32> {
    %y = arith.addi %x, %x : tensor<2xi32>
    affine.yield %y : tensor<2xi32>
  }
  %v = tensor.extract %r[%c1] : tensor<2xi32>
  vector.print %v : i32
  return
}
// CHECK: 16
// -----
// Elementwise arith on tensors, read by a vector op; the program has no op of the tensor or linalg dialects.
func.func @main() {
  %c0 = arith.constant 0 : index
  %a = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %pad = arith.constant 0.0 : f32
  %s = arith.addf %a, %a : tensor<2xf32>
  %v = vector.transfer_read %s[%c0], %pad : tensor<2xf32>, vector<2xf32>
  vector.print %v : vector<2xf32>
  return
}
// CHECK: ( 2, 4 )
// -----
// A sum of 80 matrices by elementwise tensor ops; fused, they need more than 4 KiB of kernel parameters.
func.func @main() {
  %c1 = arith.constant 1 : index
  %t0 = call @make() : () -> tensor<2x2xi32>
  %t1 = call @make() : () -> tensor<2x2xi32>
  %t2 = call @make() : () -> tensor<2x2xi32>
  %t3 = call @make() : () -> tensor<2x2xi32>
  %t4 = call @make() : () -> tensor<2x2xi32>
  %t5 = call @make() : () -> tensor<2x2xi32>
  %t6 = call @make() : () -> tensor<2x2xi32>
  %t7 = call @make() : () -> tensor<2x2xi32>
  %t8 = call @make() : () -> tensor<2x2xi32>
  %t9 = call @make() : () -> tensor<2x2xi32>
  %t10 = call @make() : () -> tensor<2x2xi32>
  %t11 = call @make() : () -> tensor<2x2xi32>
  %t12 = call @make() : () -> tensor<2x2xi32>
  %t13 = call @make() : () -> tensor<2x2xi32>
  %t14 = call @make() : () -> tensor<2x2xi32>
  %t15 = call @make() : () -> tensor<2x2xi32>
  %t16 = call @make() : () -> tensor<2x2xi32>
  %t17 = call @make() : () -> tensor<2x2xi32>
  %t18 = call @make() : () -> tensor<2x2xi32>
  %t19 = call @make() : () -> tensor<2x2xi32>
  %t20 = call @make() : () -> tensor<2x2xi32>
  %t21 = call @make() : () -> tensor<2x2xi32>
  %t22 = call @make() : () -> tensor<2x2xi32>
  %t23 = call @make() : () -> tensor<2x2xi32>
  %t24 = call @make() : () -> tensor<2x2xi32>
  %t25 = call @make() : () -> tensor<2x2xi32>
  %t26 = call @make() : () -> tensor<2x2xi32>
  %t27 = call @make() : () -> tensor<2x2xi32>
  %t28 = call @make() : () -> tensor<2x2xi32>
  %t29 = call @make() : () -> tensor<2x2xi32>
  %t30 = call @make() : () -> tensor<2x2xi32>
  %t31 = call @make() : () -> tensor<2x2xi32>
  %t32 = call @make() : () -> tensor<2x2xi32>
  %t33 = call @make() : () -> tensor<2x2xi32>
  %t34 = call @make() : () -> tensor<2x2xi32>
  %t35 = call @make() : () -> tensor<2x2xi32>
  %t36 = call @make() : () -> tensor<2x2xi32>
  %t37 = call @make() : () -> tensor<2x2xi32>
  %t38 = call @make() : () -> tensor<2x2xi32>
  %t39 = call @make() : () -> tensor<2x2xi32>
  %t40 = call @make() : () -> tensor<2x2xi32>
  %t41 = call @make() : () -> tensor<2x2xi32>
  %t42 = call @make() : () -> tensor<2x2xi32>
  %t43 = call @make() : () -> tensor<2x2xi32>
  %t44 = call @make() : () -> tensor<2x2xi32>
  %t45 = call @make() : () -> tensor<2x2xi32>
  %t46 = call @make() : () -> tensor<2x2xi32>
  %t47 = call @make() : () -> tensor<2x2xi32>
  %t48 = call @make() : () -> tensor<2x2xi32>
  %t49 = call @make() : () -> tensor<2x2xi32>
  %t50 = call @make() : () -> tensor<2x2xi32>
  %t51 = call @make() : () -> tensor<2x2xi32>
  %t52 = call @make() : () -> tensor<2x2xi32>
  %t53 = call @make() : () -> tensor<2x2xi32>
  %t54 = call @make() : () -> tensor<2x2xi32>
  %t55 = call @make() : () -> tensor<2x2xi32>
  %t56 = call @make() : () -> tensor<2x2xi32>
  %t57 = call @make() : () -> tensor<2x2xi32>
  %t58 = call @make() : () -> tensor<2x2xi32>
  %t59 = call @make() : () -> tensor<2x2xi32>
  %t60 = call @make() : () -> tensor<2x2xi32>
  %t61 = call @make() : () -> tensor<2x2xi32>
  %t62 = call @make() : () -> tensor<2x2xi32>
  %t63 = call @make() : () -> tensor<2x2xi32>
  %t64 = call @make() : () -> tensor<2x2xi32>
  %t65 = call @make() : () -> tensor<2x2xi32>
  %t66 = call @make() : () -> tensor<2x2xi32>
  %t67 = call @make() : () -> tensor<2x2xi32>
  %t68 = call @make() : () -> tensor<2x2xi32>
  %t69 = call @make() : () -> tensor<2x2xi32>
  %t70 = call @make() : () -> tensor<2x2xi32>
  %t71 = call @make() : () -> tensor<2x2xi32>
  %t72 = call @make() : () -> tensor<2x2xi32>
  %t73 = call @make() : () -> tensor<2x2xi32>
  %t74 = call @make() : () -> tensor<2x2xi32>
  %t75 = call @make() : () -> tensor<2x2xi32>
  %t76 = call @make() : () -> tensor<2x2xi32>
  %t77 = call @make() : () -> tensor<2x2xi32>
  %t78 = call @make() : () -> tensor<2x2xi32>
  %t79 = call @make() : () -> tensor<2x2xi32>
  %s1 = arith.addi %t0, %t1 : tensor<2x2xi32>
  %s2 = arith.addi %s1, %t2 : tensor<2x2xi32>
  %s3 = arith.addi %s2, %t3 : tensor<2x2xi32>
  %s4 = arith.addi %s3, %t4 : tensor<2x2xi32>
  %s5 = arith.addi %s4, %t5 : tensor<2x2xi32>
  %s6 = arith.addi %s5, %t6 : tensor<2x2xi32>
  %s7 = arith.addi %s6, %t7 : tensor<2x2xi32>
  %s8 = arith.addi %s7, %t8 : tensor<2x2xi32>
  %s9 = arith.addi %s8, %t9 : tensor<2x2xi32>
  %s10 = arith.addi %s9, %t10 : tensor<2x2xi32>
  %s11 = arith.addi %s10, %t11 : tensor<2x2xi32>
  %s12 = arith.addi %s11, %t12 : tensor<2x2xi32>
  %s13 = arith.addi %s12, %t13 : tensor<2x2xi32>
  %s14 = arith.addi %s13, %t14 : tensor<2x2xi32>
  %s15 = arith.addi %s14, %t15 : tensor<2x2xi32>
  %s16 = arith.addi %s15, %t16 : tensor<2x2xi32>
  %s17 = arith.addi %s16, %t17 : tensor<2x2xi32>
  %s18 = arith.addi %s17, %t18 : tensor<2x2xi32>
  %s19 = arith.addi %s18, %t19 : tensor<2x2xi32>
  %s20 = arith.addi %s19, %t20 : tensor<2x2xi32>
  %s21 = arith.addi %s20, %t21 : tensor<2x2xi32>
  %s22 = arith.addi %s21, %t22 : tensor<2x2xi32>
  %s23 = arith.addi %s22, %t23 : tensor<2x2xi32>
  %s24 = arith.addi %s23, %t24 : tensor<2x2xi32>
  %s25 = arith.addi %s24, %t25 : tensor<2x2xi32>
  %s26 = arith.addi %s25, %t26 : tensor<2x2xi32>
  %s27 = arith.addi %s26, %t27 : tensor<2x2xi32>
  %s28 = arith.addi %s27, %t28 : tensor<2x2xi32>
  %s29 = arith.addi %s28, %t29 : tensor<2x2xi32>
  %s30 = arith.addi %s29, %t30 : tensor<2x2xi32>
  %s31 = arith.addi %s30, %t31 : tensor<2x2xi32>
  %s32 = arith.addi %s31, %t32 : tensor<2x2xi32>
  %s33 = arith.addi %s32, %t33 : tensor<2x2xi32>
  %s34 = arith.addi %s33, %t34 : tensor<2x2xi32>
  %s35 = arith.addi %s34, %t35 : tensor<2x2xi32>
  %s36 = arith.addi %s35, %t36 : tensor<2x2xi32>
  %s37 = arith.addi %s36, %t37 : tensor<2x2xi32>
  %s38 = arith.addi %s37, %t38 : tensor<2x2xi32>
  %s39 = arith.addi %s38, %t39 : tensor<2x2xi32>
  %s40 = arith.addi %s39, %t40 : tensor<2x2xi32>
  %s41 = arith.addi %s40, %t41 : tensor<2x2xi32>
  %s42 = arith.addi %s41, %t42 : tensor<2x2xi32>
  %s43 = arith.addi %s42, %t43 : tensor<2x2xi32>
  %s44 = arith.addi %s43, %t44 : tensor<2x2xi32>
  %s45 = arith.addi %s44, %t45 : tensor<2x2xi32>
  %s46 = arith.addi %s45, %t46 : tensor<2x2xi32>
  %s47 = arith.addi %s46, %t47 : tensor<2x2xi32>
  %s48 = arith.addi %s47, %t48 : tensor<2x2xi32>
  %s49 = arith.addi %s48, %t49 : tensor<2x2xi32>
  %s50 = arith.addi %s49, %t50 : tensor<2x2xi32>
  %s51 = arith.addi %s50, %t51 : tensor<2x2xi32>
  %s52 = arith.addi %s51, %t52 : tensor<2x2xi32>
  %s53 = arith.addi %s52, %t53 : tensor<2x2xi32>
  %s54 = arith.addi %s53, %t54 : tensor<2x2xi32>
  %s55 = arith.addi %s54, %t55 : tensor<2x2xi32>
  %s56 = arith.addi %s55, %t56 : tensor<2x2xi32>
  %s57 = arith.addi %s56, %t57 : tensor<2x2xi32>
  %s58 = arith.addi %s57, %t58 : tensor<2x2xi32>
  %s59 = arith.addi %s58, %t59 : tensor<2x2xi32>
  %s60 = arith.addi %s59, %t60 : tensor<2x2xi32>
  %s61 = arith.addi %s60, %t61 : tensor<2x2xi32>
  %s62 = arith.addi %s61, %t62 : tensor<2x2xi32>
  %s63 = arith.addi %s62, %t63 : tensor<2x2xi32>
  %s64 = arith.addi %s63, %t64 : tensor<2x2xi32>
  %s65 = arith.addi %s64, %t65 : tensor<2x2xi32>
  %s66 = arith.addi %s65, %t66 : tensor<2x2xi32>
  %s67 = arith.addi %s66, %t67 : tensor<2x2xi32>
  %s68 = arith.addi %s67, %t68 : tensor<2x2xi32>
  %s69 = arith.addi %s68, %t69 : tensor<2x2xi32>
  %s70 = arith.addi %s69, %t70 : tensor<2x2xi32>
  %s71 = arith.addi %s70, %t71 : tensor<2x2xi32>
  %s72 = arith.addi %s71, %t72 : tensor<2x2xi32>
  %s73 = arith.addi %s72, %t73 : tensor<2x2xi32>
  %s74 = arith.addi %s73, %t74 : tensor<2x2xi32>
  %s75 = arith.addi %s74, %t75 : tensor<2x2xi32>
  %s76 = arith.addi %s75, %t76 : tensor<2x2xi32>
  %s77 = arith.addi %s76, %t77 : tensor<2x2xi32>
  %s78 = arith.addi %s77, %t78 : tensor<2x2xi32>
  %s79 = arith.addi %s78, %t79 : tensor<2x2xi32>
  %v = tensor.extract %s79[%c1, %c1] : tensor<2x2xi32>
  vector.print %v : i32
  return
}
func.func @make() -> tensor<2x2xi32> {
  %t = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  return %t : tensor<2x2xi32>
}
// CHECK: 320
// -----
// A linalg op that writes only some of its output leaves the rest as it was, though its body reads none of it.
#diagonal = affine_map<(i) -> (i, i)>
#all = affine_map<(i) -> (i)>
func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %nine = arith.constant 9 : i32
  %a = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %b = arith.constant dense<[[5, 6], [7, 8]]> : tensor<2x2xi32>
  %d = linalg.generic {indexing_maps = [#diagonal, #diagonal], iterator_types = ["parallel"]}
      ins(%a : tensor<2x2xi32>) outs(%b : tensor<2x2xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<2x2xi32>
  %v = vector.transfer_read %d[%c0, %c0], %zero : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %v : vector<2x2xi32>

  %few = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %empty = tensor.empty() : tensor<5xi32>
  %nines = linalg.fill ins(%nine : i32) outs(%empty : tensor<5xi32>) -> tensor<5xi32>
  %spread = linalg.generic {indexing_maps = [#all, affine_map<(i) -> (i * 2)>], iterator_types = ["parallel"]}
      ins(%few : tensor<3xi32>) outs(%nines : tensor<5xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<5xi32>
  %sum = arith.addi %spread, %nines : tensor<5xi32>
  %w = vector.transfer_read %sum[%c0], %zero : tensor<5xi32>, vector<5xi32>
  vector.print %w : vector<5xi32>
  return
}
// CHECK: ( ( 1, 6 ), ( 7, 4 ) )
// CHECK: ( 10, 18, 11, 18, 12 )
// -----
// A vector that is masked, or is one row, leaves the rest of its tensor as it was.
func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %t = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %row = arith.constant dense<[8, 9]> : vector<2xi32>
  %all = arith.constant dense<7> : vector<2x2xi32>
  %mask = arith.constant dense<[[true, false], [false, true]]> : vector<2x2xi1>
  %a = vector.transfer_write %row, %t[%c0, %c0] : vector<2xi32>, tensor<2x2xi32>
  %b = vector.transfer_write %all, %t[%c0, %c0], %mask : vector<2x2xi32>, tensor<2x2xi32>
  %c = vector.mask %mask {
    vector.transfer_write %all, %t[%c0, %c0] : vector<2x2xi32>, tensor<2x2xi32>
  } : vector<2x2xi1> -> tensor<2x2xi32>
  %x = vector.transfer_read %a[%c0, %c0], %zero : tensor<2x2xi32>, vector<2x2xi32>
  %y = vector.transfer_read %b[%c0, %c0], %zero : tensor<2x2xi32>, vector<2x2xi32>
  %z = vector.transfer_read %c[%c0, %c0], %zero : tensor<2x2xi32>, vector<2x2xi32>
  vector.print %x : vector<2x2xi32>
  vector.print %y : vector<2x2xi32>
  vector.print %z : vector<2x2xi32>
  return
}
// CHECK: ( ( 8, 9 ), ( 3, 4 ) )
// CHECK: ( ( 7, 2 ), ( 3, 7 ) )
// CHECK: ( ( 7, 2 ), ( 3, 7 ) )
// -----
// A generated tensor has what memory held when it was made, and a slice that repeats an element has elements of its own.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %five = arith.constant 5 : i32
  %six = arith.constant 6 : i32
  %m = memref.alloc() : memref<i32>
  memref.store %five, %m[] : memref<i32>
  %t = tensor.generate {
  ^bb0(%i: index):
    %v = memref.load %m[] : memref<i32>
    tensor.yield %v : i32
  } : tensor<3xi32>
  memref.store %six, %m[] : memref<i32>
  %x = tensor.extract %t[%c1] : tensor<3xi32>
  vector.print %x : i32
  %same = tensor.extract_slice %t[1] [2] [0] : tensor<3xi32> to tensor<2xi32>
  %changed = tensor.insert %six into %same[%c1] : tensor<2xi32>
  %y = vector.transfer_read %changed[%c0], %five : tensor<2xi32>, vector<2xi32>
  vector.print %y : vector<2xi32>
  return
}
// CHECK: 5
// CHECK: ( 5, 6 )
// -----
// A copy that converts a filled tensor still converts it, beside TOSA.
func.func @main() {
  %byte = arith.constant -3 : i8
  %bytes = tensor.empty() : tensor<i8>
  %words = tensor.empty() : tensor<i32>
  %filled = linalg.fill ins(%byte : i8) outs(%bytes : tensor<i8>) -> tensor<i8>
  %wide = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%filled : tensor<i8>) outs(%words : tensor<i32>) -> tensor<i32>
  %size = tosa.abs %wide : (tensor<i32>) -> tensor<i32>
  %x = tensor.extract %size[] : tensor<i32>
  vector.print %x : i32
  return
}
// CHECK: 253
// -----
// A result of dynamic size is as long as its output, however little of it is written.
memref.global @length : memref<index> = dense<3>
func.func @main() {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %cell = memref.get_global @length : memref<index>
  %length = memref.load %cell[] : memref<index>
  %one = arith.constant dense<1> : tensor<1xi32>
  %nines = tensor.splat %nine[%length] : tensor<?xi32>
  %first = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i * 2)>], iterator_types = ["parallel"]}
      ins(%one : tensor<1xi32>) outs(%nines : tensor<?xi32>) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> tensor<?xi32>
  %twice = arith.addi %first, %first : tensor<?xi32>
  %v = vector.transfer_read %twice[%c0], %nine : tensor<?xi32>, vector<3xi32>
  vector.print %v : vector<3xi32>
  return
}
// CHECK: ( 2, 18, 18 )
// -----
// An index that is cast to fewer bits and back has lost the others, though the two casts are fused.
func.func @main() {
  %c0 = arith.constant 0 : index
  %t = tensor.generate {
  ^bb0(%i: index):
    %step = arith.constant 200 : index
    %v = arith.muli %i, %step : index
    tensor.yield %v : index
  } : tensor<3xindex>
  %bytes = arith.index_cast %t : tensor<3xindex> to tensor<3xi8>
  %back = arith.index_cast %bytes : tensor<3xi8> to tensor<3xindex>
  %v = vector.transfer_read %back[%c0], %c0 : tensor<3xindex>, vector<3xindex>
  %signed = arith.index_cast %v : vector<3xindex> to vector<3xi64>
  vector.print %signed : vector<3xi64>
  return
}
// CHECK: ( 0, -56, -112 )
