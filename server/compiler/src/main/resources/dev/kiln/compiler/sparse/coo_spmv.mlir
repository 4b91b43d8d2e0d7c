// y += A x for a COO matrix whose entries come in any order. A thread sums the runs of equal rows among
// its four entries, the warp joins neighbouring runs by a segmented scan, and each finished run costs
// one atomic add.
// An entry past the end, or outside the matrix, gets the row -1, and nothing is added for that row.
func.func @coo_spmv(%rows: !llvm.ptr, %columns: !llvm.ptr, %values: !llvm.ptr, %x: !llvm.ptr, %y: !llvm.ptr,
                   %first_bad: !llvm.ptr, %entries: i64, %height: i64, %width: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c4 = arith.constant 4 : i64
  %c15 = arith.constant 15 : i64
  %none = arith.constant -1 : !major
  %zero = arith.constant 0.0 : !value
  %thread = gpu.global_id x
  %thread64 = arith.index_cast %thread : index to i64
  %start = arith.muli %thread64, %c4 : i64
  %end = arith.addi %start, %c4 : i64
  %my_rows = llvm.getelementptr %rows[%start] : (!llvm.ptr, i64) -> !llvm.ptr, !major
  %my_columns = llvm.getelementptr %columns[%start] : (!llvm.ptr, i64) -> !llvm.ptr, !minor
  %my_values = llvm.getelementptr %values[%start] : (!llvm.ptr, i64) -> !llvm.ptr, !value

  // Load four entries: in wide accesses if all four exist and the arrays are aligned.
  %a0 = llvm.ptrtoint %rows {kiln.inspects} : !llvm.ptr to i64
  %a1 = llvm.ptrtoint %columns {kiln.inspects} : !llvm.ptr to i64
  %a2 = llvm.ptrtoint %values {kiln.inspects} : !llvm.ptr to i64
  %a01 = arith.ori %a0, %a1 : i64
  %addresses = arith.ori %a01, %a2 : i64
  %stray = arith.andi %addresses, %c15 : i64
  %aligned = arith.cmpi eq, %stray, %c0 : i64
  %whole = arith.cmpi sle, %end, %entries : i64
  %wide = arith.andi %aligned, %whole : i1
  %r, %c, %v = scf.if %wide -> (vector<4x!major>, vector<4x!minor>, vector<4x!value>) {
    %r = llvm.load %my_rows invariant {alignment = 16 : i64} : !llvm.ptr -> vector<4x!major>
    %c = llvm.load %my_columns invariant {alignment = 16 : i64} : !llvm.ptr -> vector<4x!minor>
    %v = llvm.load %my_values invariant {alignment = 16 : i64} : !llvm.ptr -> vector<4x!value>
    scf.yield %r, %c, %v : vector<4x!major>, vector<4x!minor>, vector<4x!value>
  } else {
    %steps = arith.constant dense<[0, 1, 2, 3]> : vector<4xi64>
    %left = arith.subi %entries, %start : i64
    %lefts = vector.broadcast %left : i64 to vector<4xi64>
    %mask = arith.cmpi slt, %steps, %lefts : vector<4xi64>
    %no_rows = arith.constant dense<-1> : vector<4x!major>
    %no_columns = arith.constant dense<-1> : vector<4x!minor>
    %no_values = arith.constant dense<0.0> : vector<4x!value>
    %r = llvm.intr.masked.load %my_rows, %mask, %no_rows {alignment = 4 : i32}
        : (!llvm.ptr, vector<4xi1>, vector<4x!major>) -> vector<4x!major>
    %c = llvm.intr.masked.load %my_columns, %mask, %no_columns {alignment = 4 : i32}
        : (!llvm.ptr, vector<4xi1>, vector<4x!minor>) -> vector<4x!minor>
    %v = llvm.intr.masked.load %my_values, %mask, %no_values {alignment = 4 : i32}
        : (!llvm.ptr, vector<4xi1>, vector<4x!value>) -> vector<4x!value>
    scf.yield %r, %c, %v : vector<4x!major>, vector<4x!minor>, vector<4x!value>
  }

  // Check the indices, and multiply. All four loads of x start before anything waits for one.
  %r_index = arith.index_cast %r : vector<4x!major> to vector<4xindex>
  %c_index = arith.index_cast %c : vector<4x!minor> to vector<4xindex>
  %r64 = arith.index_cast %r_index : vector<4xindex> to vector<4xi64>
  %c64 = arith.index_cast %c_index : vector<4xindex> to vector<4xi64>
  %heights = vector.broadcast %height : i64 to vector<4xi64>
  %widths = vector.broadcast %width : i64 to vector<4xi64>
  %good_rows = arith.cmpi ult, %r64, %heights : vector<4xi64>
  %good_columns = arith.cmpi ult, %c64, %widths : vector<4xi64>
  %good = arith.andi %good_rows, %good_columns : vector<4xi1>
  %zeros = vector.broadcast %zero : !value to vector<4x!value>
  %xs = scf.for %k = %c0 to %c4 step %c1 iter_args(%so_far = %zeros) -> vector<4x!value> : i64 {
    %ok = llvm.extractelement %good[%k : i64] : vector<4xi1>
    %element = scf.if %ok -> !value {
      %column = llvm.extractelement %c64[%k : i64] : vector<4xi64>
      %px = llvm.getelementptr %x[%column] : (!llvm.ptr, i64) -> !llvm.ptr, !value
      %loaded = llvm.load %px invariant : !llvm.ptr -> !value
      scf.yield %loaded : !value
    } else {
      %entry = arith.addi %start, %k : i64
      %exists = arith.cmpi slt, %entry, %entries : i64
      scf.if %exists {
        %old = llvm.atomicrmw umin %first_bad, %entry syncscope("device") monotonic : !llvm.ptr, i64
      }
      scf.yield %zero : !value
    }
    %more = llvm.insertelement %element, %so_far[%k : i64] : vector<4x!value>
    scf.yield %more : vector<4x!value>
  }
  %products = arith.mulf %v, %xs : vector<4x!value>
  %nones = vector.broadcast %none : !major to vector<4x!major>
  %targets = arith.select %good, %r, %nones : vector<4xi1>, vector<4x!major>

  // Add the runs that end within this thread.
  %row0 = vector.extract %targets[0] : !major from vector<4x!major>
  %product0 = vector.extract %products[0] : !value from vector<4x!value>
  %row, %sum = scf.for %k = %c1 to %c4 step %c1 iter_args(%run_row = %row0, %run_sum = %product0)
      -> (!major, !value) : i64 {
    %next_row = llvm.extractelement %targets[%k : i64] : vector<4x!major>
    %product = llvm.extractelement %products[%k : i64] : vector<4x!value>
    %cut = arith.cmpi ne, %run_row, %next_row : !major
    %real = arith.cmpi ne, %run_row, %none : !major
    %flush = arith.andi %cut, %real : i1
    scf.if %flush {
      %py = llvm.getelementptr %y[%run_row] : (!llvm.ptr, !major) -> !llvm.ptr, !value
      %old = llvm.atomicrmw fadd %py, %run_sum syncscope("device") monotonic : !llvm.ptr, !value
    }
    %longer = arith.addf %run_sum, %product : !value
    %next_sum = arith.select %cut, %product, %longer : !value
    scf.yield %next_row, %next_sum : !major, !value
  }

  // Each thread's last run joins those of the lanes below it that end in the same row.
  %i0 = arith.constant 0 : i32
  %i1 = arith.constant 1 : i32
  %i5 = arith.constant 5 : i32
  %i31 = arith.constant 31 : i32
  %i32 = arith.constant 32 : i32
  %all = arith.constant -1 : i32
  %lane = nvvm.read.ptx.sreg.laneid : i32
  %row_below, %has_below = gpu.shuffle up %row, %i1, %i32 : !major
  %differs = arith.cmpi ne, %row_below, %row : !major
  %lowest = arith.cmpi eq, %lane, %i0 : i32
  %starts = arith.ori %differs, %lowest : i1
  %heads = nvvm.vote.sync ballot %all, %starts -> i32
  %lanes_above = arith.subi %i31, %lane : i32
  %heads_below = arith.shli %heads, %lanes_above : i32
  %reach = math.ctlz %heads_below : i32
  %total = scf.for %round = %i0 to %i5 step %i1 iter_args(%so_far = %sum) -> !value : i32 {
    %distance = arith.shli %i1, %round : i32
    %theirs, %valid = gpu.shuffle up %so_far, %distance, %i32 : !value
    %joins = arith.cmpi ule, %distance, %reach : i32
    %both = arith.addf %so_far, %theirs : !value
    %next = arith.select %joins, %both, %so_far : !value
    scf.yield %next : !value
  }

  // The highest lane of a run holds its total: it is lane 31, or the lane above it starts a run.
  %from_me = arith.shrui %heads, %lane : i32
  %from_next = arith.shrui %from_me, %i1 : i32
  %next_starts = arith.trunci %from_next : i32 to i1
  %highest = arith.cmpi eq, %lane, %i31 : i32
  %ends = arith.ori %next_starts, %highest : i1
  %real = arith.cmpi ne, %row, %none : !major
  %flush = arith.andi %ends, %real : i1
  scf.if %flush {
    %py = llvm.getelementptr %y[%row] : (!llvm.ptr, !major) -> !llvm.ptr, !value
    %old = llvm.atomicrmw fadd %py, %total syncscope("device") monotonic : !llvm.ptr, !value
  }
  return
}
