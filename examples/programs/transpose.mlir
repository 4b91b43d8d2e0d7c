// A first try at a transpose through shared memory. It has a race, uncoalesced accesses and bank conflicts, which
// docs/sanitizer-guide.md finds and mends. Both sizes must be multiples of 32.
!tile = memref<32x32xf32, #gpu.address_space<workgroup>>

func.func @main(%in: memref<?x?xf32>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %rows = memref.dim %in, %c0 : memref<?x?xf32>
  %columns = memref.dim %in, %c1 : memref<?x?xf32>
  %down = arith.divui %rows, %c32 : index
  %across = arith.divui %columns, %c32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %across, %gy = %down, %gz = %c1)
      threads(%y, %x, %z) in (%sx = %c32, %sy = %c32, %sz = %c1) workgroup(%tile : !tile) {
    %top = arith.muli %by, %c32 : index
    %left = arith.muli %bx, %c32 : index
    %row = arith.addi %top, %y : index
    %column = arith.addi %left, %x : index
    %element = memref.load %in[%row, %column] : memref<?x?xf32>
    memref.store %element, %tile[%y, %x] : !tile
    %mirrored = memref.load %tile[%x, %y] : !tile
    %to_row = arith.addi %left, %y : index
    %to_column = arith.addi %top, %x : index
    memref.store %mirrored, %out[%to_row, %to_column] : memref<?x?xf32>
    gpu.terminator
  }
  return
}
