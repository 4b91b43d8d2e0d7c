; The CPU device's counted barriers, tensor copy engine and wgmma. Copies and products end at once.

declare void @kiln_pause()
declare void @kiln_progress()

define linkonce_odr void @cpu.pause() noinline {
  %x = load i32, ptr @cpu.tid.x
  %y = load i32, ptr @cpu.tid.y
  %z = load i32, ptr @cpu.tid.z
  call void @kiln_pause()
  call void @cpu.become(i32 %x, i32 %y, i32 %z)
  ret void
}

; For each of a block's numbered barriers: the threads that have arrived, and how often it has opened.
@cpu.barriers = internal global [16 x [2 x i32]] zeroinitializer

; A block's first thread runs first, and clears what a stuck block may have left.
define linkonce_odr void @cpu.barrier.reset() {
entry:
  %number = call i32 @cpu.number()
  %first = icmp eq i32 %number, 0
  br i1 %first, label %clear, label %done
clear:
  store [16 x [2 x i32]] zeroinitializer, ptr @cpu.barriers
  br label %done
done:
  ret void
}

define linkonce_odr void @cpu.barrier.counted(i32 %id, i32 %threads, i1 %waits) noinline {
entry:
  call void @kiln_progress()
  %which = and i32 %id, 15
  %arrivals = getelementptr [2 x i32], ptr @cpu.barriers, i32 %which
  %openings = getelementptr i32, ptr %arrivals, i32 1
  %before = load i32, ptr %arrivals
  %opened = load i32, ptr %openings
  %after = add i32 %before, 1
  store i32 %after, ptr %arrivals
  %all = icmp eq i32 %after, %threads
  br i1 %all, label %open, label %closed
open:
  %next = add i32 %opened, 1
  store i32 0, ptr %arrivals
  store i32 %next, ptr %openings
  br label %done
closed:
  br i1 %waits, label %wait, label %done
wait:
  call void @cpu.pause()
  %now = load i32, ptr %openings
  %same = icmp eq i32 %now, %opened
  br i1 %same, label %wait, label %done
done:
  ret void
}

; An mbarrier is a word of these fields, from the lowest bit: 21 bits of arrivals still to come, 21 of
; the arrivals in each phase, the phase's parity, and 21 of bytes still to come, with a sign.

define linkonce_odr void @cpu.mbarrier.init(ptr addrspace(3) %barrier, i32 %count) {
  %arrivals = zext i32 %count to i64
  %state = mul i64 %arrivals, u0x200001
  store i64 %state, ptr addrspace(3) %barrier
  ret void
}

; Returns the parity of the phase in which this happened.
define linkonce_odr i64 @cpu.mbarrier.update(ptr addrspace(3) %barrier, i32 %arrivals, i32 %bytes) noinline {
  call void @kiln_progress()
  %before = load i64, ptr addrspace(3) %barrier
  %fewer = zext i32 %arrivals to i64
  %wide = sext i32 %bytes to i64
  %more = shl i64 %wide, 43
  %arrived = sub i64 %before, %fewer
  %after = add i64 %arrived, %more
  %awaited = and i64 %after, u0xFFFFF800001FFFFF
  %complete = icmp eq i64 %awaited, 0
  %middle = lshr i64 %after, 21
  %count = and i64 %middle, u0x1FFFFF
  %flipped = xor i64 %after, u0x40000000000
  %fresh = or i64 %flipped, %count
  %state = select i1 %complete, i64 %fresh, i64 %after
  store i64 %state, ptr addrspace(3) %barrier
  %high = lshr i64 %before, 42
  %parity = and i64 %high, 1
  ret i64 %parity
}

; Whether the phase of this parity has ended. If not, the other threads get a turn.
define linkonce_odr i1 @cpu.mbarrier.test(ptr addrspace(3) %barrier, i1 %parity) noinline {
entry:
  %state = load i64, ptr addrspace(3) %barrier
  %high = lshr i64 %state, 42
  %current = trunc i64 %high to i1
  %ended = xor i1 %current, %parity
  br i1 %ended, label %done, label %wait
wait:
  call void @cpu.pause()
  br label %done
done:
  ret i1 %ended
}

