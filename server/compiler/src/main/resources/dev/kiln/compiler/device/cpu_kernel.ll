; What a kernel expects of a GPU, for the CPU device. Each host thread links a copy of its own, and runs
; its blocks one after another, so the special registers and shared memory can be plain globals.

@cpu.nctaid.x = internal global i32 0
@cpu.nctaid.y = internal global i32 0
@cpu.nctaid.z = internal global i32 0
@cpu.ntid.x = internal global i32 0
@cpu.ntid.y = internal global i32 0
@cpu.ntid.z = internal global i32 0
@cpu.cluster.x = internal global i32 0
@cpu.cluster.y = internal global i32 0
@cpu.cluster.z = internal global i32 0
@cpu.ctaid.x = internal global i32 0
@cpu.ctaid.y = internal global i32 0
@cpu.ctaid.z = internal global i32 0
@cpu.tid.x = internal global i32 0
@cpu.tid.y = internal global i32 0
@cpu.tid.z = internal global i32 0
@cpu.thread = internal global ptr null

; As much as the CPU device lets a launch ask for.
@kiln_dynamic_shared = linkonce_odr addrspace(3) global [232448 x i8] zeroinitializer, align 1024

; The runtime's fibers. A meeting gives the source lane's value in its low half, and in its high half
; the lanes whose value was not zero.
declare i32 @kiln_run_fibers(ptr, ptr, i32)
declare void @kiln_end_fiber() noreturn
declare void @kiln_block_barrier()
declare i64 @kiln_warp_meet(i32, i32, i32)

; The KernelStatus of an op that has failed in this block. The block still runs to its end.
@cpu.failure = internal global i32 0

define linkonce_odr void @cpu.fail.unless.zero(i64 %bits, i32 %status) alwaysinline {
  %wrong = icmp ne i64 %bits, 0
  %earlier = load i32, ptr @cpu.failure
  %none = icmp eq i32 %earlier, 0
  %first = and i1 %wrong, %none
  %kept = select i1 %first, i32 %status, i32 %earlier
  store i32 %kept, ptr @cpu.failure
  ret void
}

; Runs one block or more, numbered with x counting fastest. A status that is not 0 ends the launch.
define linkonce_odr i32 @cpu.blocks(ptr %sizes, i64 %first, i64 %count, ptr %threads, ptr %thread, ptr %words) alwaysinline {
entry:
  %all = load <9 x i32>, ptr %sizes, align 4
  %nx = extractelement <9 x i32> %all, i32 0
  %ny = extractelement <9 x i32> %all, i32 1
  %nz = extractelement <9 x i32> %all, i32 2
  %bx = extractelement <9 x i32> %all, i32 3
  %by = extractelement <9 x i32> %all, i32 4
  %bz = extractelement <9 x i32> %all, i32 5
  %cx = extractelement <9 x i32> %all, i32 6
  %cy = extractelement <9 x i32> %all, i32 7
  %cz = extractelement <9 x i32> %all, i32 8
  store i32 %cx, ptr @cpu.cluster.x
  store i32 %cy, ptr @cpu.cluster.y
  store i32 %cz, ptr @cpu.cluster.z
  store i32 %nx, ptr @cpu.nctaid.x
  store i32 %ny, ptr @cpu.nctaid.y
  store i32 %nz, ptr @cpu.nctaid.z
  store i32 %bx, ptr @cpu.ntid.x
  store i32 %by, ptr @cpu.ntid.y
  store i32 %bz, ptr @cpu.ntid.z
  %start = call [3 x i32] @cpu.position(i64 %first, i32 %nx, i32 %ny)
  br label %block
block:
  %at = phi [3 x i32] [ %start, %entry ], [ %next, %advance ]
  %left = phi i64 [ %count, %entry ], [ %fewer, %advance ]
  %x = extractvalue [3 x i32] %at, 0
  %y = extractvalue [3 x i32] %at, 1
  %z = extractvalue [3 x i32] %at, 2
  store i32 %x, ptr @cpu.ctaid.x
  store i32 %y, ptr @cpu.ctaid.y
  store i32 %z, ptr @cpu.ctaid.z
  store i32 0, ptr @cpu.failure
  %ending = call i32 %threads(ptr %thread, ptr %words, i32 %bx, i32 %by, i32 %bz)
  %failure = load i32, ptr @cpu.failure
  %status = call i32 @llvm.umax.i32(i32 %ending, i32 %failure)
  %failed = icmp ne i32 %status, 0
  br i1 %failed, label %done, label %advance
advance:
  %next = call [3 x i32] @cpu.next(i32 %x, i32 %y, i32 %z, i32 %nx, i32 %ny)
  %fewer = sub i64 %left, 1
  %finished = icmp eq i64 %fewer, 0
  br i1 %finished, label %done, label %block
done:
  ret i32 %status
}

