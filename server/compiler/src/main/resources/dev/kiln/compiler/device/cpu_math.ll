; The functions of libdevice that libm lacks, for one floating-point type.
define linkonce_odr $T @cpu.__nv_rsqrt$SUFFIX($T %a) {
  %root = call $T @sqrt$SUFFIX($T %a)
  %r = fdiv $T 1.0, %root
  ret $T %r
}

define linkonce_odr $T @cpu.__nv_powi$SUFFIX($T %a, i32 %n) {
  %r = call $T @llvm.powi.$KIND.i32($T %a, i32 %n)
  ret $T %r
}

define linkonce_odr void @cpu.__nv_sincos$SUFFIX($T %a, ptr %sin, ptr %cos) {
  %s = call $T @sin$SUFFIX($T %a)
  %c = call $T @cos$SUFFIX($T %a)
  store $T %s, ptr %sin
  store $T %c, ptr %cos
  ret void
}

define linkonce_odr i32 @cpu.__nv_isnan$LETTER($T %a) {
  %holds = fcmp uno $T %a, %a
  %r = zext i1 %holds to i32
  ret i32 %r
}

define linkonce_odr i32 @cpu.__nv_isinf$LETTER($T %a) {
  %size = call $T @fabs$SUFFIX($T %a)
  %holds = fcmp oeq $T %size, 0x7FF0000000000000
  %r = zext i1 %holds to i32
  ret i32 %r
}

define linkonce_odr i32 @cpu.__nv_$FINITE($T %a) {
  %size = call $T @fabs$SUFFIX($T %a)
  %holds = fcmp olt $T %size, 0x7FF0000000000000
  %r = zext i1 %holds to i32
  ret i32 %r
}
