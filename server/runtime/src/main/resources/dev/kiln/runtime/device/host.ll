; The way into and out of a host function. A Java exception cannot cross native frames, so a runtime
; call that fails returns -1, and this jumps straight back to kiln_invoke. No Java frame lies between.

@handler = internal global ptr null
@escape = internal global [256 x i8] zeroinitializer, align 16

declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn

define void @kiln_invoke(ptr %entry, ptr %slots, ptr %java) {
  store ptr %java, ptr @handler
  %jumped = call i32 @_setjmp(ptr @escape) returns_twice
  %first = icmp eq i32 %jumped, 0
  br i1 %first, label %run, label %done
run:
  call void %entry(ptr %slots)
  br label %done
done:
  ret void
}

define i64 @kiln_runtime(i64 %call, i64 %site, ptr %words) {
  %java = load ptr, ptr @handler
  %result = call i64 %java(i64 %call, i64 %site, ptr %words)
  %failed = icmp eq i64 %result, -1
  br i1 %failed, label %leave, label %done
leave:
  call void @_longjmp(ptr @escape, i32 1)
  unreachable
done:
  ret i64 %result
}

; What MLIR lowers memref.alloc and memref.dealloc to: RUNTIME_CALL_ALLOCATE and _FREE, with no site.

define i64 @_mlir_memref_to_llvm_alloc(i64 %bytes) {
  %words = alloca i64
  store i64 %bytes, ptr %words
  %address = call i64 @kiln_runtime(i64 1, i64 -1, ptr %words)
  ret i64 %address
}

define void @_mlir_memref_to_llvm_free(i64 %address) {
  %words = alloca i64
  store i64 %address, ptr %words
  call i64 @kiln_runtime(i64 2, i64 -1, ptr %words)
  ret void
}
