typedef struct { float w, x, y, z; } quat;

__kernel void quaternions(__global quat *out, __global const quat *p, __global const quat *q, int n) {
  int i = get_global_id(0);
  if (i >= n)
    return;
  quat a = p[i], b = q[i], c;
  c.w = a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z;
  c.x = a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y;
  c.y = a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x;
  c.z = a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w;
  out[i] = c;
}
