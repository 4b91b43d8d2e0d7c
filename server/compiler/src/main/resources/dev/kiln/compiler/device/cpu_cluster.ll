; Where a block stands among the clusters, along one axis.

define linkonce_odr i32 @cpu.nvvm.read.ptx.sreg.clusterid.$AXIS() alwaysinline {
  %blocks = load i32, ptr @cpu.ctaid.$AXIS
  %size = load i32, ptr @cpu.cluster.$AXIS
  %r = udiv i32 %blocks, %size
  ret i32 %r
}

define linkonce_odr i32 @cpu.nvvm.read.ptx.sreg.nclusterid.$AXIS() alwaysinline {
  %blocks = load i32, ptr @cpu.nctaid.$AXIS
  %size = load i32, ptr @cpu.cluster.$AXIS
  %r = udiv i32 %blocks, %size
  ret i32 %r
}

define linkonce_odr i32 @cpu.nvvm.read.ptx.sreg.cluster.ctaid.$AXIS() alwaysinline {
  %blocks = load i32, ptr @cpu.ctaid.$AXIS
  %size = load i32, ptr @cpu.cluster.$AXIS
  %r = urem i32 %blocks, %size
  ret i32 %r
}