define linkonce_odr void @cpu.mbarrier.wait(ptr addrspace(3) %barrier, i1 %parity) noinline {
entry:
  br label %look
look:
  %ended = call i1 @cpu.mbarrier.test(ptr addrspace(3) %barrier, i1 %parity)
  br i1 %ended, label %done, label %look
done:
  ret void
}

; Where a swizzle of this many bytes puts an address: bits 7 and up flip those that number the 16-byte pieces.
define linkonce_odr ptr addrspace(3) @cpu.swizzle(ptr addrspace(3) %start, i64 %offset, i64 %span) alwaysinline {
  %plain = getelementptr i8, ptr addrspace(3) %start, i64 %offset
  %address = ptrtoint ptr addrspace(3) %plain to i64
  %rows = lshr i64 %address, 3
  %pieces = sub i64 %span, 16
  %flip = and i64 %rows, %pieces
  %flipped = xor i64 %address, %flip
  %distance = sub i64 %flipped, %address
  %swizzled = getelementptr i8, ptr addrspace(3) %plain, i64 %distance
  ret ptr addrspace(3) %swizzled
}

; As the runtime's CpuTensorMaps writes it, innermost first: the tensor, its sizes, its strides in bytes,
; the box's sizes, bytes of an element, the swizzle's span, and the byte that fills what lies outside.
%map = type { ptr, [5 x i64], [5 x i64], [5 x i32], i32, i32, i32 }

; Moves a box into shared memory, or out of it. Returns its bytes.
define linkonce_odr i32 @cpu.tensor.copy(ptr addrspace(3) %tile, ptr %map, <5 x i32> %corner, i1 %out) noinline {
entry:
  %all = load %map, ptr %map
  %tensor = extractvalue %map %all, 0
  %sizes.at = getelementptr %map, ptr %map, i32 0, i32 1
  %sizes = load <5 x i64>, ptr %sizes.at, align 8
  %strides.at = getelementptr %map, ptr %map, i32 0, i32 2
  %strides = load <5 x i64>, ptr %strides.at, align 8
  %box.at = getelementptr %map, ptr %map, i32 0, i32 3
  %box = load <5 x i32>, ptr %box.at, align 8
  %element = extractvalue %map %all, 4
  %span.narrow = extractvalue %map %all, 5
  %span = zext i32 %span.narrow to i64
  %fill.wide = extractvalue %map %all, 6
  %fill = trunc i32 %fill.wide to i8
  %count = call i32 @llvm.vector.reduce.mul.v5i32(<5 x i32> %box)
  ; The elements between neighbours along each dimension of the box.
  %by1 = shufflevector <5 x i32> %box, <5 x i32> splat (i32 1), <5 x i32> <i32 5, i32 0, i32 1, i32 2, i32 3>
  %far1 = shufflevector <5 x i32> %by1, <5 x i32> splat (i32 1), <5 x i32> <i32 5, i32 0, i32 1, i32 2, i32 3>
  %by2 = mul <5 x i32> %by1, %far1
  %far2 = shufflevector <5 x i32> %by2, <5 x i32> splat (i32 1), <5 x i32> <i32 5, i32 5, i32 0, i32 1, i32 2>
  %steps = mul <5 x i32> %by2, %far2
  br label %each
each:
  %number = phi i32 [ 0, %entry ], [ %next, %advance ]
  %first = insertelement <5 x i32> poison, i32 %number, i32 0
  %numbers = shufflevector <5 x i32> %first, <5 x i32> poison, <5 x i32> zeroinitializer
  %passed = udiv <5 x i32> %numbers, %steps
  %within = urem <5 x i32> %passed, %box
  %narrow = add <5 x i32> %corner, %within
  %position = sext <5 x i32> %narrow to <5 x i64>
  %inside.each = icmp ult <5 x i64> %position, %sizes
  %inside = call i1 @llvm.vector.reduce.and.v5i1(<5 x i1> %inside.each)
  %terms = mul <5 x i64> %position, %strides
  %far = call i64 @llvm.vector.reduce.add.v5i64(<5 x i64> %terms)
  %global = getelementptr i8, ptr %tensor, i64 %far
  %near.narrow = mul i32 %number, %element
  %near = zext i32 %near.narrow to i64
  %shared = call ptr addrspace(3) @cpu.swizzle(ptr addrspace(3) %tile, i64 %near, i64 %span)
  br i1 %inside, label %move, label %outside
move:
  %plain = addrspacecast ptr addrspace(3) %shared to ptr
  %to = select i1 %out, ptr %global, ptr %plain
  %from = select i1 %out, ptr %plain, ptr %global
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %from, i32 %element, i1 false)
  br label %advance
