// One kernel's refusal does not keep another from being run.
// RUN: expect %s
// run: --kernel=plain --block=2 zeros:i32:2
// want: arg0 = [0, 1]
kernel void plain(global int *out) { out[get_global_id(0)] = get_global_id(0); }
kernel void pictured(global float4 *out, read_only image2d_t picture) { out[0] = read_imagef(picture, (int2)(0, 0)); }
