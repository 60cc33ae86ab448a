// RUN: ptx %s -cl-std=CL2.0 --plan=plan.json | FileCheck %s

// A tile of an image, with sides that no tile divides.
// RUN: launch='-cl-std=CL2.0 --kernel=image --grid=2,2 --block=16,4 zeros:i32:25 random:u8:168 24 7'; \
// RUN:   run_with combined %s $launch; \
// RUN:   kopt check %s $launch --entry=$(entry_with combined %s $launch) | grep '^ok'
// CHECK-LABEL: .entry image__plan1(
// CHECK: {{(red|atom)\..*shared.*add}}
kernel void image(global uint *bins, global const uchar *pixels, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < width && y < height) atomic_inc(&bins[pixels[y * width + x] >> 2]);
}

// The sum wraps, and the mask has no instance that changes it.
// RUN: run_with combined %s -cl-std=CL2.0 --kernel=wraps --block=4 list:i32:1,6 list:i32:2147483647,2147483647,7 3 \
// RUN:   | grep -F 'arg0: i32[2] = [-4, 6]'
kernel void wraps(global int *out, global const int *x, uint n) {
  size_t i = get_global_id(0);
  if (i < n) {
    atomic_sub(&out[0], x[i]);
    atomic_and(&out[1], x[i]);
  }
}