outside:
  %filled = select i1 %out, i32 0, i32 %element
  call void @llvm.memset.p3.i32(ptr addrspace(3) %shared, i8 %fill, i32 %filled, i1 false)
  br label %advance
advance:
  %next = add i32 %number, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %each, label %done
done:
  %bytes = mul i32 %count, %element
  ret i32 %bytes
}

; Element (row, k) of a factor, by the canonical layouts of the PTX manual. Kind 0 is f16, 1 bf16 and 2 tf32.
define linkonce_odr float @cpu.wgmma.element(ptr addrspace(3) %start, i64 %descriptor, i1 %across, i32 %kind, i64 %row, i64 %k) alwaysinline {
entry:
  %mode = lshr i64 %descriptor, 62
  %plain = icmp eq i64 %mode, 0
  %swizzled.span = lshr i64 256, %mode
  %span = select i1 %plain, i64 16, i64 %swizzled.span
  %leading.field = lshr i64 %descriptor, 12
  %leading = and i64 %leading.field, u0x3FFF0
  %stride.field = lshr i64 %descriptor, 28
  %stride = and i64 %stride.field, u0x3FFF0
  %swapped = and i1 %plain, %across
  %between.spans = select i1 %swapped, i64 %stride, i64 %leading
  %between.eights = select i1 %swapped, i64 %leading, i64 %stride
  %line = select i1 %across, i64 %k, i64 %row
  %along = select i1 %across, i64 %row, i64 %k
  %size = call i64 @cpu.wgmma.size(i32 %kind)
  %byte = mul i64 %along, %size
  %span.bits = call i64 @llvm.cttz.i64(i64 %span, i1 true)
  %spans = lshr i64 %byte, %span.bits
  %span.mask = sub i64 %span, 1
  %in.span = and i64 %byte, %span.mask
  %eights = lshr i64 %line, 3
  %in.eight = and i64 %line, 7
  %a = mul i64 %spans, %between.spans
  %b = mul i64 %eights, %between.eights
  %c = mul i64 %in.eight, %span
  %ab = add i64 %a, %b
  %abc = add i64 %ab, %c
  %offset = add i64 %abc, %in.span
  %at = call ptr addrspace(3) @cpu.swizzle(ptr addrspace(3) %start, i64 %offset, i64 %span)
  switch i32 %kind, label %tf32 [ i32 0, label %f16  i32 1, label %bf16  i32 3, label %s8  i32 4, label %u8 ]
s8:
  %signed = load i8, ptr addrspace(3) %at
  %from.signed = sitofp i8 %signed to float
  ret float %from.signed
u8:
  %unsigned = load i8, ptr addrspace(3) %at
  %from.unsigned = uitofp i8 %unsigned to float
  ret float %from.unsigned
f16:
  %half = load half, ptr addrspace(3) %at
  %from.half = fpext half %half to float
  ret float %from.half
bf16:
  %brain = load bfloat, ptr addrspace(3) %at
  %from.brain = fpext bfloat %brain to float
  ret float %from.brain
tf32:
  %bits = load i32, ptr addrspace(3) %at
  %kept = and i32 %bits, -8192
  %from.bits = bitcast i32 %kept to float
  ret float %from.bits
}

define linkonce_odr i64 @cpu.wgmma.size(i32 %kind) alwaysinline {
  %wide = icmp eq i32 %kind, 2
  %whole = icmp ugt i32 %kind, 2
  %of.float = select i1 %wide, i64 4, i64 2
  %size = select i1 %whole, i64 1, i64 %of.float
  ret i64 %size
}

