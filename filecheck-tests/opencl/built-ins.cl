// With constant arguments each built-in folds to its value, which the PTX shows.
// RUN: ptx %s | FileCheck %s

#define VALUE(name, type, expression) kernel void name(volatile global type *out) { *out = expression; }

// CHECK-LABEL: .entry signed_min
// CHECK: ], -1;
VALUE(signed_min, int, min(-1, 1))
// CHECK-LABEL: .entry unsigned_min
// CHECK: ], 1;
VALUE(unsigned_min, uint, min(0xffffffffu, 1u))
// CHECK-LABEL: .entry difference
// CHECK: ], 255;
VALUE(difference, uint, abs_diff((char)-128, (char)127))
// CHECK-LABEL: .entry high_product
// CHECK: ], -2;
VALUE(high_product, int, mul_hi(INT_MIN, 4))
// CHECK-LABEL: .entry averages
// CHECK: ], 2147483647;
VALUE(averages, int, rhadd(INT_MAX, hadd(INT_MAX, INT_MAX - 1)))
// CHECK-LABEL: .entry saturated_sum
// CHECK: ], -32768;
VALUE(saturated_sum, int, add_sat((short)-30000, (short)-30000))
// CHECK-LABEL: .entry saturated_difference
// CHECK: ], 127;
VALUE(saturated_difference, int, sub_sat((char)0, (char)-128))
// CHECK-LABEL: .entry rotated
// CHECK: ], 3;
VALUE(rotated, uint, rotate((uchar)0x81, (uchar)9))
// CHECK-LABEL: .entry leading_zeros
// CHECK: ], 16;
VALUE(leading_zeros, int, clz((short)0))
// CHECK-LABEL: .entry saturated_float
// CHECK: ], 2147483647;
VALUE(saturated_float, int, convert_int_sat(3e9f))
// CHECK-LABEL: .entry saturated_nan
// CHECK: ], 0;
VALUE(saturated_nan, int, convert_uchar_sat(NAN))
// CHECK-LABEL: .entry rounded_to_even
// CHECK: ], 6;
VALUE(rounded_to_even, int, convert_int_rte(2.5f) + convert_int_rte(3.5f))
// CHECK-LABEL: .entry saturated_sign
// CHECK: ], 0;
VALUE(saturated_sign, uint, convert_uint_sat(-5))
// A vector's true is -1, and its select looks at the sign.
// CHECK-LABEL: .entry vector_truth
// CHECK: ], -9;
VALUE(vector_truth, int, 10 * isless((float2)1, (float2)2).y + isless(1.0f, 2.0f))
// CHECK-LABEL: .entry vector_select
// CHECK: ], 32;
VALUE(vector_select, int, 10 * select((int2)(3, 3), (int2)(2, 2), (int2)(1, -1)).x + select(3, 2, 1))
// 0x04030201
// CHECK-LABEL: .entry reinterpreted
// CHECK: ], 67305985;
VALUE(reinterpreted, int, as_int((char4)(4, 3, 2, 1).wzyx))
// CHECK-LABEL: .entry geometry
// CHECK: ], 59;
VALUE(geometry, int, dot((float3)(1, 2, 3), (float3)(4, 5, 6)) - 9 * cross((float3)(1, 2, 3), (float3)(4, 5, 6)).z)
// The square overflows, and the length does not.
// CHECK-LABEL: .entry long_side
// CHECK: ], 5;
VALUE(long_side, int, length((float2)(0x3p100f, 0x4p100f)) * 0x1p-100f)
// CHECK-LABEL: .entry blend
// CHECK: ], 13;
VALUE(blend, int, mix(10.0f, 22.0f, clamp(0.1f, 0.25f, 1.0f)))
