// C += A B for a sparse A whose positions say where each row starts. A team of lanes takes each element
// of C, and shares that row of A. Nothing is atomic, so every run gives the same bits.
func.func @gather(%majors: !llvm.ptr, %minors: !llvm.ptr, %values: !llvm.ptr, %step: i64, %entries: i64,
    %height: i64, %width: i64, %given_height: i64, %given_width: i64, %transposed: i64,
    %b: !llvm.ptr, %b_down: i64, %b_across: i64, %c: !llvm.ptr, %c_down: i64, %c_across: i64,
    %columns: i64, %lanes: i64, %conjugates: i64, %sound: !llvm.ptr) {
  func.call @check_positions(%majors, %height, %entries, %sound) : (!llvm.ptr, i64, i64, !llvm.ptr) -> ()
  %thread = func.call @thread() : () -> i64
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %block_height = func.call @block_side(%given_height) : (i64) -> i64
  %block_width = func.call @block_side(%given_width) : (i64) -> i64
  %team, %lane = func.call @split(%thread, %lanes) : (i64, i64) -> (i64, i64)
  %row, %j = func.call @split(%team, %columns) : (i64, i64) -> (i64, i64)
  %major, %below = func.call @split(%row, %block_height) : (i64, i64) -> (i64, i64)

  // A team past the last row gets no entries.
  %next = arith.addi %major, %c1 : i64
  %first_position = arith.minsi %major, %height : i64
  %next_position = arith.minsi %next, %height : i64
  %told_start = func.call @major(%majors, %first_position) : (!llvm.ptr, i64) -> i64
  %told_end = func.call @major(%majors, %next_position) : (!llvm.ptr, i64) -> i64
  %start = arith.minui %told_start, %entries : i64
  %end = arith.minui %told_end, %entries : i64

  %from = func.call @join(%start, %block_width, %lane) : (i64, i64, i64) -> i64
  %to = arith.muli %end, %block_width : i64
  %zero = func.call @zero() : () -> !value
  %sum = scf.for %k = %from to %to step %lanes iter_args(%so_far = %zero) -> !value : i64 {
    %entry, %right = func.call @split(%k, %block_width) : (i64, i64) -> (i64, i64)
    %minor = func.call @minor(%minors, %entry) : (!llvm.ptr, i64) -> i64
    %good = arith.cmpi ult, %minor, %width : i64
    func.call @require(%good, %sound) : (i1, !llvm.ptr) -> ()
    %more = scf.if %good -> !value {
      %column = func.call @join(%minor, %block_width, %right) : (i64, i64, i64) -> i64
      %line = func.call @join(%entry, %block_height, %below) : (i64, i64, i64) -> i64
      %in_a = func.call @cell(%values, %block_width, %c1, %line, %right) : (!llvm.ptr, i64, i64, i64, i64) -> !llvm.ptr
      %in_b = func.call @cell(%b, %b_down, %b_across, %column, %j) : (!llvm.ptr, i64, i64, i64, i64) -> !llvm.ptr
      %product = func.call @product(%in_a, %in_b, %conjugates) : (!llvm.ptr, !llvm.ptr, i64) -> !value
      %added = arith.addf %so_far, %product : !value
      scf.yield %added : !value
    } else {
      scf.yield %so_far : !value
    }
    scf.yield %more : !value
  }
  %leads = arith.cmpi eq, %lane, %c0 : i64
  %has_entries = arith.cmpi slt, %start, %end : i64
  %writes = arith.andi %leads, %has_entries : i1
  %in_c = func.call @cell(%c, %c_down, %c_across, %row, %j) : (!llvm.ptr, i64, i64, i64, i64) -> !llvm.ptr
  func.call @add_team_sum(%in_c, %sum, %lanes, %writes) : (!llvm.ptr, !value, i64, i1) -> ()
  return
}
