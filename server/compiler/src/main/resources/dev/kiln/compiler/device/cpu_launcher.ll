; The entry point of one kernel on the CPU device.
declare void @device.kernel.$NUMBER($TYPES)

define internal void @cpu.thread.$NUMBER(ptr %words) {
$LOADS
  call void @device.kernel.$NUMBER($ARGUMENTS)
  ret void
}

define i32 @kiln_kernel_$NUMBER(ptr %sizes, ptr %words) {
  %status = call i32 @cpu.grid(ptr %sizes, ptr @cpu.threads.$THREADS, ptr @cpu.thread.$NUMBER, ptr %words)
  ret i32 %status
}
