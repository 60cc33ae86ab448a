"""Runs plain products of matrices, of random types, layouts and shapes, on each entry for the tensor cores.

matmul.py FIRST_SEED COUNT

Small integers make every order of summation exact, so each result must be NumPy's.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

# The C types of the factors and of the sum, and the first chip whose tensor cores take them.
TYPES = [
    ("_Float16", "_Float16", "float", 75),
    ("signed char", "signed char", "int", 75),
    ("__bf16", "__bf16", "float", 80),
    ("float", "float", "float", 80),
    ("unsigned char", "signed char", "int", 75),
    ("_Float16", "_Float16", "_Float16", 75),
    ("unsigned char", "unsigned char", "int", 75),
]
# NumPy has no bf16, so that is cut from f32.
DTYPES = {"_Float16": "f2", "__bf16": "f4", "float": "f4", "signed char": "i1", "unsigned char": "u1", "int": "i4"}


@dataclass(frozen=True)
class Kernel:
    left: str
    right: str
    total: str
    result: str
    index: str
    chip: int
    transposes_a: bool
    transposes_b: bool
    swaps_axes: bool
    clamps_a: bool
    has_bias: bool
    subtracts: bool

    @classmethod
    def draw(cls, seed, random):
        left, right, total, first_chip = TYPES[seed % len(TYPES)]
        result = random.choice(["_Float16", "float"]) if total == "float" else total
        chip = random.choice([chip for chip in (75, 80, 90) if chip >= first_chip])
        traits = (random.random() < chance for chance in (0.5, 0.5, 0.3, 0.3, 0.5, 0.2))
        return cls(left, right, total, result, random.choice(["int", "unsigned", "long"]), chip, *traits)

    def source(self):
        x, y = "yx" if self.swaps_axes else "xy"
        a = "a[i * m + row]" if self.transposes_a else "a[row * k + i]"
        b = "b[col * k + i]" if self.transposes_b else "b[i * n + col]"
        return f"""
            typedef {self.index} Index; typedef {self.left} Left; typedef {self.total} Sum;
            #define ID(axis) blockIdx.axis * blockDim.axis + threadIdx.axis
            extern "C" __global__ void k({self.result} *c, const Left *a, const {self.right} *b, const Sum *bias,
                                         Index m, Index n, Index k) {{
              Index col = ID({x}), row = ID({y}), batch = ID(z);
              if (row >= m || col >= n) return;
              a += batch * m * k, b += batch * k * n, c += batch * m * n;
              Sum sum = {"bias[col]" if self.has_bias else 0};
              for (Index i = 0; i < k; i++) {{
                Left x = {f"{a} > Left(1) ? Left(1) : {a}" if self.clamps_a else a};
                sum {"-" if self.subtracts else "+"}= Sum(x) * Sum({b});
              }}
              c[row * n + col] = {"sum > 0 ? sum : 0" if self.has_bias else "sum"};
            }}"""

    def save_arguments(self, random, batches, m, n, k):
        """Writes the buffers, and returns what `c` must become."""

        def matrix(name, shape):
            low, high = (126, 131) if name == "unsigned char" else (-2, 3)
            return random.integers(low, high, shape).astype(DTYPES[name])

        a, b, bias = matrix(self.left, (batches, m, k)), matrix(self.right, (batches, k, n)), matrix(self.total, n)
        want = (np.minimum(a, 1) if self.clamps_a else a).astype("f8") @ b * (-1 if self.subtracts else 1)
        want = (np.maximum(want + bias, 0) if self.has_bias else want).astype(DTYPES[self.result])
        for name, factor, is_transposed in [("a", a, self.transposes_a), ("b", b, self.transposes_b)]:
            stored = np.ascontiguousarray(np.swapaxes(factor, 1, 2) if is_transposed else factor)
            np.save(name, (stored.view("u4") >> 16).astype("u2") if self.left == "__bf16" else stored)
        np.save("bias", bias)
        np.save("c", np.full_like(want, 77))
        return want


def run(entry, instances, sizes, machine):
    """Launches an entry for this many instances along the kernel's axes."""
    grid = [-(-instances[axis] // side) for axis, side in zip(entry["axes"], entry["tile"], strict=True)]
    block = [side // count for side, count in zip(entry["tile"], entry["instances"], strict=True)]
    launch = [f"--{name}={','.join(map(str, sides))}" for name, sides in [("grid", grid), ("block", block)]]
    flags = [f"--kernel={entry['name']}", f"--on={machine}", "--out-dir=out", "--stats=stats.json", *launch]
    subprocess.run(
        ["kopt", "run", "k.ptx", *flags, "c.npy", "a.npy", "b.npy", "bias.npy", *map(str, sizes)], check=True
    )
    return np.load("out/arg0.npy")


def try_seed(seed):
    random = np.random.default_rng(seed)
    kernel = Kernel.draw(seed, random)
    Path("k.cu").write_text(kernel.source())
    flags = [f"--chip=sm_{kernel.chip}", "--fp=fast", "--tf32", "--plan=plan.json"]
    subprocess.run(["kopt", "k.cu", *flags, "-o", "k.ptx"], check=True)
    bodies = {text.split("(")[0]: text for text in Path("k.ptx").read_text().split(".entry ")}
    entries = json.loads(Path("plan.json").read_text())["kernels"][0]["entries"]
    entries = [entry for entry in entries if "mma.sync" in bodies[entry["name"]]]
    assert len(entries) >= 2, f"seed {seed}: {kernel} lacks an entry for aligned sizes, or one for any"

    for entry in entries:
        granules = {it["parameter"]: it["of"] for it in entry["requires"] if it["kind"] == "multiple"}
        # The second launch has no terms to sum, or fewer than one stage.
        for limits in [(160, 160, 200), (40, 40, 20)]:
            sizes = [int(random.integers(17 if side < 2 else 0, most)) for side, most in enumerate(limits)]
            m, n, k = sizes = [size - size % granules.get(4 + side, 1) for side, size in enumerate(sizes)]
            batches = int(random.integers(1, 3))
            want = kernel.save_arguments(random, batches, m, n, k)
            case = f"seed {seed}: {kernel}, {entry['name']}, {batches} of {m} by {n} by {k}"
            for machine in [*os.environ.get("GPU", "").split(), "sim"]:
                found = run(entry, [m, n, batches] if kernel.swaps_axes else [n, m, batches], sizes, machine)
                np.testing.assert_array_equal(found, want, case)
            assert json.loads(Path("stats.json").read_text())["bank_conflicts"] == 0, f"{case} has bank conflicts"


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        try_seed(seed)
