// One work-group of WG work-items for each row, with two trees in one array.
#define WG 256

__kernel void softmax(__global float *out, __global const float *in, int cols) {
  __local float tmp[WG];
  int row = get_group_id(0), l = get_local_id(0);
  float top = -1e30f, sum = 0.0f;
  for (int c = l; c < cols; c += WG)
    top = fmax(top, in[row * cols + c]);
  tmp[l] = top;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = WG / 2; s > 0; s /= 2) {
    if (l < s)
      tmp[l] = fmax(tmp[l], tmp[l + s]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  top = tmp[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int c = l; c < cols; c += WG)
    sum += exp(in[row * cols + c] - top);
  tmp[l] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = WG / 2; s > 0; s /= 2) {
    if (l < s)
      tmp[l] += tmp[l + s];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int c = l; c < cols; c += WG)
    out[row * cols + c] = exp(in[row * cols + c] - top) / tmp[0];
}
