// RUN: ptx --chip=sm_90 --plan=plan.json %s | FileCheck %s
// RUN: launch='--chip=sm_90 --grid=2 --block=32 zeros:f32:61 iota:f32:61 61'; ON=sim run %s $launch --no-plan > want; \
// RUN:   ON="sim" run %s $launch --entry=twice__plan2 | diff want -

// One wait serves all of a thread's instances, and no load moves above it or takes the read-only path.
// CHECK-LABEL: .entry twice__plan1(
// CHECK-NOT: ld.global
// CHECK: griddepcontrol.wait
// CHECK-NOT: griddepcontrol
// CHECK: ld.global.v4
extern "C" __global__ void twice(float *out, const float *in, int n) {
    asm volatile("griddepcontrol.launch_dependents;");
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    asm volatile("griddepcontrol.wait;" ::: "memory");
    out[i] = 2 * in[i];
}
