// C += A B at the entries that a sparse C has. A team of lanes takes each of C's values, and shares its sum.
func.func @sample(%majors: !llvm.ptr, %minors: !llvm.ptr, %values: !llvm.ptr, %step: i64, %entries: i64,
    %height: i64, %width: i64, %given_height: i64, %given_width: i64, %transposed: i64,
    %a: !llvm.ptr, %a_down: i64, %a_across: i64, %b: !llvm.ptr, %b_down: i64, %b_across: i64,
    %depth: i64, %lanes: i64, %conjugates: i64, %sound: !llvm.ptr) {
  func.call @check_positions(%majors, %height, %entries, %sound) : (!llvm.ptr, i64, i64, !llvm.ptr) -> ()
  %thread = func.call @thread() : () -> i64
  %c0 = arith.constant 0 : i64
  %n, %lane = func.call @split(%thread, %lanes) : (i64, i64) -> (i64, i64)
  %row, %column, %found = func.call @locate(%n, %majors, %minors, %step, %entries, %height, %width,
                                            %given_height, %given_width, %transposed, %sound)
      : (i64, !llvm.ptr, !llvm.ptr, i64, i64, i64, i64, i64, i64, i64, !llvm.ptr) -> (i64, i64, i1)
  %end = arith.select %found, %depth, %c0 : i64
  %zero = func.call @zero() : () -> !value
  %sum = scf.for %k = %lane to %end step %lanes iter_args(%so_far = %zero) -> !value : i64 {
    %in_a = func.call @cell(%a, %a_down, %a_across, %row, %k) : (!llvm.ptr, i64, i64, i64, i64) -> !llvm.ptr
    %in_b = func.call @cell(%b, %b_down, %b_across, %k, %column) : (!llvm.ptr, i64, i64, i64, i64) -> !llvm.ptr
    %product = func.call @product(%in_a, %in_b, %conjugates) : (!llvm.ptr, !llvm.ptr, i64) -> !value
    %more = arith.addf %so_far, %product : !value
    scf.yield %more : !value
  }
  %leads = arith.cmpi eq, %lane, %c0 : i64
  %writes = arith.andi %leads, %found : i1
  %in_c = func.call @element(%values, %n) : (!llvm.ptr, i64) -> !llvm.ptr
  func.call @add_team_sum(%in_c, %sum, %lanes, %writes) : (!llvm.ptr, !value, i64, i1) -> ()
  return
}
