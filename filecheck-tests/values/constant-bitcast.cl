// A constant vector that clang leaves as an expression.
// RUN: expect %s
// run: list:u32:0,0,1,2
// want: arg0 = [4278124287, 4278124288, 1, 2]
kernel void k(global uint2 *p) { p[0] = p[1] + as_uint2((uchar8)(0xfe)); }
