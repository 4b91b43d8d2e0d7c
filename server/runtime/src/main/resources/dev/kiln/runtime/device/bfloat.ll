; LLVM calls these to round to bf16, and libgcc has them only from version 13.

define bfloat @__truncsfbf2(float %value) {
  %bits = bitcast float %value to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %half = add i32 %odd, 32767
  %bumped = add i32 %bits, %half
  %rounded = lshr i32 %bumped, 16
  %quiet = or i32 %high, 64
  %nan = fcmp uno float %value, %value
  %wide = select i1 %nan, i32 %quiet, i32 %rounded
  %narrow = trunc i32 %wide to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
}

; Rounds to f32 first, to the odd neighbour where that is inexact, so that rounding twice does no harm.
define bfloat @__truncdfbf2(double %value) {
  %near = fptrunc double %value to float
  %back = fpext float %near to double
  %size = call double @llvm.fabs.f64(double %value)
  %near.size = call double @llvm.fabs.f64(double %back)
  %overshot = fcmp ogt double %near.size, %size
  %inexact = fcmp one double %back, %value
  %bits = bitcast float %near to i32
  %step = zext i1 %overshot to i32
  %toward.zero = sub i32 %bits, %step
  %sticky = zext i1 %inexact to i32
  %odd = or i32 %toward.zero, %sticky
  %single = bitcast i32 %odd to float
  %result = call bfloat @__truncsfbf2(float %single)
  ret bfloat %result
}
