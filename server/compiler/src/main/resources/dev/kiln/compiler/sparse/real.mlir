// Arithmetic on real numbers: !value is !part.
func.func private @zero() -> !value {
  %zero = arith.constant 0.0 : !value
  return %zero : !value
}

func.func private @conjugate(%a: !value, %wanted: i1) -> !value {
  return %a : !value
}

func.func private @times(%a: !value, %b: !value) -> !value {
  %product = arith.mulf %a, %b : !value
  return %product : !value
}

func.func private @add_atomically(%to: !llvm.ptr, %a: !value) {
  %old = llvm.atomicrmw fadd %to, %a syncscope("device") monotonic : !llvm.ptr, !value
  return
}

func.func private @exchange(%a: !value, %distance: i32) -> !value {
  %warp = arith.constant 32 : i32
  %theirs, %valid = gpu.shuffle xor %a, %distance, %warp : !value
  return %theirs : !value
}
