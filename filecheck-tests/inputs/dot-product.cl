// cl_khr_integer_dot_product.
// RUN: expect %s
// run: -cl-std=CL3.0 list:i32:16909060
// want: arg0 = [30]
kernel void k(global int *x) { x[0] = dot_4x8packed_ss_int(x[0], x[0]); }
