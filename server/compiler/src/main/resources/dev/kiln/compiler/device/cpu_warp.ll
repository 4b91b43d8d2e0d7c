; What the stand-ins for the tensor cores and for cp.async call.

; A table for each warp, on which its lanes lay out the operands of one instruction.
@cpu.tables = internal global [32 x [2048 x double]] zeroinitializer

define linkonce_odr ptr @cpu.table() noinline {
  %number = call i32 @cpu.number()
  %warp = lshr i32 %number, 5
  %table = getelementptr [2048 x double], ptr @cpu.tables, i32 %warp
  ret ptr %table
}

define linkonce_odr double @cpu.dot(ptr %a, ptr %b, i64 %length) noinline {
entry:
  br label %term
term:
  %k = phi i64 [ 0, %entry ], [ %next, %term ]
  %before = phi double [ 0.0, %entry ], [ %sum, %term ]
  %a.k = getelementptr double, ptr %a, i64 %k
  %b.k = getelementptr double, ptr %b, i64 %k
  %x = load double, ptr %a.k
  %y = load double, ptr %b.k
  %product = fmul double %x, %y
  %sum = fadd double %before, %product
  %next = add i64 %k, 1
  %more = icmp ult i64 %next, %length
  br i1 %more, label %term, label %done
done:
  ret double %sum
}

; A copy spoils its target when it starts, and lands only when its thread waits for it. So a kernel
; that lacks a wait or a barrier goes wrong here every time, as it might on a GPU.

; To, from, bytes, bytes that are read, group.
%copy = type { ptr addrspace(3), ptr addrspace(1), i32, i32, i32 }
; Copies started, copies landed, groups committed, and a ring of those under way.
%copies = type { i32, i32, i32, [128 x %copy] }
@cpu.copies = internal global [1024 x %copies] zeroinitializer

define linkonce_odr ptr @cpu.copy.mine() alwaysinline {
  %number = call i32 @cpu.number()
  %mine = getelementptr %copies, ptr @cpu.copies, i32 %number
  ret ptr %mine
}

define linkonce_odr void @cpu.copy.reset() {
  %mine = call ptr @cpu.copy.mine()
  store [3 x i32] zeroinitializer, ptr %mine
  ret void
}

define linkonce_odr void @cpu.copy.start(ptr addrspace(3) %to, ptr addrspace(1) %from, i32 %bytes, i32 %read) noinline {
entry:
  %mine = call ptr @cpu.copy.mine()
  %counts = load [3 x i32], ptr %mine
  %started = extractvalue [3 x i32] %counts, 0
  %landed = extractvalue [3 x i32] %counts, 1
  %group = extractvalue [3 x i32] %counts, 2
  %pending = sub i32 %started, %landed
  %full = icmp eq i32 %pending, 128
  br i1 %full, label %make.room, label %note
make.room:
  call void @cpu.copy.land(ptr %mine)
  br label %note
note:
  %a = insertvalue %copy poison, ptr addrspace(3) %to, 0
  %b = insertvalue %copy %a, ptr addrspace(1) %from, 1
  %c = insertvalue %copy %b, i32 %bytes, 2
  %d = insertvalue %copy %c, i32 %read, 3
  %e = insertvalue %copy %d, i32 %group, 4
  %slot = call ptr @cpu.copy.slot(ptr %mine, i32 %started)
  store %copy %e, ptr %slot
  %next = add i32 %started, 1
  store i32 %next, ptr %mine
  call void @llvm.memset.p3.i32(ptr addrspace(3) %to, i8 -1, i32 %bytes, i1 false)
  ret void
}

define linkonce_odr ptr @cpu.copy.slot(ptr %mine, i32 %number) alwaysinline {
  %position = and i32 %number, 127
  %slot = getelementptr %copies, ptr %mine, i32 0, i32 3, i32 %position
  ret ptr %slot
}

; Lands the oldest copy, with zeros for the bytes that it does not read.
define linkonce_odr void @cpu.copy.land(ptr %mine) noinline {
  %counter = getelementptr %copies, ptr %mine, i32 0, i32 1
  %landed = load i32, ptr %counter
  %slot = call ptr @cpu.copy.slot(ptr %mine, i32 %landed)
  %oldest = load %copy, ptr %slot
  %to = extractvalue %copy %oldest, 0
  %from = extractvalue %copy %oldest, 1
  %bytes = extractvalue %copy %oldest, 2
  %read = extractvalue %copy %oldest, 3
  call void @llvm.memset.p3.i32(ptr addrspace(3) %to, i8 0, i32 %bytes, i1 false)
  call void @llvm.memcpy.p3.p1.i32(ptr addrspace(3) %to, ptr addrspace(1) %from, i32 %read, i1 false)
  %next = add i32 %landed, 1
  store i32 %next, ptr %counter
  ret void
}

define linkonce_odr void @cpu.copy.commit() noinline {
  %mine = call ptr @cpu.copy.mine()
  %counter = getelementptr %copies, ptr %mine, i32 0, i32 2
  %groups = load i32, ptr %counter
  %next = add i32 %groups, 1
  store i32 %next, ptr %counter
  ret void
}

; Lands all committed groups but the newest %spared.
define linkonce_odr void @cpu.copy.wait(i32 %spared) noinline {
entry:
  %mine = call ptr @cpu.copy.mine()
  br label %look
look:
  %counts = load [3 x i32], ptr %mine
  %started = extractvalue [3 x i32] %counts, 0
  %landed = extractvalue [3 x i32] %counts, 1
  %groups = extractvalue [3 x i32] %counts, 2
  %slot = call ptr @cpu.copy.slot(ptr %mine, i32 %landed)
  %oldest = load %copy, ptr %slot
  %group = extractvalue %copy %oldest, 4
  %age = sub i32 %groups, %group
  %old = icmp sgt i32 %age, %spared
  %any = icmp ne i32 %started, %landed
  %due = and i1 %any, %old
  br i1 %due, label %land, label %done
land:
  call void @cpu.copy.land(ptr %mine)
  br label %look
done:
  ret void
}
