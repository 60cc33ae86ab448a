// Comparisons and averages of packed bytes and halfwords become arithmetic on whole words.
// RUN: expect %s
// run: --block=4 zeros:u32:4 zeros:u32:4 zeros:u32:4 zeros:u32:4 zeros:u32:4 zeros:u32:4 zeros:u32:4 zeros:u32:4 list:u32:0x80007f01,0xff7f8000,0xff0180,0x7fff8001,0x7f00ff01,0xff80817f,0x1fe0081,0x80007fff
// want: arg0 = [4278255360, 16777215, 4294967295, 4294967295]
// want: arg1 = [0, 0, 0, 0]
// want: arg2 = [65793, 16842752, 65792, 16777217]
// want: arg3 = [16777216, 0, 65792, 65792]
// want: arg4 = [65536, 65537, 65536, 1]
// want: arg5 = [65535, 4294967295, 4294901760, 4294901760]
// want: arg6 = [4278206209, 4294934592, 33423744, 4294967040]
// want: arg7 = [2139143937, 4286611648, 25100545, 2147516416]
// compile:
// lacks: vset|vavrg
typedef unsigned *Words;
extern "C" __global__ void k(Words p, Words q, Words r, Words s, Words t, Words u, Words v, Words w, Words in) {
  unsigned i = threadIdx.x, a = in[i], b = in[4 + i];
  p[i] = __vcmpne4(a, b);
  q[i] = __vseteq2(a, b);
  r[i] = __vsetges4(a, b);
  s[i] = __vsetgtu4(a, b);
  t[i] = __vsetles2(a, b);
  u[i] = __vcmpltu2(a, b);
  v[i] = __vavgs4(a, b);
  w[i] = __vavgu2(a, b);
}
