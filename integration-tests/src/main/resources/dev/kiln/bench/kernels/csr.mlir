gpu.module @kernels {
  gpu.func @csr(%starts: memref<?xi32>, %columns: memref<?xi32>, %values: memref<?xf32>, %x: memref<?xf32>,
                %y: memref<?xf32>, %rows: index) kernel {
    %scale = arith.constant 12345.0 : f32
    %zero = arith.constant 0.0 : f32
    %c1 = arith.constant 1 : index
    %row = gpu.global_id x
    %inside = arith.cmpi slt, %row, %rows : index
    scf.if %inside {
      %next = arith.addi %row, %c1 : index
      %start = memref.load %starts[%row] : memref<?xi32>
      %end = memref.load %starts[%next] : memref<?xi32>
      %from = arith.index_cast %start : i32 to index
      %to = arith.index_cast %end : i32 to index
      %total = scf.for %i = %from to %to step %c1 iter_args(%sum = %zero) -> f32 {
        %narrow = memref.load %columns[%i] : memref<?xi32>
        %column = arith.index_cast %narrow : i32 to index
        %a = memref.load %values[%i] : memref<?xf32>
        %b = memref.load %x[%column] : memref<?xf32>
        %more = math.fma %a, %b, %sum : f32
        scf.yield %more : f32
      }
      %scaled = arith.mulf %total, %scale : f32
      memref.store %scaled, %y[%row] : memref<?xf32>
    }
    gpu.return
  }
}
