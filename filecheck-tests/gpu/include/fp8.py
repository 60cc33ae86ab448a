"""Checks a kernel that rounds to `FP8` and extends again, with each format in that word's place.

fp8.py FILE
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

# The bits of the fraction, the bias, and the first code that is not finite.
FORMATS = {"f8E4M3FN": (3, 7, 0x7F), "f8E5M2": (2, 15, 0x7C)}


def check(name, fraction, bias, limit):
    exponent, rest = np.divmod(np.arange(limit + 1), 1 << fraction)
    values = np.ldexp(rest + (exponent > 0) * (1 << fraction), np.maximum(exponent, 1) - bias - fraction)
    ties = ((values[:-1] + values[1:]) / 2).astype("f4")
    sizes = np.concatenate([values, ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [1e30, np.inf, 1e-30]])
    below, above = (np.searchsorted(ties, sizes, side) for side in ("left", "right"))
    codes = np.append(np.where(below % 2, above, below), 0x7F)
    decoded = np.append(values[:-1], [np.inf if limit < 0x7F else np.nan, *[np.nan] * 3])[codes]
    reals = np.append(sizes, np.nan).astype("f4")

    Path("k.mlir").write_text(Path(sys.argv[1]).read_text().replace("FP8", name))
    np.save("reals", np.concatenate([reals, -reals]))
    buffers = ["reals.npy", f"zeros:i8:{2 * len(reals)}", f"zeros:f32:{2 * len(reals)}"]
    for machine in ["interp", "sim", *os.environ.get("GPU", "").split()]:
        flags = [f"--on={machine}", f"--block={len(reals)}", "--out-dir=out"]
        subprocess.run(["kopt", "run", "k.mlir", *flags, *buffers], check=True)
        np.testing.assert_array_equal(np.load("out/arg1.npy").view("u1"), np.concatenate([codes, codes | 0x80]), name)
        np.testing.assert_array_equal(np.load("out/arg2.npy"), np.concatenate([decoded, -decoded]), name)


for name, layout in FORMATS.items():
    check(name, *layout)