; Reads the terms of one row of a factor.
define linkonce_odr void @cpu.wgmma.row(ptr noalias %terms, i64 %depth, ptr addrspace(3) %start, i64 %descriptor, i1 %across, i32 %kind, i64 %row) noinline {
entry:
  br label %term
term:
  %k = phi i64 [ 0, %entry ], [ %next, %term ]
  %x = call float @cpu.wgmma.element(ptr addrspace(3) %start, i64 %descriptor, i1 %across, i32 %kind, i64 %row, i64 %k)
  %place = getelementptr float, ptr %terms, i64 %k
  store float %x, ptr %place
  %next = add i64 %k, 1
  %deeper = icmp ult i64 %next, %depth
  br i1 %deeper, label %term, label %done
done:
  ret void
}

; Adds sign times the products of two rows of terms to a sum. A float holds the sum of 32 products of bytes exactly.
define linkonce_odr void @cpu.wgmma.add(ptr %sum, i1 %whole, float %sign, ptr %a, ptr %b, i64 %depth) alwaysinline {
entry:
  br label %term
term:
  %k = phi i64 [ 0, %entry ], [ %next, %term ]
  %before = phi float [ 0.0, %entry ], [ %after, %term ]
  %a.k = getelementptr float, ptr %a, i64 %k
  %b.k = getelementptr float, ptr %b, i64 %k
  %x = load float, ptr %a.k
  %y = load float, ptr %b.k
  %product = fmul float %x, %y
  %after = fadd float %before, %product
  %next = add i64 %k, 1
  %deeper = icmp ult i64 %next, %depth
  br i1 %deeper, label %term, label %keep
keep:
  br i1 %whole, label %integer, label %real
integer:
  %more = fptosi float %after to i32
  %old = load i32, ptr %sum
  %new = add i32 %old, %more
  store i32 %new, ptr %sum
  ret void
real:
  %signed = fmul float %after, %sign
  %initial = load float, ptr %sum
  %total = fadd float %initial, %signed
  store float %total, ptr %sum
  ret void
}

; Adds sign x A B to this thread's share of the sums, which lies in two rows.
define linkonce_odr void @cpu.wgmma(ptr %sums, i64 %count, float %sign,
    i32 %a.kind, ptr addrspace(3) %a, i64 %a.descriptor, i1 %a.across,
    i32 %b.kind, ptr addrspace(3) %b, i64 %b.descriptor, i1 %b.across) noinline {
entry:
  %upper = alloca [32 x float]
  %lower = alloca [32 x float]
  %terms = alloca [32 x float]
  %number = call i32 @cpu.number()
  %thread = zext i32 %number to i64
  %warps = and i64 %thread, 96
  %warp.row = lshr i64 %warps, 1
  %quads = lshr i64 %thread, 2
  %quad = and i64 %quads, 7
  %top = add i64 %warp.row, %quad
  %bottom = add i64 %top, 8
  %member = and i64 %thread, 3
  %left = shl i64 %member, 1
  %size = call i64 @cpu.wgmma.size(i32 %a.kind)
  %depth = udiv i64 32, %size
  %whole = icmp eq i64 %size, 1
  %columns = lshr i64 %count, 1
  call void @cpu.wgmma.row(ptr %upper, i64 %depth, ptr addrspace(3) %a, i64 %a.descriptor, i1 %a.across, i32 %a.kind, i64 %top)
  call void @cpu.wgmma.row(ptr %lower, i64 %depth, ptr addrspace(3) %a, i64 %a.descriptor, i1 %a.across, i32 %a.kind, i64 %bottom)
  br label %each
each:
  %i = phi i64 [ 0, %entry ], [ %next, %each ]
  %odd = and i64 %i, 1
  %even = sub i64 %i, %odd
  %tile = shl i64 %even, 2
  %pair = add i64 %tile, %left
  %column = add i64 %pair, %odd
  %position = add i64 %even, %i
  %above = getelementptr float, ptr %sums, i64 %position
  %below = getelementptr float, ptr %above, i64 2
  call void @cpu.wgmma.row(ptr %terms, i64 %depth, ptr addrspace(3) %b, i64 %b.descriptor, i1 %b.across, i32 %b.kind, i64 %column)
  call void @cpu.wgmma.add(ptr %above, i1 %whole, float %sign, ptr %upper, ptr %terms, i64 %depth)
  call void @cpu.wgmma.add(ptr %below, i1 %whole, float %sign, ptr %lower, ptr %terms, i64 %depth)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %columns
  br i1 %more, label %each, label %done
done:
  ret void
}
