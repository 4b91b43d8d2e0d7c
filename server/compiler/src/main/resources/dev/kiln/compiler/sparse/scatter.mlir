// C += A B for a sparse A of any format, transposed or not. A thread takes one value of A and one column
// of B, and adds their product atomically.
func.func @scatter(%majors: !llvm.ptr, %minors: !llvm.ptr, %values: !llvm.ptr, %step: i64, %entries: i64,
    %height: i64, %width: i64, %given_height: i64, %given_width: i64, %transposed: i64,
    %b: !llvm.ptr, %b_down: i64, %b_across: i64, %c: !llvm.ptr, %c_down: i64, %c_across: i64,
    %columns: i64, %lanes: i64, %conjugates: i64, %sound: !llvm.ptr) {
  func.call @check_positions(%majors, %height, %entries, %sound) : (!llvm.ptr, i64, i64, !llvm.ptr) -> ()
  %thread = func.call @thread() : () -> i64
  %n, %j = func.call @split(%thread, %columns) : (i64, i64) -> (i64, i64)
  %row, %column, %found = func.call @locate(%n, %majors, %minors, %step, %entries, %height, %width,
                                            %given_height, %given_width, %transposed, %sound)
      : (i64, !llvm.ptr, !llvm.ptr, i64, i64, i64, i64, i64, i64, i64, !llvm.ptr) -> (i64, i64, i1)
  scf.if %found {
    %in_a = func.call @element(%values, %n) : (!llvm.ptr, i64) -> !llvm.ptr
    %in_b = func.call @cell(%b, %b_down, %b_across, %column, %j) : (!llvm.ptr, i64, i64, i64, i64) -> !llvm.ptr
    %in_c = func.call @cell(%c, %c_down, %c_across, %row, %j) : (!llvm.ptr, i64, i64, i64, i64) -> !llvm.ptr
    %product = func.call @product(%in_a, %in_b, %conjugates) : (!llvm.ptr, !llvm.ptr, i64) -> !value
    func.call @add_atomically(%in_c, %product) : (!llvm.ptr, !value) -> ()
  }
  return
}
