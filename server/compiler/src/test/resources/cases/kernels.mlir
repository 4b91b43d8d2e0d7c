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
// -----
// A 64-bit integer moves in one access, in every kind of memory.
// PTX: ld\.global(\.nc)?\.b64
// PTX: st\.global\.b64
// PTX: st\.shared\.b64
// PTX: ld\.shared\.b64
// PTX-NOT: (ld|st)\.(global|shared)\S*\.[bsu]32
gpu.module @kernels {
  gpu.func @swap(%x: memref<?xi64>, %places: memref<?xindex>) workgroup(%tile: memref<32xi64, #gpu.address_space<workgroup>>) kernel {
    %t = gpu.thread_id x
    %v = memref.load %x[%t] : memref<?xi64>
    memref.store %v, %tile[%t] : memref<32xi64, #gpu.address_space<workgroup>>
    gpu.barrier
    %place = memref.load %places[%t] : memref<?xindex>
    %w = memref.load %tile[%place] : memref<32xi64, #gpu.address_space<workgroup>>
    memref.store %w, %x[%t] : memref<?xi64>
    gpu.return
  }
}
// -----
// Bytes in shared memory are aligned for what a view makes of them.
// PTX: \.shared \.align 8 \.b8 \w+\[256\]
gpu.module @kernels {
  gpu.func @viewed(%x: memref<?xf64>) workgroup(%bytes: memref<256xi8, #gpu.address_space<workgroup>>) kernel {
    %c0 = arith.constant 0 : index
    %t = gpu.thread_id x
    %tile = memref.view %bytes[%c0][] : memref<256xi8, #gpu.address_space<workgroup>> to memref<32xf64, #gpu.address_space<workgroup>>
    %v = memref.load %x[%t] : memref<?xf64>
    memref.store %v, %tile[%t] : memref<32xf64, #gpu.address_space<workgroup>>
    gpu.barrier
    %first = memref.load %tile[%c0] : memref<32xf64, #gpu.address_space<workgroup>>
    memref.store %first, %x[%t] : memref<?xf64>
    gpu.return
  }
}
// -----
// A tensor map that comes by address is acquired before its first use.
// CHIP: sm_90
// PTX: \.version 8\.3
// PTX: (?s)fence\.proxy\.tensormap::generic\.acquire\.sys \[%rd\d+\], 128;.*prefetch\.tensormap
!Map = !nvgpu.tensormap.descriptor<tensor = memref<8x16xf16, 3>, swizzle = none, l2promo = none, oob = zero, interleave = none>
gpu.module @kernels {
  gpu.func @early(%map: !Map) kernel {
    nvgpu.tma.prefetch.descriptor %map : !Map
    gpu.return
  }
}
// -----
// A run's code for allocations of a bounded and of a loaded size assembles too.
// PTX: alloca\.u64
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @loaded(%x: memref<?xindex>, %at: index) {
      %size = memref.load %x[%at] : memref<?xindex>
      %own = memref.alloca(%size) : memref<?xindex>
      memref.copy %x, %own : memref<?xindex> to memref<?xindex>
      %v = memref.load %own[%at] : memref<?xindex>
      memref.store %v, %x[%size] : memref<?xindex>
      return
    }
    gpu.func @stacks(%x: memref<?xindex>, %n: index) kernel {
      %t = gpu.thread_id x
      scf.for %i = %t to %n step %n {
        %own = memref.alloca(%i) : memref<?xindex>
        func.call @loaded(%own, %t) : (memref<?xindex>, index) -> ()
        func.call @loaded(%x, %i) : (memref<?xindex>, index) -> ()
      }
      gpu.return
    }
  }
  func.func @main(%x: memref<?xindex>, %n: index) {
    gpu.launch_func @kernels::@stacks blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%x : memref<?xindex>, %n : index)
    return
  }
}
