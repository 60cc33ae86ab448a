"""Rounding, flags, work-item numbers and parameters."""

import numpy as np
from numpy import inf, nan
from numpy.ma import array as masked

from case import Case

f32, i32 = np.float32, np.int32
A, C, FUSED = 1 + 2**-12, -(1 + 2**-11), 2**-24  # a*a+c is 0 if the product is rounded, FUSED if not


def blank(count, dtype=f32):
    return np.full(count, 77, dtype)


x = f32([-0.0, 0.0, nan, inf, -5.0, 5.0, 1e-40, 1.0])
y = f32([0.0, 0.0, 1.0, 1.0, -5.0, nan, 3e-40, inf])
identities = np.stack(
    [x + f32(0), x * f32(0), x - x, f32(0) - x, -(x - y), np.where(x == x, 1, 2), np.where(~(x < y), 1, 2), x / f32(3)],
    axis=1,
)

iz, iy, ix = np.indices((4 * 2, 2 * 3, 3 * 5))

inner = np.dtype([("tag", "i1"), ("pair", "i4", 2)], align=True)
outer = np.dtype([("count", "i2"), ("inner", inner, 2), ("total", "i8")], align=True)
struct = np.zeros(1, outer)
struct[0] = (-3, [(5, (100, 200)), (-7, (300, 400))], 2**40)
by_value = [-2 + -3 * (5, -7)[i & 1] + (100, 300, 200, 400)[i] + i + 2**40 + i + 9000 for i in range(4)]

tx = f32([0.1, -0.7, 1.0, 1.5, -2.5, 3.0, 10.0, -100.0])
ty = f32([1.0, 2.0, -1.0, 0.0, -0.5, 4.0, -30.0, 0.25])
wide = tx.astype("f8")

CASES = [
    Case("strict-does-not-fuse", "rounding.cl", "square_plus", 1, 1, [blank(1), f32([A, C])], {0: [0]}, "--fp=strict"),
    Case("pragma-does-not-fuse", "rounding.cl", "square_plus_no_contract", 1, 1, [blank(1), f32([A, C])], {0: [0]}),
    Case("fma-stays-fused", "rounding.cl", "both", 1, 1, [blank(2), f32([A, C])], {0: [FUSED, 0]}, "--fp=strict"),
    Case(
        "strict-overrides-flags",
        "flags.mlir",
        "fast_beside_strict",
        1,
        1,
        [blank(3), A, C],
        {0: [0, 0, FUSED]},
        "--fp=strict",
    ),
    Case(
        "fast-beside-strict",
        "flags.mlir",
        "fast_beside_strict",
        1,
        1,
        [blank(3), A, C],
        {0: masked([0, 0, FUSED], mask=[1, 0, 0])},
    ),
    Case(
        "fast-beside-strict-llvm",
        "flags.ll",
        "fast_beside_strict",
        1,
        1,
        [blank(2), 1.0, 2.0**40],
        {0: masked([0.0, 0.0], mask=[1, 0])},
    ),
    Case(
        "reassoc-constants",
        "flags.mlir",
        "reassoc_constants",
        1,
        1,
        [blank(5), 5.0],
        {0: masked([0, 0, 1, 5, 5], mask=[1, 0, 0, 0, 0])},
    ),
    Case(
        "nsw-beside-wrapping",
        "flags.mlir",
        "nsw_beside_wrapping",
        1,
        3,
        [blank(3, i32), blank(3, i32), i32([-1, 2**31 - 2, 2**31 - 1])],
        {0: [0, 2**31 - 1, 2**31 - 1], 1: [1, 1, 0]},
    ),
    Case("zeros-and-nans", "rounding.cl", "identities", 1, 8, [blank(64), x, y], {0: identities}),
    Case(
        "global-id-3d",
        "launch.cl",
        "ids",
        "3,2,4",
        "5,3,2",
        [blank(ix.size, np.uint32)],
        {0: 10000 * iz + 100 * iy + ix},
    ),
    Case(
        "nested-struct", "launch.cl", "by_value", 1, 4, [blank(4, np.int64), -2, struct.view("u1"), 9000], {0: by_value}
    ),
    Case(
        "trig",
        "trig.cl",
        "trig",
        2,
        4,
        [blank(8), blank(8), blank(8), tx, ty],
        {0: np.tan(wide), 1: np.arctan(wide), 2: np.arctan2(ty, wide)},
        ways=("host", "sim", "interp"),
        ulp=6,
    ),
]
