// A product is rounded for all of its uses or for none, in every mode and across loops. The interpreter fuses
// each `mad` as it stands, so it is left out.
// RUN: expect %s
// on: sim
// run: --kernel=loops zeros:f32:3 list:f32:-3.4028235e38,-3.4028235e38,-3.4028235e38 0.08838835 3
// want: arg0 = [1, 1, 1]
// run: --kernel=loops --fp=contract zeros:f32:3 list:f32:-3.4028235e38,-3.4028235e38,-3.4028235e38 0.08838835 3
// want: arg0 = [1, 1, 1]
// run: --kernel=loops --fp=fast zeros:f32:3 list:f32:-3.4028235e38,-3.4028235e38,-3.4028235e38 0.08838835 3
// want: arg0 = [1, 1, 1]
kernel void loops(global float *out, global const float *in, float scale, int n) {
  float peak = -INFINITY;
  for (int j = 0; j < n; j++) peak = fmax(peak, in[j] * scale);
  for (int j = 0; j < n; j++) out[j] = exp(in[j] * scale - peak);
}

// run: --kernel=itself --fp=contract zeros:f32:2 1.000244140625 1
// want: arg0 = [0, 0]
kernel void itself(global float *out, float x, int flag) {
  float p = x * x, q = p * -1.0f;
  out[0] = p + q;
  volatile float kept = p;
  if (flag) out[1] = kept - p;
}

// Where every use is a sum, all of them fuse.
// run: --kernel=butterfly --fp=contract zeros:f32:3 1.000244140625 1.00048828125
// want: arg0 = [5.9604645e-8, -5.9604645e-8, -5.9604645e-8]
// RUN: kopt %s --fp=contract --pipeline=spmd-opt --remarks 2> remarks | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK < remarks
// CHECK-LABEL: @butterfly
// CHECK-NOT: mulf
// REMARK: not fused: line {{[0-9]+}} needs this product rounded
kernel void butterfly(global float *out, float x, float c) {
  float p = x * x;
  out[0] = p - c;
  out[1] = c - p;
  out[2] = -p + c;
}
