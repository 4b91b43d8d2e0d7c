// A matrix product on the tensor cores of sm_90a. A block takes tiles of 128 rows in turn. Warpgroup 0
// feeds a ring of stages with K tiles of 128 bytes through the tensor copy engine, which fills what lies
// past an edge with zeros; warpgroups 1 and 2 each multiply 64 rows.
//
// The barriers, descriptors and swizzles are those of the conformance suite's matmul_sm90.mlir, which
// has run on an H100. Change them only with a GPU at hand. HopperKernel gives the parameters, and
// replaces the calls of the first two functions.

!sums = !llvm.struct<(${accumulators})>

// A tile's batch, first row and first column.
func.func private @corner(i32) -> (i32, i32, i32)

// Takes a lane's sums: with the batch, first row and first column of its warp, and its number.
func.func private @finish(!sums, i32, i32, i32, i32)

// Matrix descriptors without their address: the 128-byte swizzle, and 1024 bytes between groups of
// eight lines. Where lines run across the sum, boxes of 64 lie 8192 bytes apart. A step is 32 bytes of terms.
#deep_layout = 4611686293305360384 : i64
#deep_step = 2 : i64
#across_layout = 4611686293338849280 : i64
#across_step = 128 : i64

// If LLVM peeled the first K tile, it would clear the sums after the fence, and ptxas would serialize.
#rolled = #llvm.loop_annotation<unroll = <disable = true>>

func.func private @descriptor(%address: i32, %layout: i64) -> i64 {
  %c4 = arith.constant 4 : i32
  %units = arith.shrui %address, %c4 : i32
  %wide = arith.extui %units : i32 to i64
  %descriptor = arith.ori %wide, %layout : i64
  return %descriptor : i64
}

// Where the box goes that starts %lines into a K tile.
func.func private @box(%kTile: !llvm.ptr<3>, %lines: i32) -> !llvm.ptr<7> {
  %box = llvm.getelementptr %kTile[%lines] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, !llvm.array<128 x i8>
  %in_cluster = llvm.addrspacecast %box : !llvm.ptr<3> to !llvm.ptr<7>
  return %in_cluster : !llvm.ptr<7>
}

// An iteration's stage, its barriers for "full" and "empty", and the phase of its lap.
func.func private @stage(%ring: !llvm.ptr<3>, %iteration: i32) -> (!llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr<3>, i32) {
  %c1 = arith.constant 1 : i32
  %stages = arith.constant ${stages} : i32
  %bytes = arith.constant ${stage_bytes} : i32
  %number = arith.remui %iteration, %stages : i32
  %lap = arith.divui %iteration, %stages : i32
  %phase = arith.andi %lap, %c1 : i32
  %offset = arith.muli %number, %bytes : i32
  %end = arith.muli %stages, %bytes : i32
  %stage = llvm.getelementptr %ring[%offset] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
  %barriers = llvm.getelementptr %ring[%end] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
  %full = llvm.getelementptr %barriers[%number] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
  %empty = llvm.getelementptr %full[${stages}] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i64
  return %stage, %full, %empty, %phase : !llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr<3>, i32
}

