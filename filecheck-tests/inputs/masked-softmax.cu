// A row that is all masked, in CUDA.
// RUN: expect %s
// run: zeros:f32:2 list:f32:-3.4028235e38,-3.4028235e38 0.08838835
// want: arg0 = [0.5, 0.5]
extern "C" __global__ void k(float *out, const float *in, float scale) {
    float a = in[0] * scale, b = in[1] * scale, peak = fmaxf(a, b);
    float x = expf(a - peak), y = expf(b - peak);
    out[0] = x / (x + y);
    out[1] = y / (x + y);
}
