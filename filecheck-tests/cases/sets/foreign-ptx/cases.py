"""nvcc's PTX on the simulator. Each kernel that must fault also runs with harmless arguments."""

import numpy as np

from case import Case

x = np.arange(100, dtype=np.float32)
ints = np.arange(384, dtype=np.int32) ** 2 - 5000
big = np.arange(1, 41, dtype=np.uint64) * np.uint64(3**21)


def case(name, kernel, grid, block, args, want):
    return Case(name, "kernels.cu", kernel, grid, block, args, want, ways=("sim",))


CASES = [
    case("scale", "scale", 2, 64, [x + 1, x, -2.5, 100], {0: -2.5 * x + x + 1}),
    case("out-of-bounds", "scale", 2, 64, [x + 1, x, -2.5, 101], None),
    case("total", "total", 3, 128, [np.int32([0]), ints], {0: [ints.sum()]}),
    case("gcd", "gcd", 1, 40, [0 * big, big, 6**20], {0: np.gcd(big, np.uint64(6**20))}),
    case("aligned", "wide_load", 1, 1, [x[:1], x, 8], {0: [38]}),
    case("misaligned", "wide_load", 1, 1, [x[:1], x, 9], None),
    case("one-barrier", "two_barriers", 1, 64, [ints[:64], 64], {0: np.ones(64)}),
    case("deadlock", "two_barriers", 1, 64, [ints[:64], 32], None),
]
