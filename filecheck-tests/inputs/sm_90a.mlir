// A chip's own features.
// RUN: expect %s
// compile: 
// has: \.target sm_90a
module attributes {gpu.container_module} {
  gpu.module @m [#nvvm.target<chip = "sm_90a", features = "+ptx80">] {
    gpu.func @k() kernel { gpu.return }
  }
}
