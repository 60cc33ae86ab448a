// RUN: ptx %s --plan=plan.json --remarks 2> remarks | FileCheck %s
// RUN: ! grep 'as `keep_.*rows staged' remarks

// A whole warp and a part of one, with two tiles of columns and three left over. The sums keep their order.
// RUN: launch='--fp=strict --kernel=prefix --block=40 zeros:f32:2479 random:f32:2479 37 67'; \
// RUN:   kopt check %s $launch --entry=$(entry_with 'rows staged' %s $launch) | grep '^ok'
// The chooser takes it for odd rows, and not for those that wide accesses serve.
// RUN: launch='--kernel=prefix --grid=4 --block=64 zeros:f32:262144 zeros:f32:262144 256'; \
// RUN:   staged=$(entry_with 'rows staged' %s $launch 1023); \
// RUN:   kopt run %s --on=sim --dry-run $launch 1023 | grep "\"$staged\""; \
// RUN:   kopt run %s --on=sim --dry-run $launch 1024 | (! grep "\"$staged\"")
// CHECK: .shared .align 16 .b8 prefix__plan{{.*}}[8448];
kernel void prefix(global float *out, global const float *in, int rows, int cols) {
  int r = get_global_id(0);
  if (r >= rows) return;
  float sum = 0;
  for (int c = 0; c < cols; c++) out[r * cols + c] = sum += in[r * cols + c];
}

// In place, from the second column on.
// RUN: run_with 'rows staged' %s --kernel=decay --block=64 random:i32:4480 64 70
kernel void decay(global int *x, int rows, int cols) {
  int r = get_global_id(0), last = 0;
  if (r >= rows) return;
  for (int c = 1; c < cols; c++) x[r * cols + c] = last = last / 2 + x[r * cols + c];
}

// A tile would write back the elements that the source skips.
kernel void keep_conditional(global int *out, int cols) {
  for (int c = 0; c < cols; c++)
    if (c % 3) out[get_global_id(0) * cols + c] = c;
}

kernel void keep_ragged(global float *out, global const float *in, int cols) {
  int r = get_global_id(0);
  float sum = 0;
  for (int c = 0; c < r; c++) sum += in[r * cols + c];
  out[r] = sum;
}