define linkonce_odr [3 x i32] @cpu.position(i64 %number, i32 %nx, i32 %ny) alwaysinline {
  %nx.wide = zext i32 %nx to i64
  %x.wide = urem i64 %number, %nx.wide
  %x = trunc i64 %x.wide to i32
  %row.wide = udiv i64 %number, %nx.wide
  %row = trunc i64 %row.wide to i32
  %y = urem i32 %row, %ny
  %z = udiv i32 %row, %ny
  %a = insertvalue [3 x i32] poison, i32 %x, 0
  %b = insertvalue [3 x i32] %a, i32 %y, 1
  %c = insertvalue [3 x i32] %b, i32 %z, 2
  ret [3 x i32] %c
}

; The position after (x, y, z), where x counts fastest.
define linkonce_odr [3 x i32] @cpu.next(i32 %x, i32 %y, i32 %z, i32 %nx, i32 %ny) alwaysinline {
  %x1 = add i32 %x, 1
  %x.wraps = icmp eq i32 %x1, %nx
  %x.carry = zext i1 %x.wraps to i32
  %y1 = add i32 %y, %x.carry
  %y.wraps = icmp eq i32 %y1, %ny
  %y.carry = zext i1 %y.wraps to i32
  %next.x = select i1 %x.wraps, i32 0, i32 %x1
  %next.y = select i1 %y.wraps, i32 0, i32 %y1
  %next.z = add i32 %z, %y.carry
  %a = insertvalue [3 x i32] poison, i32 %next.x, 0
  %b = insertvalue [3 x i32] %a, i32 %next.y, 1
  %c = insertvalue [3 x i32] %b, i32 %next.z, 2
  ret [3 x i32] %c
}

; Runs each thread of a block to its end before the next starts.
define linkonce_odr i32 @cpu.threads.in_turn(ptr %thread, ptr %words, i32 %nx, i32 %ny, i32 %nz) alwaysinline {
entry:
  br label %row
row:
  %y = phi i32 [ 0, %entry ], [ %next.y, %advance ]
  %z = phi i32 [ 0, %entry ], [ %next.z, %advance ]
  store i32 %y, ptr @cpu.tid.y
  store i32 %z, ptr @cpu.tid.z
  br label %one
one:
  %x = phi i32 [ 0, %row ], [ %x1, %one ]
  store i32 %x, ptr @cpu.tid.x
  call void %thread(ptr %words)
  %x1 = add nuw nsw i32 %x, 1
  %row.ends = icmp eq i32 %x1, %nx
  br i1 %row.ends, label %advance, label %one
advance:
  %next = call [3 x i32] @cpu.next(i32 0, i32 %y, i32 %z, i32 1, i32 %ny)
  %next.y = extractvalue [3 x i32] %next, 1
  %next.z = extractvalue [3 x i32] %next, 2
  %finished = icmp eq i32 %next.z, %nz
  br i1 %finished, label %done, label %row
done:
  ret i32 0
}

define linkonce_odr i32 @cpu.threads.in_fibers(ptr %thread, ptr %words, i32 %nx, i32 %ny, i32 %nz) alwaysinline {
  store ptr %thread, ptr @cpu.thread
  %plane = mul i32 %nx, %ny
  %count = mul i32 %plane, %nz
  %status = call i32 @kiln_run_fibers(ptr @cpu.fiber, ptr %words, i32 %count)
  ret i32 %status
}

define linkonce_odr void @cpu.fiber(ptr %words, i32 %number) {
  %nx = load i32, ptr @cpu.ntid.x
  %ny = load i32, ptr @cpu.ntid.y
  %x = urem i32 %number, %nx
  %row = udiv i32 %number, %nx
  %y = urem i32 %row, %ny
  %z = udiv i32 %row, %ny
  call void @cpu.become(i32 %x, i32 %y, i32 %z)
  %thread = load ptr, ptr @cpu.thread
  call void %thread(ptr %words)
  ret void
}

; Other fibers run while one waits, so it sets its ids again afterwards.
define linkonce_odr void @cpu.become(i32 %x, i32 %y, i32 %z) alwaysinline {
  store i32 %x, ptr @cpu.tid.x
  store i32 %y, ptr @cpu.tid.y
  store i32 %z, ptr @cpu.tid.z
  ret void
}

