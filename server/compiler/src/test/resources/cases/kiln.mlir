// An output of another type.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n by ["addi"] into(%x : memref<?xi32>) values { // INVALID_PROGRAM: needs outputs of [index], as it yields, but has [i32]
  ^bb0(%i: index):
    kiln.yield %i : index
  }
  return
}
// -----
// A reduction of another type.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n by ["addf"] into(%x : memref<?xi32>) values { // INVALID_PROGRAM: cannot reduce i32 by 'addf'
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return
}
// -----
// A reduction that does not exist.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n by ["sum"] into(%x : memref<?xi32>) values { // INVALID_PROGRAM: 'sum' is not a reduction
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return
}
// -----
// Too many reductions.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n by ["addi", "mins"] into(%x : memref<?xi32>) values { // INVALID_PROGRAM: has 2 reductions for 1 values
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return
}
// -----
// No way to combine.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n into(%x : memref<?xi32>) values { // INVALID_PROGRAM: needs either 'reductions' or a combiner
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return
}
// -----
// An exclusive scan with no first value.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan exclusive %n into(%x : memref<?xi32>) values { // INVALID_PROGRAM: needs initial values of [i32]
  ^bb0(%i: index):
    kiln.yield %a : i32
  } combiner {
  ^bb0(%p: i32, %q: i32):
    kiln.yield %p : i32
  }
  return
}
// -----
// A combiner of other values.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n into(%x : memref<?xi32>) values { // INVALID_PROGRAM: needs the arguments [i32, i32] in 'combiner'
  ^bb0(%i: index):
    kiln.yield %a : i32
  } combiner {
  ^bb0(%p: i32):
    kiln.yield %p : i32
  }
  return
}
// -----
// Checked arithmetic in a combiner.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.scan %n into(%x : memref<?xi32>) values {
  ^bb0(%i: index):
    kiln.yield %a : i32
  } combiner {
  ^bb0(%p: i32, %q: i32):
    %sum = kiln.checked_add %p, %q : i32 // INVALID_PROGRAM: combine in a wider type
    kiln.yield %sum : i32
  }
  return
}
// -----
// A predicate that is no truth value.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.compact %n into(%x : memref<?xi32>) where { // INVALID_PROGRAM: must yield [i1] from 'where', but yields [i32]
  ^bb0(%i: index):
    kiln.yield %a : i32
  } values {
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return
}
// -----
// A direction for a key that is not there.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.sort %n descending [true, false] into(%x : memref<?xi32>) keys { // INVALID_PROGRAM: needs an entry of 'descending' for each of its 1 keys
  ^bb0(%i: index):
    kiln.yield %a : i32
  } values {
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return
}
// -----
// A vector as a key.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.sort %n into(%x : memref<?xi32>) keys { // INVALID_PROGRAM: yields vector<2xi8> from 'keys'
  ^bb0(%i: index):
    %v = arith.constant dense<1> : vector<2xi8>
    kiln.yield %v : vector<2xi8>
  } values {
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return
}
// -----
// A grouping with no room for its key.
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.group_by %n by ["addi"] into(%x : memref<?xi32>) keys { // INVALID_PROGRAM: needs outputs of [i32, i32]
  ^bb0(%i: index):
    kiln.yield %a : i32
  } values {
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return
}
// -----
// More random bits than a block has.
func.func @main(%seed: i64, %i: index) {
  %r = kiln.random uniform %seed, %i : vector<3xf64> // INVALID_PROGRAM: has 128 bits to give
  return
}
// -----
// Normal integers.
func.func @main(%seed: i64, %i: index) {
  %r = kiln.random normal %seed, %i : i32 // INVALID_PROGRAM: as floats only
  return
}
// -----
// A sort ranks by votes.
// PTX: vote.sync.ballot
// PTX-NOT: \.local
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.sort %n into(%x : memref<?xi32>) keys {
  ^bb0(%i: index):
    kiln.yield %a : i32
  } values {
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return
}
// -----
// A grouping goes through shared memory.
// PTX: atom\S*shared
// PTX-NOT: \.local
func.func @main(%n: index, %x: memref<?xi32>, %a: i32) {
  %size = kiln.group_by %n by ["addi"] into(%x, %x : memref<?xi32>, memref<?xi32>) keys {
  ^bb0(%i: index):
    kiln.yield %a : i32
  } values {
  ^bb0(%i: index):
    kiln.yield %a : i32
  }
  return
}
