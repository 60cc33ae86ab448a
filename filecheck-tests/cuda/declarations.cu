// What CUDA declares of a kernel or variable reaches the PTX.
// RUN: ptx %s --chip=sm_90 --max-registers=40 | FileCheck %s
// CHECK: .version {{8\.[1-9]|9}}
// CHECK: .attribute(.managed){{.*}} counter
__managed__ int counter;

// CHECK-LABEL: .entry plain(
// CHECK: .maxnreg 40
extern "C" __global__ void plain() { counter++; }

// CHECK-LABEL: .entry own_limit(
// CHECK: .maxnreg 24
extern "C" __global__ void __maxnreg__(24) own_limit() {}

// CHECK-LABEL: .entry clustered(
// CHECK: .reqnctapercluster 2
extern "C" __global__ void __cluster_dims__(2) clustered() {}

// CHECK-LABEL: .entry large(
// CHECK-NEXT: [8000]
// CHECK-NOT: st.local
struct Table { int cells[2000]; };
extern "C" __global__ void large(const __grid_constant__ Table table) { counter = table.cells[threadIdx.x]; }
