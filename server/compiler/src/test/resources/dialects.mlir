// Ops of many dialects, lowered by Kiln or not, for the test of conversions.
#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
func.func @tensors(%a: tensor<?x4xf32>, %s: tensor<8x4xf32, #csr>, %n: index, %v: f32) -> tensor<?x4xf32> {
  %empty = tensor.empty(%n) : tensor<?x4xf32>
  %filled = linalg.fill ins(%v : f32) outs(%empty : tensor<?x4xf32>) -> tensor<?x4xf32>
  %sum = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
                         iterator_types = ["parallel", "parallel"]}
      ins(%a : tensor<?x4xf32>) outs(%filled : tensor<?x4xf32>) {
  ^bb0(%x: f32, %y: f32):
    %z = arith.addf %x, %y : f32
    linalg.yield %z : f32
  } -> tensor<?x4xf32>
  %slice = tensor.extract_slice %sum[0, 1] [%n, 2] [1, 1] : tensor<?x4xf32> to tensor<?x2xf32>
  %flat = tensor.collapse_shape %slice [[0, 1]] : tensor<?x2xf32> into tensor<?xf32>
  %abs = tosa.abs %flat : (tensor<?xf32>) -> tensor<?xf32>
  %shape = shape.shape_of %abs : tensor<?xf32> -> tensor<1xindex>
  %values = sparse_tensor.values %s : tensor<8x4xf32, #csr> to memref<?xf32>
  %buffer = bufferization.to_buffer %sum read_only : tensor<?x4xf32> to memref<?x4xf32>
  %quantized = quant.qcast %v : f32 to !quant.uniform<i8:f32, 2.0>
  %all = scf.forall (%i) in (4) shared_outs(%out = %sum) -> tensor<?x4xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %slice into %out[0, %i] [%n, 2] [1, 1] : tensor<?x2xf32> into tensor<?x4xf32>
    }
  } {mapping = [#gpu.thread<x>]}
  return %all : tensor<?x4xf32>
}
// -----
func.func @tasks(%v: f32) -> complex<f32> {
  %token, %value = async.execute -> !async.value<f32> {
    async.yield %v : f32
  }
  %real = async.await %value : !async.value<f32>
  %number = complex.create %real, %v : complex<f32>
  return %number : complex<f32>
}
// -----
module @named attributes {transform.with_named_sequence, dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {
  transform.named_sequence @tile(%root: !transform.any_op {transform.readonly}) {
    %found = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loops:2 = transform.structured.tile_using_for %found tile_sizes [4, 8]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
  pdl.pattern @drop : benefit(1) {
    %operand = pdl.operand
    %op = pdl.operation "my.op"(%operand : !pdl.value)
    pdl.rewrite %op {
      pdl.erase %op
    }
  }
}
// -----
llvm.mlir.global internal constant @text("a\00") {addr_space = 0 : i32}
llvm.func @callee(i32, ...) -> i32
llvm.func @low(%p: !llvm.ptr {llvm.align = 16 : i64}, %i: i32) -> i32 attributes {passthrough = ["noinline"]} {
  %field = llvm.getelementptr inbounds %p[%i, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<"pair", (i8, i32)>
  %v = llvm.load volatile %field atomic syncscope("block") acquire {alignment = 4 : i64} : !llvm.ptr -> i32
  %r = llvm.call @callee(%v, %i) vararg(!llvm.func<i32 (i32, ...)>) : (i32, i32) -> i32
  %lane = nvvm.read.ptx.sreg.laneid range <i32, 0, 32> : i32
  %theirs = nvvm.shfl.sync bfly %r, %v, %lane, %i : i32 -> i32
  llvm.switch %theirs : i32, ^done(%r : i32) [1: ^done(%v : i32), 2: ^done(%i : i32)]
^done(%result: i32):
  llvm.return %result : i32
}
