// RUN: kopt --pipeline=import %s | FileCheck %s --implicit-check-not=host --implicit-check-not=' cf.' --implicit-check-not=call
// RUN: ptx --module=second --bare-ptr %s | FileCheck %s --check-prefix=SECOND

module attributes {gpu.container_module} {
  func.func @host() {
    return
  }

  gpu.module @first {
    func.func @magnitude(%x: f32) -> f32 {
      %zero = arith.constant 0.0 : f32
      %negative = arith.cmpf olt, %x, %zero : f32
      cf.cond_br %negative, ^flip, ^done(%x : f32)
    ^flip:
      %flipped = arith.negf %x : f32
      cf.br ^done(%flipped : f32)
    ^done(%result: f32):
      return %result : f32
    }

    // A callee with branches is inlined, inside an scf.if too.
    // CHECK-LABEL: func.func @first__run
    // CHECK: scf.if
    // CHECK: arith.negf
    gpu.func @run(%out: memref<f32>, %x: f32, %wanted: i1) kernel {
      scf.if %wanted {
        %y = func.call @magnitude(%x) : (f32) -> f32
        memref.store %y, %out[] : memref<f32>
      }
      gpu.return
    }
  }

  gpu.module @second {
    // Not even upstream's lower-affine gets to fold the sine with the host's libm.
    // CHECK-LABEL: func.func @second__run
    // CHECK: math.sin
    // SECOND: .entry run(
    // SECOND-NEXT: run_param_0
    // SECOND-NEXT: )
    // SECOND-NOT: .entry
    gpu.func @run(%out: memref<64xf32>) kernel {
      %x = arith.constant 1.0 : f32
      %y = math.sin %x : f32
      %thread = gpu.thread_id x
      %i = affine.apply affine_map<(d) -> (2 * d)>(%thread)
      memref.store %y, %out[%i] : memref<64xf32>
      gpu.return
    }
  }
}
