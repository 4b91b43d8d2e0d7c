// Without fastmath flags nothing is fused or approximated.
// PTX: \.version 6\.3
// PTX: mul\.rn\.f32
// PTX: sqrt\.rn\.f32
// PTX: div\.rn\.f32
// PTX-NOT: fma\.|approx|\.extern|\.func
gpu.module @kernels {
  gpu.func @exact(%x: memref<f32>, %a: f32) kernel {
    %v = memref.load %x[] : memref<f32>
    %p = arith.mulf %v, %a : f32
    %s = arith.addf %p, %a : f32
    %r = math.sqrt %s : f32
    %q = arith.divf %r, %a : f32
    memref.store %q, %x[] : memref<f32>
    gpu.return
  }
}
// -----
// The contract flag allows a fused multiply and add.
// CHIP: sm_90
// PTX: \.version 7\.8
// PTX: fma\.rn\.f32
gpu.module @kernels {
  gpu.func @fused(%x: memref<f32>, %a: f32) kernel {
    %v = memref.load %x[] : memref<f32>
    %p = arith.mulf %v, %a fastmath<contract> : f32
    %s = arith.addf %p, %a fastmath<contract> : f32
    memref.store %s, %x[] : memref<f32>
    gpu.return
  }
}
// -----
// Dynamic shared memory is one external array, apart from the static kind.
// PTX: \.extern \.shared \.align 16 \.b8 kiln_dynamic_shared\[\]
// PTX: \.shared \.align 4 \.b8 \w+\[128\]
gpu.module @kernels {
  gpu.func @both(%x: memref<?xi32>) workgroup(%fixed: memref<32xi32, #gpu.address_space<workgroup>>) kernel {
    %c0 = arith.constant 0 : index
    %t = gpu.thread_id x
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %grown = memref.view %bytes[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<32xi32, #gpu.address_space<workgroup>>
    %v = memref.load %x[%t] : memref<?xi32>
    memref.store %v, %fixed[%t] : memref<32xi32, #gpu.address_space<workgroup>>
    memref.store %v, %grown[%t] : memref<32xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %a = memref.load %fixed[%c0] : memref<32xi32, #gpu.address_space<workgroup>>
    %b = memref.load %grown[%c0] : memref<32xi32, #gpu.address_space<workgroup>>
    %s = arith.addi %a, %b : i32
    memref.store %s, %x[%t] : memref<?xi32>
    gpu.return
  }
}
func.func @main() {
  return
}
// -----
// A name that PTX forbids is changed, and stays apart from the others.
// PTX: \.entry a_b\(
// PTX: \.entry a_b_\(
// PTX: \.entry __2nd\(
// PTX: \.entry exp\(
gpu.module @kernels {
  gpu.func @a.b() kernel { gpu.return }
  gpu.func @a_b() kernel { gpu.return }
  gpu.func @"2nd"() kernel { gpu.return }
  gpu.func @exp() kernel { gpu.return }
}
func.func @main() {
  return
}
// -----
// A large matrix product is a loop.
// PTX: \.local
// PTX-NOT: (?s)(mul\.rn\.f32.*){100}
gpu.module @kernels {
  gpu.func @product(%a: memref<4096xf32>, %c: memref<4096xf32>) kernel {
    %c0 = arith.constant 0 : index
    %m = vector.load %a[%c0] : memref<4096xf32>, vector<4096xf32>
    %t = llvm.intr.matrix.transpose %m {rows = 64 : i32, columns = 64 : i32} : vector<4096xf32> into vector<4096xf32>
    %p = llvm.intr.matrix.multiply %m, %t {lhs_rows = 64 : i32, lhs_columns = 64 : i32, rhs_columns = 64 : i32}
        : (vector<4096xf32>, vector<4096xf32>) -> vector<4096xf32>
    vector.store %p, %c[%c0] : memref<4096xf32>, vector<4096xf32>
    gpu.return
  }
}
// -----
// The vector ops that need rewriting work in kernels.
// PTX: st\.global
gpu.module @kernels {
  gpu.func @vectors(%x: memref<?x?xf32>, %y: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %pad = arith.constant 0.0 : f32
    %tile = vector.transfer_read %x[%c0, %c0], %pad : memref<?x?xf32>, vector<4x2xf32>
    %turned = vector.transpose %tile, [1, 0] : vector<4x2xf32> to vector<2x4xf32>
    %row = vector.extract %turned[1] : vector<4xf32> from vector<2x4xf32>
    vector.transfer_write %row, %y[%c0] : vector<4xf32>, memref<?xf32>
    gpu.return
  }
}
func.func @main() {
  return
}
// -----
// An instruction that only a GPU has compiles to PTX, but not for the CPU device.
// PTX: %smid
gpu.module @kernels {
  gpu.func @where(%out: memref<i32>) kernel {
    %id = nvvm.read.ptx.sreg.smid : i32 // ON-CPU: 'nvvm.read.ptx.sreg.smid' op needs a GPU
    memref.store %id, %out[] : memref<i32>
    gpu.return
  }
}
func.func @main() {
  return
}
// -----
// PTX that a client launches itself prints and asserts through the driver.
// PTX: __assertfail
// PTX: vprintf
gpu.module @kernels {
  gpu.func @hello(%fine: i1, %x: f32) kernel {
    cf.assert %fine, "not fine"
    gpu.printf "hello %f\n", %x : f32
    gpu.return
  }
}
func.func @main() {
  return
}
// -----
// The COO product loads 16 bytes at a time, and scans by shuffles.
// PTX: ld\.global\.nc\.v4\.b32
// PTX: vote\.sync\.ballot
// PTX: (atom|red)\.[a-z.]*add\.f32
// PTX-NOT: \.local
func.func @main(%i: memref<?xi32>, %v: memref<?xf32>, %n: index) {
  %a = gpu.create_coo %n, %n, %n, %i, %i, %v : memref<?xi32>, memref<?xi32>, memref<?xf32>
  %x = gpu.create_dn_tensor %v, %n : index into memref<?xf32>
  gpu.spmv %a, %x, %x, %v : memref<?xf32> into f32
  return
}