func.func private @feed(%mapA: !llvm.ptr, %mapB: !llvm.ptr, %ring: !llvm.ptr<3>, %tiles: i32, %kTiles: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %depth = arith.constant ${depth} : i32
  %height = arith.constant 128 : i32
  %width = arith.constant ${width} : i32
  %boxA = arith.constant ${a_box} : i32
  %boxB = arith.constant ${b_box} : i32
  %bytes = arith.constant ${stage_bytes} : i32
  %patience = arith.constant 10000000 : i32
  %block = nvvm.read.ptx.sreg.ctaid.x : i32
  %blocks = nvvm.read.ptx.sreg.nctaid.x : i32
  %fed = scf.for %tile = %block to %tiles step %blocks iter_args(%base = %c0) -> i32 : i32 {
    %batch, %row, %column = func.call @corner(%tile) : (i32) -> (i32, i32, i32)
    scf.for %kTile = %c0 to %kTiles step %c1 : i32 {
      %iteration = arith.addi %base, %kTile : i32
      %a, %full, %empty, %phase = func.call @stage(%ring, %iteration)
          : (!llvm.ptr<3>, i32) -> (!llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr<3>, i32)
      %last_phase = arith.xori %phase, %c1 : i32
      nvvm.mbarrier.try_wait.parity %empty, %last_phase, %patience : !llvm.ptr<3>, i32, i32
      nvvm.mbarrier.arrive.expect_tx %full, %bytes : !llvm.ptr<3>, i32
      %deep = arith.muli %kTile, %depth : i32
      scf.for %lines = %c0 to %height step %boxA : i32 {
        %across = arith.addi %row, %lines : i32
        %to = func.call @box(%a, %lines) : (!llvm.ptr<3>, i32) -> !llvm.ptr<7>
        nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %mapA, %full, box[${a_corner}] : !llvm.ptr<7>, !llvm.ptr
      }
      %b = llvm.getelementptr %a[16384] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
      scf.for %lines = %c0 to %width step %boxB : i32 {
        %across = arith.addi %column, %lines : i32
        %to = func.call @box(%b, %lines) : (!llvm.ptr<3>, i32) -> !llvm.ptr<7>
        nvvm.cp.async.bulk.tensor.shared.cluster.global %to, %mapB, %full, box[${b_corner}] : !llvm.ptr<7>, !llvm.ptr
      }
    }
    %next = arith.addi %base, %kTiles : i32
    scf.yield %next : i32
  }
  return
}

