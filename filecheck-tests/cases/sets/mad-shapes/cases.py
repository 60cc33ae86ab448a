"""Fusing must keep the signs. The numbers are small, so no rounding takes place."""

import numpy as np

from case import Case

a, b, c, d, e = 3.0, -5.0, 7.0, 11.0, 200.0
RESULTS = {
    "add": [a * b + c],
    "add_twice": [a * b + c, a * b + d],
    "add_right": [c + a * b],
    "sub": [a * b - c],
    "sub_twice": [a * b - c, a * b - d],
    "sub_from": [c - a * b],
    "sub_from_twice": [c - a * b, d - a * b],
    "neg_sub": [-(a * b) - c],
    "neg_sub_twice": [-(a * b) - c, -(a * b) - d],
    "neg_sub_and_sub": [-(a * b) - c, a * b - d],
    "fma_sub": [a * b + c * d - e],
    "sub_fma": [e - (a * b + c * d)],
    "sum_sub": [a * b + c * d - e],
    "sub_sum": [e - (a * b + c * d)],
}

CASES = [
    Case(
        name,
        "shapes.mlir",
        f"mad_{name}",
        1,
        1,
        [np.float32([77, 77]), a, b, c, d, e],
        {0: ([*want, 77])[:2]},
        ways=("sim",),
    )
    for name, want in RESULTS.items()
]
