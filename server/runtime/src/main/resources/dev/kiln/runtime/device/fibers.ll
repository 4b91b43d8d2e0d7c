; The threads of one block as fibers, for kernels whose threads wait for each other. A fiber runs until
; it must wait, and then the next living one does. As on a GPU, a thread that has ended holds nobody up.

; Saves the callee-saved registers and the stack pointer to (rdi), and resumes the fiber saved at (rsi).
module asm ".text"
module asm "switch_stacks:"
module asm "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15"
module asm "  mov %rsp, (%rdi)"
module asm "  mov (%rsi), %rsp"
module asm "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp"
module asm "  ret"
declare hidden void @switch_stacks(ptr, ptr)

@stacks = internal global ptr null
@stack.bytes = internal global i64 0
@saved = internal global [1024 x ptr] zeroinitializer
@saved.caller = internal global ptr null
@body = internal global ptr null
@words = internal global ptr null
@count = internal global i32 0
@current = internal global i32 0
@living = internal global i32 0
; Switches since any fiber last came to a wait or ended. After a whole round of those, none ever will.
@idle = internal global i32 0

@arrived = internal global i32 0
@generation = internal global i32 0

; A bit for each lane of each warp.
@alive = internal global [32 x i32] zeroinitializer
@waiting = internal global [32 x i32] zeroinitializer
; For each fiber in a meeting: what it offers, whose offer it wants, and what it gets.
@offer = internal global [1024 x i32] zeroinitializer
@wish = internal global [1024 x i32] zeroinitializer
@answer = internal global [1024 x i64] zeroinitializer

; Takes room for 1024 stacks of this size.
define void @kiln_set_stacks(ptr %memory, i64 %bytes) {
  store ptr %memory, ptr @stacks
  store i64 %bytes, ptr @stack.bytes
  ret void
}

; Runs body(words, number) on this many fibers. Returns 1 if they wait for each other for ever, else 0.
define i32 @kiln_run_fibers(ptr %function, ptr %parameters, i32 %fibers) {
entry:
  store ptr %function, ptr @body
  store ptr %parameters, ptr @words
  store i32 %fibers, ptr @count
  store i32 %fibers, ptr @living
  store i32 0, ptr @current
  store i32 0, ptr @idle
  store i32 0, ptr @arrived
  store [32 x i32] zeroinitializer, ptr @alive
  store [32 x i32] zeroinitializer, ptr @waiting
  %memory = load ptr, ptr @stacks
  %bytes = load i64, ptr @stack.bytes
  br label %prepare
prepare:
  %fiber = phi i32 [ 0, %entry ], [ %next, %prepare ]
  %next = add i32 %fiber, 1
  %next.wide = zext i32 %next to i64
  %end = mul i64 %next.wide, %bytes
  %top = getelementptr i8, ptr %memory, i64 %end
  ; What switch_stacks pops: six registers, then where to go, below the slot of a return address.
  %target = getelementptr ptr, ptr %top, i64 -2
  store ptr @start, ptr %target
  %frame = getelementptr ptr, ptr %top, i64 -8
  %slot = getelementptr ptr, ptr @saved, i32 %fiber
  store ptr %frame, ptr %slot
  call void @flip(ptr @alive, i32 %fiber)
  %more = icmp ult i32 %next, %fibers
  br i1 %more, label %prepare, label %run
run:
  call void @switch_stacks(ptr @saved.caller, ptr @saved)
  %left = load i32, ptr @living
  %stuck = icmp ne i32 %left, 0
  %status = zext i1 %stuck to i32
  ret i32 %status
}

define internal void @start() {
  %me = load i32, ptr @current
  %function = load ptr, ptr @body
  %parameters = load ptr, ptr @words
  call void %function(ptr %parameters, i32 %me)
  call void @kiln_end_fiber()
  unreachable
}

define void @kiln_end_fiber() noreturn {
  %me = load i32, ptr @current
  call void @flip(ptr @alive, i32 %me)
  %before = load i32, ptr @living
  %after = sub i32 %before, 1
  store i32 %after, ptr @living
  store i32 0, ptr @idle
  call void @yield()
  unreachable
}

; Switches to the next living fiber, or back to kiln_run_fibers if none can go on.
define internal void @yield() {
entry:
  %me = load i32, ptr @current
  %mine = getelementptr ptr, ptr @saved, i32 %me
  %fibers = load i32, ptr @count
  %left = load i32, ptr @living
  %was.idle = load i32, ptr @idle
  %now.idle = add i32 %was.idle, 1
  store i32 %now.idle, ptr @idle
  %stuck = icmp ugt i32 %was.idle, %fibers
  %finished = icmp eq i32 %left, 0
  %over = or i1 %stuck, %finished
  br i1 %over, label %leave, label %search
search:
  %last = phi i32 [ %me, %entry ], [ %next, %search ]
  %after = add i32 %last, 1
  %wraps = icmp eq i32 %after, %fibers
  %next = select i1 %wraps, i32 0, i32 %after
  %lives = call i1 @test(ptr @alive, i32 %next)
  br i1 %lives, label %go, label %search
go:
  store i32 %next, ptr @current
  %theirs = getelementptr ptr, ptr @saved, i32 %next
  call void @switch_stacks(ptr %mine, ptr %theirs)
  ret void
leave:
  call void @switch_stacks(ptr %mine, ptr @saved.caller)
  unreachable
}

