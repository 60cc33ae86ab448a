// A mask that the source gives costs nothing.
extern "C" __global__ void k(float *x, int rounds) {
    float v = x[threadIdx.x];
    for (int r = 0; r < rounds + threadIdx.x / 32; r++) v = 0.5f * (v + __shfl_xor_sync(~0u, v, 1));
    x[threadIdx.x] = v;
}
