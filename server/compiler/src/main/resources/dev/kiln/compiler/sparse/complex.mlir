// Arithmetic on complex numbers: !value is a vector of two !parts.
func.func private @zero() -> !value {
  %zero = arith.constant dense<0.0> : !value
  return %zero : !value
}

func.func private @conjugate(%a: !value, %wanted: i1) -> !value {
  %re, %im = vector.to_elements %a : !value
  %minus_im = arith.negf %im : !part
  %new_im = arith.select %wanted, %minus_im, %im : !part
  %result = vector.from_elements %re, %new_im : !value
  return %result : !value
}

func.func private @times(%a: !value, %b: !value) -> !value {
  %a_re, %a_im = vector.to_elements %a : !value
  %b_re, %b_im = vector.to_elements %b : !value
  %re_re = arith.mulf %a_re, %b_re : !part
  %im_im = arith.mulf %a_im, %b_im : !part
  %re_im = arith.mulf %a_re, %b_im : !part
  %im_re = arith.mulf %a_im, %b_re : !part
  %re = arith.subf %re_re, %im_im : !part
  %im = arith.addf %re_im, %im_re : !part
  %product = vector.from_elements %re, %im : !value
  return %product : !value
}

func.func private @add_atomically(%to: !llvm.ptr, %a: !value) {
  %re, %im = vector.to_elements %a : !value
  %to_im = llvm.getelementptr %to[1] : (!llvm.ptr) -> !llvm.ptr, !part
  %old_re = llvm.atomicrmw fadd %to, %re syncscope("device") monotonic : !llvm.ptr, !part
  %old_im = llvm.atomicrmw fadd %to_im, %im syncscope("device") monotonic : !llvm.ptr, !part
  return
}

func.func private @exchange(%a: !value, %distance: i32) -> !value {
  %warp = arith.constant 32 : i32
  %re, %im = vector.to_elements %a : !value
  %their_re, %valid_re = gpu.shuffle xor %re, %distance, %warp : !part
  %their_im, %valid_im = gpu.shuffle xor %im, %distance, %warp : !part
  %theirs = vector.from_elements %their_re, %their_im : !value
  return %theirs : !value
}