; For waits that kernels' own code makes: a fiber pauses until what it waits for has happened, and one
; that makes any such thing happen says so.

define void @kiln_pause() {
  call void @yield()
  ret void
}

define void @kiln_progress() {
  store i32 0, ptr @idle
  ret void
}

define void @kiln_block_barrier() {
entry:
  store i32 0, ptr @idle
  %mine = load i32, ptr @generation
  %before = load i32, ptr @arrived
  %after = add i32 %before, 1
  store i32 %after, ptr @arrived
  br label %look
look:
  %here = load i32, ptr @arrived
  %left = load i32, ptr @living
  %all = icmp eq i32 %here, %left
  br i1 %all, label %open, label %wait
wait:
  call void @yield()
  %now = load i32, ptr @generation
  %opened = icmp ne i32 %now, %mine
  br i1 %opened, label %done, label %look
open:
  store i32 0, ptr @arrived
  store i32 0, ptr @idle
  %following = add i32 %mine, 1
  store i32 %following, ptr @generation
  br label %done
done:
  ret void
}

; Waits for the living lanes of the mask. Returns the source lane's value in the low half, and in the
; high half the lanes whose value is not zero. A lane outside the mask gets its own value at once.
define i64 @kiln_warp_meet(i32 %mask, i32 %value, i32 %source) {
entry:
  %me = load i32, ptr @current
  %warp = lshr i32 %me, 5
  %lane = and i32 %me, 31
  %shifted = lshr i32 %mask, %lane
  %invited = trunc i32 %shifted to i1
  br i1 %invited, label %arrive, label %alone
alone:
  %own = zext i32 %value to i64
  ret i64 %own
arrive:
  store i32 0, ptr @idle
  %my.offer = getelementptr i32, ptr @offer, i32 %me
  store i32 %value, ptr %my.offer
  %my.wish = getelementptr i32, ptr @wish, i32 %me
  store i32 %source, ptr %my.wish
  call void @flip(ptr @waiting, i32 %me)
  %alive.word = getelementptr i32, ptr @alive, i32 %warp
  %waiting.word = getelementptr i32, ptr @waiting, i32 %warp
  br label %look
look:
  %lanes = load i32, ptr %alive.word
  %needed = and i32 %lanes, %mask
  %here = load i32, ptr %waiting.word
  %present = and i32 %here, %needed
  %all = icmp eq i32 %present, %needed
  br i1 %all, label %open, label %wait
wait:
  call void @yield()
  %still = call i1 @test(ptr @waiting, i32 %me)
  br i1 %still, label %look, label %done
open:
  %first = shl i32 %warp, 5
  call void @deliver(i32 %first, i32 %needed)
  %others = xor i32 %here, %needed
  store i32 %others, ptr %waiting.word
  store i32 0, ptr @idle
  br label %done
done:
  %my.answer = getelementptr i64, ptr @answer, i32 %me
  %result = load i64, ptr %my.answer
  ret i64 %result
}

; Answers all lanes of a meeting at once, so that each may offer anew as soon as it runs.
define internal void @deliver(i32 %first, i32 %lanes) {
entry:
  %offers = getelementptr i32, ptr @offer, i32 %first
  %values = load <32 x i32>, ptr %offers, align 4
  %nonzero = icmp ne <32 x i32> %values, zeroinitializer
  %bits = bitcast <32 x i1> %nonzero to i32
  %votes = and i32 %bits, %lanes
  %votes.wide = zext i32 %votes to i64
  %high = shl i64 %votes.wide, 32
  br label %each
each:
  %left = phi i32 [ %lanes, %entry ], [ %rest, %each ]
  %lane = call i32 @llvm.cttz.i32(i32 %left, i1 true)
  %fiber = add i32 %first, %lane
  %their.wish = getelementptr i32, ptr @wish, i32 %fiber
  %wanted = load i32, ptr %their.wish
  %source = and i32 %wanted, 31
  %source.offer = getelementptr i32, ptr %offers, i32 %source
  %value = load i32, ptr %source.offer
  %low = zext i32 %value to i64
  %both = or i64 %high, %low
  %their.answer = getelementptr i64, ptr @answer, i32 %fiber
  store i64 %both, ptr %their.answer
  %fewer = sub i32 %left, 1
  %rest = and i32 %left, %fewer
  %more = icmp ne i32 %rest, 0
  br i1 %more, label %each, label %done
done:
  ret void
}

define internal i1 @test(ptr %bits, i32 %fiber) alwaysinline {
  %warp = lshr i32 %fiber, 5
  %lane = and i32 %fiber, 31
  %word = getelementptr i32, ptr %bits, i32 %warp
  %all = load i32, ptr %word
  %shifted = lshr i32 %all, %lane
  %bit = trunc i32 %shifted to i1
  ret i1 %bit
}

define internal void @flip(ptr %bits, i32 %fiber) alwaysinline {
  %warp = lshr i32 %fiber, 5
  %lane = and i32 %fiber, 31
  %word = getelementptr i32, ptr %bits, i32 %warp
  %before = load i32, ptr %word
  %bit = shl i32 1, %lane
  %after = xor i32 %before, %bit
  store i32 %after, ptr %word
  ret void
}
