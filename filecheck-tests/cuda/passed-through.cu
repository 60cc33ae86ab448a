// Textures, clusters, named barriers and bulk copies pass through.
// RUN: ptx %s --chip=sm_90 | FileCheck %s
// RUN: exits 1 kopt run %s --chip=sm_90 --kernel=named --on=interp | FileCheck %s --check-prefix=INTERPRETER
#include <cooperative_groups.h>

// CHECK-LABEL: .entry sampled(
// CHECK: tex.2d.v4.f32.f32
extern "C" __global__ void sampled(float *out, cudaTextureObject_t image) { *out = tex2D<float>(image, out[1], 2); }

// CHECK-LABEL: .entry neighbour(
// CHECK: st.shared
// CHECK: barrier.cluster.arrive
// CHECK: barrier.cluster.wait
// CHECK: mapa
extern "C" __global__ void __cluster_dims__(2) neighbour(int *out) {
  __shared__ int own;
  auto cluster = cooperative_groups::this_cluster();
  own = blockIdx.x;
  cluster.sync();
  out[blockIdx.x] = *cluster.map_shared_rank(&own, cluster.block_rank() ^ 1);
  cluster.sync();
}

// CHECK-LABEL: .entry named(
// CHECK: bar.sync 1, 64;
// INTERPRETER: passed-through.cu:[[@LINE+1]]:{{[0-9]+}}: error: the interpreter cannot run 'bar.sync 1, 64;'
extern "C" __global__ void named() { asm volatile("bar.sync 1, 64;"); }

// CHECK-LABEL: .entry bulk(
// CHECK: st.shared
// CHECK: cp.async.bulk.global.shared::cta.bulk_group
extern "C" __global__ void bulk(int *out) {
  __shared__ __align__(16) int tile[4];
  tile[threadIdx.x] = 1;
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16;" ::"l"(out),
               "r"(unsigned(__cvta_generic_to_shared(tile))) : "memory");
}
