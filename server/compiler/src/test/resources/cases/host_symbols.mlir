// Assembly in host code.
func.func @main() {
  llvm.inline_asm has_side_effects "nop", "" : () -> () // UNSUPPORTED_PROGRAM: 'llvm.inline_asm' op is refused: host code may not hold assembly
  return
}
// -----
// Assembly on the module.
module attributes {llvm.module_asm = ["nop"]} { // UNSUPPORTED_PROGRAM: has llvm.module_asm
  func.func @main() {
    return
  }
}
// -----
// An intrinsic of the host's processor.
func.func @main() {
  llvm.call_intrinsic "llvm.x86.sse2.pause"() : () -> () // UNSUPPORTED_PROGRAM: calls llvm.x86.sse2.pause
  return
}
// -----
// A call of an llvm.func that is only declared.
llvm.func @getpid() -> i32
func.func @main() -> i32 {
  %p = llvm.call @getpid() : () -> i32 // UNSUPPORTED_PROGRAM: calls @getpid, which the program does not define
  return %p : i32
}
// -----
// Its address.
llvm.func @getpid() -> i32
func.func @main() -> i32 {
  %f = llvm.mlir.addressof @getpid : !llvm.ptr // UNSUPPORTED_PROGRAM: uses @getpid, which the program does not define
  %p = llvm.call %f() : !llvm.ptr, () -> i32
  return %p : i32
}
// -----
// Its address in a global.
llvm.func @getpid() -> i32
llvm.mlir.global internal constant @table() : !llvm.ptr {
  %f = llvm.mlir.addressof @getpid : !llvm.ptr // UNSUPPORTED_PROGRAM: uses @getpid
  llvm.return %f : !llvm.ptr
}
// -----
// A func.func that is only declared, as a value.
func.func private @getpid() -> i32
func.func @pick() -> (() -> i32) {
  %f = constant @getpid : () -> i32 // UNSUPPORTED_PROGRAM: uses @getpid
  return %f : () -> i32
}
// -----
// An LLVM global that is only declared.
llvm.mlir.global external @optind() : i32
func.func @main() -> i32 {
  %at = llvm.mlir.addressof @optind : !llvm.ptr // UNSUPPORTED_PROGRAM: uses @optind
  %v = llvm.load %at : !llvm.ptr -> i32
  return %v : i32
}
// -----
// A memref.global that is only declared.
memref.global @optind : memref<i32>
func.func @main() -> i32 {
  %at = memref.get_global @optind : memref<i32> // UNSUPPORTED_PROGRAM: uses @optind
  %v = memref.load %at[] : memref<i32>
  return %v : i32
}
// -----
// An alias.
llvm.func @own() {
  llvm.return
}
llvm.mlir.alias external @getpid : !llvm.func<void ()> { // UNSUPPORTED_PROGRAM: 'llvm.mlir.alias' op cannot stand at the top
  %f = llvm.mlir.addressof @own : !llvm.ptr
  llvm.return %f : !llvm.ptr
}
// -----
// Assembly on a gpu.module.
module attributes {gpu.container_module} {
  gpu.module @kernels attributes {llvm.module_asm = [".global .u32 mine;"]} { // ON-CPU: needs a GPU
    gpu.func @k() kernel {
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    gpu.launch_func @kernels::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }
}
