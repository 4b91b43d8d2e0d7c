// The kiln dialect. The catalog and MLIR's C++ classes are both generated from this file.
// The rules that it cannot state are in the compiler's CheckKilnOps.

include "KilnEnums.td"
include "mlir/Dialect/Arith/IR/ArithBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kiln_Dialect : Dialect {
  let name = "kiln";
  let cppNamespace = "::mlir::kiln";
}

def Kiln_Column : MemRefRankOf<[AnyInteger, Index, AnyFloat], [1]>;
def Kiln_Bitmap : MemRefRankOf<[I8], [1]>;
def Kiln_Table : MemRefRankOf<[I64], [1]>;
def Kiln_Reductions : TypedArrayAttrBase<AtomicRMWKindAttr, "one kind of reduction for each value">;

class Kiln_Op<string mnemonic, list<Trait> traits = []> : Op<Kiln_Dialect, mnemonic, traits>;

// An op whose regions describe each of a number of rows.
class Kiln_RowsOp<string mnemonic, list<Trait> traits = []>
    : Kiln_Op<mnemonic, traits # [RecursiveMemoryEffects, AutomaticAllocationScope]> {
  string into = " `into` `(` $outputs `:` type($outputs) `)` ";
  string where = " (`where` $where^)? ";
}

def Kiln_YieldOp : Kiln_Op<"yield", [Pure, Terminator]> {
  let summary = "Ends a region of a kiln op";
  let description = [{ Gives the region's predicate, keys or values to the op that holds it. }];
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Kiln_ScanOp : Kiln_RowsOp<"scan", [AttrSizedOperandSegments]> {
  let summary = "Running totals";
  let description = [{
    Gives row `i` of each output the combination of the `values` of rows 0 to `i`. An `exclusive` scan leaves row `i`
    itself out. Where `starts` yields true, a new segment begins.

    Values combine by `reductions`, or by a `combiner` that takes the earlier values and then the later ones. It must
    be associative, and need not be commutative. `initial` goes in front of each segment; an exclusive scan with a
    combiner needs it. Every run gives the same bits. The result is the size that the outputs need.

    ```mlir
    %size = kiln.scan exclusive %n by ["addi"] into(%offsets : memref<?xi64>) values {
    ^bb0(%i: index):
      %length = memref.load %lengths[%i] : memref<?xi64>
      kiln.yield %length : i64
    }
    ```
  }];
  let arguments = (ins Index:$rows, Arg<Variadic<Kiln_Column>, "", [MemWrite]>:$outputs, Variadic<AnyType>:$initial,
                       OptionalAttr<Kiln_Reductions>:$reductions, UnitAttr:$exclusive);
  let results = (outs Index:$size);
  let regions = (region MaxSizedRegion<1>:$starts, SizedRegion<1>:$values, MaxSizedRegion<1>:$combiner);
  let assemblyFormat = [{
    (`exclusive` $exclusive^)? $rows (`by` custom<Reductions>($reductions)^)?
    (`initial` `(` $initial^ `:` type($initial) `)`)? }] # into # [{
    (`starts` $starts^)? `values` $values (`combiner` $combiner^)? attr-dict
  }];
}

def Kiln_ReduceOp : Kiln_RowsOp<"reduce", [AttrSizedOperandSegments]> {
  let summary = "Totals of several values at once";
  let description = [{
    Combines the `values` of all points within `sizes` for which `where` holds. Those regions take an index for each size.

    Values combine by `reductions`, or by a `combiner` that takes two sets of values, as an argmax needs. It must be
    associative and commutative, and needs `initial`. The op may stand wherever a parallel loop may.

    ```mlir
    %total = kiln.reduce %n by ["addf"] -> f64 values {
    ^bb0(%i: index):
      %price = memref.load %prices[%i] : memref<?xf64>
      kiln.yield %price : f64
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$sizes, Variadic<AnyType>:$initial, OptionalAttr<Kiln_Reductions>:$reductions);
  let results = (outs Variadic<AnyType>:$totals);
  let regions = (region MaxSizedRegion<1>:$where, SizedRegion<1>:$values, MaxSizedRegion<1>:$combiner);
  let assemblyFormat = [{
    $sizes (`by` custom<Reductions>($reductions)^)? (`initial` `(` $initial^ `:` type($initial) `)`)?
    `->` type($totals) }] # where # "`values` $values (`combiner` $combiner^)? attr-dict";
}

def Kiln_CompactOp : Kiln_RowsOp<"compact"> {
  let summary = "Keeps the rows that pass, in order";
  let description = [{
    Writes the `values` of the rows for which `where` holds to the start of the outputs, as far as they fit, and gives
    the number of those rows. `values` runs only for them.

    ```mlir
    %count = kiln.compact %n into(%kept : memref<?xindex>) where {
    ^bb0(%i: index):
      %passes = memref.load %mask[%i] : memref<?xi1>
      kiln.yield %passes : i1
    } values {
    ^bb0(%i: index):
      kiln.yield %i : index
    }
    ```
  }];
  let arguments = (ins Index:$rows, Arg<Variadic<Kiln_Column>, "", [MemWrite]>:$outputs);
  let results = (outs Index:$count);
  let regions = (region SizedRegion<1>:$where, SizedRegion<1>:$values);
  let assemblyFormat = "$rows" # into # "`where` $where `values` $values attr-dict";
}

def Kiln_SortOp : Kiln_RowsOp<"sort"> {
  let summary = "A stable sort";
  let description = [{
    Orders the rows for which `where` holds by their `keys`, the first key first. Writes their `values` to the outputs,
    as far as they fit, and gives their number. Rows with equal keys keep their order.

    `descending` has an entry for each key. Signless integers sort as signed, but false comes before true.
    -0.0 equals 0.0, and all NaNs are equal and greater than infinity.

    ```mlir
    %count = kiln.sort %n descending [true] into(%order : memref<?xindex>) keys {
    ^bb0(%i: index):
      %score = memref.load %scores[%i] : memref<?xf32>
      kiln.yield %score : f32
    } values {
    ^bb0(%i: index):
      kiln.yield %i : index
    }
    ```
  }];
  let arguments = (ins Index:$rows, Arg<Variadic<Kiln_Column>, "", [MemWrite]>:$outputs,
                       OptionalAttr<DenseBoolArrayAttr>:$descending);
  let results = (outs Index:$count);
  let regions = (region MaxSizedRegion<1>:$where, SizedRegion<1>:$keys, SizedRegion<1>:$values);
  let assemblyFormat = "$rows (`descending` $descending^)?" # into # where # "`keys` $keys `values` $values attr-dict";
}

def Kiln_TopKOp : Kiln_RowsOp<"top_k"> {
  let summary = "The first rows of a sort";
  let description = [{
    Gives what `kiln.sort` would, up to `limit` rows, but sorts only the rows that may be among them. The result is
    `limit`, or the number of rows that pass if that is less. For the greatest keys, ask for `descending`.
  }];
  let arguments = (ins Index:$rows, Index:$limit, Arg<Variadic<Kiln_Column>, "", [MemWrite]>:$outputs,
                       OptionalAttr<DenseBoolArrayAttr>:$descending);
  let results = (outs Index:$count);
  let regions = (region MaxSizedRegion<1>:$where, SizedRegion<1>:$keys, SizedRegion<1>:$values);
  let assemblyFormat = "$rows `limit` $limit (`descending` $descending^)?" # into # where #
                       "`keys` $keys `values` $values attr-dict";
}

def Kiln_GroupByOp : Kiln_RowsOp<"group_by"> {
  let summary = "Aggregates for each distinct key";
  let description = [{
    Groups the rows for which `where` holds by their `keys`, and combines each group's `values` by `reductions`. The
    outputs get the keys and then the aggregates, as far as they fit. The result is the number of groups.

    Groups come in no fixed order, and floats are added in none, in f64. The hash table starts as large as the outputs, and
    the rows are read again if it has to grow. Keys are equal as in `kiln.sort`.

    ```mlir
    %groups = kiln.group_by %n by ["addi"] into(%cities, %counts : memref<?xi32>, memref<?xi64>) keys {
    ^bb0(%i: index):
      %city = memref.load %column[%i] : memref<?xi32>
      kiln.yield %city : i32
    } values {
    ^bb0(%i: index):
      %one = arith.constant 1 : i64
      kiln.yield %one : i64
    }
    ```
  }];
  let arguments = (ins Index:$rows, Arg<Variadic<Kiln_Column>, "", [MemWrite]>:$outputs,
                       OptionalAttr<Kiln_Reductions>:$reductions);
  let results = (outs Index:$count);
  let regions = (region MaxSizedRegion<1>:$where, SizedRegion<1>:$keys, MaxSizedRegion<1>:$values);
  let assemblyFormat = "$rows (`by` custom<Reductions>($reductions)^)?" # into # where #
                       "`keys` $keys (`values` $values^)? attr-dict";
}

def Kiln_HashBuildOp : Kiln_RowsOp<"hash_build"> {
  let summary = "Builds the table that a hash join probes";
  let description = [{
    Enters the rows for which `where` holds into `table`, by their `keys`, which may repeat. The table is a plain buffer
    that holds the keys, so a workspace can keep it for later runs.

    The result is the size that the table needs: 4 + rows * (3 + w) elements, where the keys take w words of 64 bits
    together. A smaller table is marked as not built.
  }];
  let arguments = (ins Index:$rows, Arg<Kiln_Table, "", [MemRead, MemWrite]>:$table);
  let results = (outs Index:$size);
  let regions = (region MaxSizedRegion<1>:$where, SizedRegion<1>:$keys);
  let assemblyFormat = "$rows `into` `(` $table `:` type($table) `)`" # where # "`keys` $keys attr-dict";
}

def Kiln_HashJoinOp : Kiln_RowsOp<"hash_join"> {
  let summary = "Probes a table for equal keys";
  let description = [{
    Looks the rows for which `where` holds up in a table from `kiln.hash_build`, whose keys had the same types.
    `values` takes a row and its match, which is a row of the build or else -1. Its values go to the outputs, as far as
    they fit, and the result is their number.

    An `inner` join gives each match, and a `left` join also each row that has none. A `semi` join gives one match of
    each row that has any, and an `anti` join the rows that have none. Rows keep their order; the matches of one row come
    in no fixed order.

    ```mlir
    %count = kiln.hash_join inner %n in(%table : memref<?xi64>) into(%left, %right : memref<?xindex>, memref<?xindex>) keys {
    ^bb0(%i: index):
      %key = memref.load %column[%i] : memref<?xi64>
      kiln.yield %key : i64
    } values {
    ^bb0(%i: index, %match: index):
      kiln.yield %i, %match : index, index
    }
    ```
  }];
  let arguments = (ins Kiln_JoinKind:$kind, Index:$rows, Arg<Kiln_Table, "", [MemRead]>:$table,
                       Arg<Variadic<Kiln_Column>, "", [MemWrite]>:$outputs);
  let results = (outs Index:$count);
  let regions = (region MaxSizedRegion<1>:$where, SizedRegion<1>:$keys, SizedRegion<1>:$values);
  let assemblyFormat = "$kind $rows `in` `(` $table `:` type($table) `)`" # into # where #
                       "`keys` $keys `values` $values attr-dict";
}

def Kiln_BitmapOp : Kiln_RowsOp<"bitmap"> {
  let summary = "Writes a bit for each row";
  let description = [{
    Sets bit `i` to what `where` yields for row `i`, in the order of `kiln.get_bit`. The last byte's spare bits are 0.
    The result is the number of bytes that the bitmap needs.
  }];
  let arguments = (ins Index:$rows, Arg<Kiln_Bitmap, "", [MemWrite]>:$bitmap);
  let results = (outs Index:$size);
  let regions = (region SizedRegion<1>:$where);
  let assemblyFormat = "$rows `into` `(` $bitmap `:` type($bitmap) `)` `where` $where attr-dict";
}

def Kiln_GetBitOp : Kiln_Op<"get_bit"> {
  let summary = "Reads a bit of a bitmap";
  let description = [{ Bits count from the least significant of the first byte, as in Apache Arrow. }];
  let arguments = (ins Arg<Kiln_Bitmap, "", [MemRead]>:$bitmap, Index:$position);
  let results = (outs I1:$bit);
  let assemblyFormat = "$bitmap `[` $position `]` attr-dict `:` type($bitmap)";
}

def Kiln_RandomOp : Kiln_Op<"random", [Pure]> {
  let summary = "A counter-based random number";
  let description = [{
    Computes the 128 bits of Philox4x32-10 whose key is `seed`, and whose counter is `counter` and then `stream`.
    The result is an i32, an i64, an f32 or an f64, or a vector of up to 128 bits of those. Each element is made of the
    next bits.

    Uniform integers are the bits themselves, and uniform floats lie in [0, 1). Both are the same on every device.
    Normal floats are the Box-Muller transform of pairs of those, so their last bits depend on the device's math library.

    ```mlir
    %z = kiln.random normal %seed, %path stream %step : f64
    ```
  }];
  let arguments = (ins Kiln_Distribution:$distribution, I64:$seed, Index:$counter, Optional<Index>:$stream);
  let results = (outs AnyTypeOf<[I32, I64, F32, F64, FixedVectorOfRankAndType<[1], [I32, I64, F32, F64]>]>:$result);
  let assemblyFormat = "$distribution $seed `,` $counter (`stream` $stream^)? attr-dict `:` type($result)";
}

def Kiln_FailOp : Kiln_Op<"fail", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the run, and names the first row at fault";
  let description = [{
    On the host the run ends at once. A kernel goes on to its end, and the error is that of the least row that failed.
    Without `row`, the row is that of the kiln op around this one, or the first index of the outermost parallel loop, or
    that of the innermost `scf.for`. In the PTX that a client launches, this is a failed assertion.
  }];
  let arguments = (ins StrAttr:$message, Optional<Index>:$row);
  let assemblyFormat = "$message (`at` $row^)? attr-dict";
}

class Kiln_CheckedOp<string mnemonic, string what, string fault>
    : Kiln_Op<mnemonic, [AllTypesMatch<["lhs", "rhs", "result"]>, MemoryEffects<[MemWrite]>]> {
  let summary = "Signed " # what # " that fails the run " # fault;
  let description = "It fails as `kiln.fail` does, and then gives 0.";
  let arguments = (ins AnySignlessInteger:$lhs, AnySignlessInteger:$rhs, Optional<Index>:$row);
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = "$lhs `,` $rhs (`at` $row^)? attr-dict `:` type($result)";
}

def Kiln_CheckedAddOp : Kiln_CheckedOp<"checked_add", "addition", "on overflow">;
def Kiln_CheckedSubOp : Kiln_CheckedOp<"checked_sub", "subtraction", "on overflow">;
def Kiln_CheckedMulOp : Kiln_CheckedOp<"checked_mul", "multiplication", "on overflow">;
def Kiln_CheckedDivOp : Kiln_CheckedOp<"checked_div", "division", "on a zero divisor or overflow">;
def Kiln_CheckedRemOp : Kiln_CheckedOp<"checked_rem", "remainder", "on a zero divisor">;

def Kiln_CheckedCastOp : Kiln_Op<"checked_cast", [MemoryEffects<[MemWrite]>]> {
  let summary = "A cast to a signed integer that fails the run if the number does not fit";
  let description = [{ A float loses its fraction, and NaN never fits. It fails as `kiln.fail` does, and then gives 0. }];
  let arguments = (ins AnyTypeOf<[AnySignlessInteger, F16, BF16, F32, F64]>:$source, Optional<Index>:$row);
  let results = (outs AnySignlessInteger:$result);
  let assemblyFormat = "$source (`at` $row^)? attr-dict `:` type($source) `to` type($result)";
}
