"""Multiplies one tile in each format, from global memory and through shared memory, and compares with NumPy."""

import os
import subprocess
from itertools import product
from pathlib import Path

import numpy as np

# Each format's element, and NumPy's types of its two factors. NumPy has no bf16, so that is cut from f32.
FORMATS = {
    "f16": ("f16", "f2", "f2"),
    "bf16": ("bf16", "f4", "f4"),
    "tf32": ("f32", "f4", "f4"),
    "s8": ("i8", "i1", "i1"),
    "u8": ("i8", "u1", "u1"),
    "s8u8": ("i8", "i1", "u1"),
    "u8s8": ("i8", "u1", "i1"),
}
RANDOM = np.random.default_rng(0)


def kernel(name, element, depth):
    """Sums four products, with each factor as it is and transposed: two from each memory. `%in` holds the tiles."""
    total, size = "i32" if element == "i8" else "f32", 32 // depth
    left, right, sums = (
        f"vector<{count}>" for count in (f"{16 // size}x{element}", f"{8 // size}x{element}", f"4x{total}")
    )
    lines = []
    for step, (space, is_transposed) in enumerate(product(["global", "shared"], [False, True])):
        layout, start = ("transposed", 768) if is_transposed else ("", 0)
        strides = (16, depth) if is_transposed else (depth, 8)
        for fragment, ty, offset, stride in zip(["left", "right"], [left, right], [0, 512], strides, strict=True):
            align = min(16, stride * size)
            lines += [
                f"%{fragment}_offset{step} = arith.constant {start + offset} : i64",
                f"%{fragment}_stride{step} = arith.constant {stride} : i32",
                f"%{fragment}_at{step} = spmd.ptradd %{space}, %{fragment}_offset{step} : !spmd.ptr<{space}>",
                f"%{fragment}{step} = spmd.matrix_load {fragment} %{fragment}_at{step}, %{fragment}_stride{step}",
                f"    {layout} align {align} : !spmd.ptr<{space}> -> {ty}",
            ]
        lines.append(
            f"%sum{step + 1} = spmd.matmul {name} %left{step}, %right{step}, %sum{step} : {left}, {right}, {sums}"
        )
    body = "\n".join(lines)
    return f"""spmd.global shared @tiles size 1536 align 16
    func.func @k(%global: !spmd.ptr<global>, %c: !spmd.ptr<global>) attributes {{spmd.kernel}} {{
      %shared = spmd.address_of @tiles : !spmd.ptr<shared>
      %all = arith.constant 16 : i32
      %step = arith.constant 512 : i64
      %end = arith.constant 1536 : i64
      %size = arith.constant 16 : i64
      %lane = spmd.thread_id x : i64
      %first = arith.muli %lane, %size : i64
      scf.for %offset = %first to %end step %step : i64 {{
        %to = spmd.ptradd %shared, %offset : !spmd.ptr<shared>
        %from = spmd.ptradd %global, %offset : !spmd.ptr<global>
        spmd.copy_async %to, %from, %all size 16 : !spmd.ptr<shared>, !spmd.ptr<global>
      }}
      spmd.commit_copies
      spmd.wait_copies pending 0
      spmd.barrier gang
      %eight = arith.constant 8 : i32
      %sum0 = spmd.matrix_load sum %c, %eight : !spmd.ptr<global> -> {sums}
      {body}
      spmd.barrier gang
      spmd.matrix_store sum %c, %all, %sum4 transposed : !spmd.ptr<global>, {sums}
      return
    }}"""


for name, (element, *dtypes) in FORMATS.items():
    depth = {"i8": 32, "f32": 8}.get(element, 16)
    shapes = zip(dtypes, [(16, depth), (depth, 8)], strict=True)
    a, b = (
        RANDOM.integers(*((120, 140) if dtype == "u1" else (-9, 10)), shape).astype(dtype) for dtype, shape in shapes
    )
    c = RANDOM.integers(-9, 10, (16, 8)).astype("i4" if element == "i8" else "f4")
    want = (c + 4 * (a.astype("f8") @ b)).T.reshape(16, 8)
    tiles = [np.ascontiguousarray(tile) for tile in (a, b, a.T, b.T)]
    tiles = [(tile.view("u4") >> 16).astype("u2") if name == "bf16" else tile for tile in tiles]
    np.save("in", np.concatenate([tile.view("u1").ravel() for tile in tiles]))
    np.save("c", c)
    Path("k.mlir").write_text(kernel(name, element, depth))
    machines = [
        ("interp", 80),
        ("sim", 80),
        ("sim", 75),
        ("sim", 70),
        *((it, 80) for it in os.environ.get("GPU", "").split()),
    ]
    for machine, chip in machines:
        flags = [f"--on={machine}", f"--chip=sm_{chip}", "--block=32", "--out-dir=out"]
        subprocess.run(["kopt", "run", "k.mlir", *flags, "in.npy", "c.npy"], check=True)
        np.testing.assert_array_equal(np.load("out/arg1.npy"), want, f"{name} for sm_{chip} on {machine}")
    for chip in ["sm_75", "sm_80"]:
        subprocess.run(["kopt", "k.mlir", f"--chip={chip}", "-o", "k.ptx"], check=True)
        subprocess.run(["ptxas", "-O0", f"-arch={chip}", "k.ptx", "-o", os.devnull], check=True)
        assert ("mma.sync" in Path("k.ptx").read_text()) == (chip == "sm_80" or name not in ("bf16", "tf32")), name