// Starts the products of one step, and gives the descriptors of the next.
func.func private @step(%a: i64, %b: i64, %sums: !sums) -> (i64, i64, !sums) {
  %stepA = arith.constant #${a_lines}_step
  %stepB = arith.constant #${b_lines}_step
  %more = nvvm.wgmma.mma_async %a, %b, %sums, #nvvm.shape<m = 64, n = ${width}, k = ${step}>, D [<${sum_type}>, <one>],
      A [<${a_type}>, #nvvm.wgmma_scale_in<one>, <${a_layout}>], B [<${b_type}>, #nvvm.wgmma_scale_in<one>, <${b_layout}>]
      : !sums -> !sums
  %nextA = arith.addi %a, %stepA : i64
  %nextB = arith.addi %b, %stepB : i64
  return %nextA, %nextB, %more : i64, i64, !sums
}

// Hands back the stage of the iteration before this one.
func.func private @release(%ring: !llvm.ptr<3>, %iteration: i32, %wanted: i1) {
  scf.if %wanted {
    %c1 = arith.constant 1 : i32
    %done = arith.subi %iteration, %c1 : i32
    %stage, %full, %empty, %phase = func.call @stage(%ring, %done)
        : (!llvm.ptr<3>, i32) -> (!llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr<3>, i32)
    nvvm.mbarrier.arrive %empty : !llvm.ptr<3>
  }
  return
}

func.func private @multiply(%ring: !llvm.ptr<3>, %tiles: i32, %kTiles: i32, %half: i32, %member: i32, %leader: i1) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c16 = arith.constant 16 : i32
  %c32 = arith.constant 32 : i32
  %c64 = arith.constant 64 : i32
  %c8192 = arith.constant 8192 : i32
  %c16384 = arith.constant 16384 : i32
  %patience = arith.constant 10000000 : i32
  %layoutA = arith.constant #${a_lines}_layout
  %layoutB = arith.constant #${b_lines}_layout
  %zeros = llvm.mlir.zero : !sums
  %block = nvvm.read.ptx.sreg.ctaid.x : i32
  %blocks = nvvm.read.ptx.sreg.nctaid.x : i32
  %half_offset = arith.muli %half, %c8192 : i32
  %used = scf.for %tile = %block to %tiles step %blocks iter_args(%base = %c0) -> i32 : i32 {
    %totals = scf.for %kTile = %c0 to %kTiles step %c1 iter_args(%sums0 = %zeros) -> !sums : i32 {
      %iteration = arith.addi %base, %kTile : i32
      %stage, %full, %empty, %phase = func.call @stage(%ring, %iteration)
          : (!llvm.ptr<3>, i32) -> (!llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr<3>, i32)
      nvvm.mbarrier.try_wait.parity %full, %phase, %patience : !llvm.ptr<3>, i32, i32
      %address = llvm.ptrtoint %stage : !llvm.ptr<3> to i32
      %addressA = arith.addi %address, %half_offset : i32
      %addressB = arith.addi %address, %c16384 : i32
      %a0 = func.call @descriptor(%addressA, %layoutA) : (i32, i64) -> i64
      %b0 = func.call @descriptor(%addressB, %layoutB) : (i32, i64) -> i64
      nvvm.wgmma.fence.aligned
      %a1, %b1, %sums1 = func.call @step(%a0, %b0, %sums0) : (i64, i64, !sums) -> (i64, i64, !sums)
      %a2, %b2, %sums2 = func.call @step(%a1, %b1, %sums1) : (i64, i64, !sums) -> (i64, i64, !sums)
      %a3, %b3, %sums3 = func.call @step(%a2, %b2, %sums2) : (i64, i64, !sums) -> (i64, i64, !sums)
      %a4, %b4, %sums4 = func.call @step(%a3, %b3, %sums3) : (i64, i64, !sums) -> (i64, i64, !sums)
      nvvm.wgmma.commit.group.sync.aligned
      nvvm.wgmma.wait.group.sync.aligned 1
      %later = arith.cmpi ne, %kTile, %c0 : i32
      %frees = arith.andi %later, %leader : i1
      func.call @release(%ring, %iteration, %frees) : (!llvm.ptr<3>, i32, i1) -> ()
      scf.yield %sums4 : !sums
    } {loop_annotation = #rolled}
    nvvm.wgmma.wait.group.sync.aligned 0
    %next = arith.addi %base, %kTiles : i32
    func.call @release(%ring, %next, %leader) : (!llvm.ptr<3>, i32, i1) -> ()

    %batch, %row, %column = func.call @corner(%tile) : (i32) -> (i32, i32, i32)
    %warp = arith.divui %member, %c32 : i32
    %lane = arith.remui %member, %c32 : i32
    %half_rows = arith.muli %half, %c64 : i32
    %warp_rows = arith.muli %warp, %c16 : i32
    %below = arith.addi %half_rows, %warp_rows : i32
    %own_row = arith.addi %row, %below : i32
    func.call @finish(%totals, %batch, %own_row, %column, %lane) : (!sums, i32, i32, i32, i32) -> ()
    scf.yield %next : i32
  }
  return
}

func.func @product(%mapA: !llvm.ptr, %mapB: !llvm.ptr, %ring: !llvm.ptr<3>, %tiles: i32, %kTiles: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %stages = arith.constant ${stages} : i32
  %c128 = arith.constant 128 : i32
  %trades_registers = arith.constant ${trades_registers}
  %thread = nvvm.read.ptx.sreg.tid.x : i32
  %group = arith.divui %thread, %c128 : i32
  %member = arith.remui %thread, %c128 : i32
  %leader = arith.cmpi eq, %member, %c0 : i32
  %first = arith.cmpi eq, %thread, %c0 : i32
  scf.if %first {
    scf.for %iteration = %c0 to %stages step %c1 : i32 {
      %stage, %full, %empty, %phase = func.call @stage(%ring, %iteration)
          : (!llvm.ptr<3>, i32) -> (!llvm.ptr<3>, !llvm.ptr<3>, !llvm.ptr<3>, i32)
      nvvm.mbarrier.init %full, %c1 : !llvm.ptr<3>, i32
      nvvm.mbarrier.init %empty, %c2 : !llvm.ptr<3>, i32
    }
    nvvm.fence.mbarrier.init
  }
  gpu.barrier
  %feeds = arith.cmpi eq, %group, %c0 : i32
  scf.if %feeds {
    scf.if %trades_registers {
      nvvm.setmaxregister decrease 40
    }
    scf.if %leader {
      func.call @feed(%mapA, %mapB, %ring, %tiles, %kTiles) : (!llvm.ptr, !llvm.ptr, !llvm.ptr<3>, i32, i32) -> ()
    }
  } else {
    scf.if %trades_registers {
      nvvm.setmaxregister increase 232
    }
    %half = arith.subi %group, %c1 : i32
    func.call @multiply(%ring, %tiles, %kTiles, %half, %member, %leader) : (!llvm.ptr<3>, i32, i32, i32, i32, i1) -> ()
  }
  return
}