define linkonce_odr void @cpu.nvvm.barrier.cta.sync.aligned.all(i32 %barrier) {
  %x = load i32, ptr @cpu.tid.x
  %y = load i32, ptr @cpu.tid.y
  %z = load i32, ptr @cpu.tid.z
  call void @kiln_block_barrier()
  call void @cpu.become(i32 %x, i32 %y, i32 %z)
  ret void
}

define linkonce_odr void @cpu.nvvm.exit() {
  call void @kiln_end_fiber()
  unreachable
}

define linkonce_odr i64 @cpu.meet(i32 %mask, i32 %value, i32 %source) noinline {
  %x = load i32, ptr @cpu.tid.x
  %y = load i32, ptr @cpu.tid.y
  %z = load i32, ptr @cpu.tid.z
  %both = call i64 @kiln_warp_meet(i32 %mask, i32 %value, i32 %source)
  call void @cpu.become(i32 %x, i32 %y, i32 %z)
  ret i64 %both
}

define linkonce_odr void @cpu.nvvm.bar.warp.sync(i32 %mask) {
  call i64 @cpu.meet(i32 %mask, i32 0, i32 0)
  ret void
}

define linkonce_odr i32 @cpu.nvvm.vote.ballot.sync(i32 %mask, i1 %vote) {
  %value = zext i1 %vote to i32
  %both = call i64 @cpu.meet(i32 %mask, i32 %value, i32 0)
  %high = lshr i64 %both, 32
  %ballot = trunc i64 %high to i32
  ret i32 %ballot
}

define linkonce_odr i1 @cpu.nvvm.vote.any.sync(i32 %mask, i1 %vote) {
  %ballot = call i32 @cpu.nvvm.vote.ballot.sync(i32 %mask, i1 %vote)
  %any = icmp ne i32 %ballot, 0
  ret i1 %any
}

define linkonce_odr i1 @cpu.nvvm.vote.all.sync(i32 %mask, i1 %vote) {
  %against = xor i1 %vote, true
  %ballot = call i32 @cpu.nvvm.vote.ballot.sync(i32 %mask, i1 %against)
  %all = icmp eq i32 %ballot, 0
  ret i1 %all
}

; This thread's number in its block.
define linkonce_odr i32 @cpu.number() alwaysinline {
  %x = load i32, ptr @cpu.tid.x
  %y = load i32, ptr @cpu.tid.y
  %z = load i32, ptr @cpu.tid.z
  %nx = load i32, ptr @cpu.ntid.x
  %ny = load i32, ptr @cpu.ntid.y
  %planes = mul i32 %z, %ny
  %row = add i32 %planes, %y
  %rows = mul i32 %row, %nx
  %number = add i32 %rows, %x
  ret i32 %number
}

define linkonce_odr i32 @cpu.nvvm.read.ptx.sreg.laneid() alwaysinline {
  %number = call i32 @cpu.number()
  %lane = and i32 %number, 31
  ret i32 %lane
}

define linkonce_odr i32 @cpu.nvvm.read.ptx.sreg.cluster.ctarank() alwaysinline {
  %x = call i32 @cpu.nvvm.read.ptx.sreg.cluster.ctaid.x()
  %y = call i32 @cpu.nvvm.read.ptx.sreg.cluster.ctaid.y()
  %z = call i32 @cpu.nvvm.read.ptx.sreg.cluster.ctaid.z()
  %nx = load i32, ptr @cpu.cluster.x
  %ny = load i32, ptr @cpu.cluster.y
  %planes = mul i32 %z, %ny
  %row = add i32 %planes, %y
  %rows = mul i32 %row, %nx
  %rank = add i32 %rows, %x
  ret i32 %rank
}

define linkonce_odr i32 @cpu.nvvm.read.ptx.sreg.cluster.nctarank() alwaysinline {
  %nx = load i32, ptr @cpu.cluster.x
  %ny = load i32, ptr @cpu.cluster.y
  %nz = load i32, ptr @cpu.cluster.z
  %plane = mul i32 %nx, %ny
  %count = mul i32 %plane, %nz
  ret i32 %count
}

define linkonce_odr i32 @cpu.nvvm.read.ptx.sreg.warpsize() alwaysinline {
  ret i32 32
}

; Two functions of libdevice that have just one type; cpu_math.ll has the others that libm lacks.

define linkonce_odr i32 @cpu.__nv_abs(i32 %a) {
  %r = call i32 @llvm.abs.i32(i32 %a, i1 false)
  ret i32 %r
}

define linkonce_odr void @cpu.__nv_fast_sincosf(float %a, ptr %sin, ptr %cos) {
  call void @cpu.__nv_sincosf(float %a, ptr %sin, ptr %cos)
  ret void
}
