// A slow `double` pipe does not hide the gain of merged accesses: PTX for sm_75 also runs on chips with a fast one.

// RUN: for chip in sm_75 sm_90 sm_120; do ptx %s --chip=$chip --plan=plan.json | FileCheck %s || exit; done

// CHECK: .entry scale__plan1(
// CHECK: ld.global{{.*}}.v2.b64
kernel void scale(global double *y, global const double *x, double a, int n) {
  int i = get_global_id(0);
  if (i < n)
    y[i] = (a * x[i] + 1) * (x[i] - a) * x[i];
}
