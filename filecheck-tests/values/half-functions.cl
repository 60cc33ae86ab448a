// Each `half_` function is within 8192 ulp, also where the hardware's approximation is not.
// RUN: expect %s
// run: --block=6 zeros:i32:6 list:f32:1.0000001,0.9999999,3.1415927,65535.0,1e-3,5e37
// want: arg0 = [0, 0, 0, 0, 0, 0]
static int is_far(float found, float exact) { return !(found == exact || fabs(found - exact) <= 0x1p-11f * fabs(exact)); }
kernel void k(global int *far, global const float *in) {
  float x = in[get_global_id(0)], angle = fmin(x, 65536.f);
  far[get_global_id(0)] = is_far(half_log(x), log(x)) | is_far(half_log2(x), log2(x)) << 1 |
    is_far(half_sin(angle), sin(angle)) << 2 | is_far(half_tan(angle), tan(angle)) << 3 |
    is_far(half_powr(x, 1e6f), powr(x, 1e6f)) << 4 | is_far(half_divide(x, 4 * x), 0.25f) << 5 |
    is_far(half_recip(x), 1 / x) << 6 | is_far(half_rsqrt(x), rsqrt(x)) << 7;
}
