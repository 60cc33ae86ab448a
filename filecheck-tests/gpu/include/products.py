"""Runs matrix products for tensor cores, and compares them with NumPy's. Small integers make every type exact.

products.py wmma|mma-sync|generated|contract
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

# NumPy has no bf16, so such a matrix arrives as f32.
DTYPES = {"f16": "f2", "bf16": "f4", "f32": "f4", "f64": "f8", "i8": "i1", "si8": "i1", "ui8": "u1", "i32": "i4"}
WORKGROUP = "#gpu.address_space<workgroup>"
RANDOM = np.random.default_rng(0)


def matrices(shape, factor, total):
    """A, B and C for `A @ B + C`."""
    m, n, k = shape
    low, high = (126, 132) if factor == "ui8" else (-4, 5)
    a, b = (RANDOM.integers(low, high, sides).astype(DTYPES[factor]) for sides in [(m, k), (k, n)])
    return a, b, RANDOM.integers(-9, 10, (m, n)).astype(DTYPES[total])


def product(a, b, c):
    return a.astype(float) @ b.astype(float) + c


def tile(array, element):
    return "x".join([*map(str, array.shape), element])


def memref(array):
    return f"memref<{tile(array, ('f' if array.dtype.kind == 'f' else 'i') + str(8 * array.itemsize))}>"


def kernel(arrays, body, attributions=""):
    parameters = ", ".join(f"%{name}: {memref(array)}" for name, array in zip("abc", arrays, strict=True))
    return f"""gpu.module @m {{ gpu.func @k({parameters}) {attributions} kernel {{
        %i0 = arith.constant 0 : index
        {body}
        gpu.return
    }} }}"""


def check(name, text, arrays, want, instruction, chip="sm_80", options=()):
    """The PTX must hold `instruction` and assemble, and the kernel must leave `want` in its last argument."""
    Path("k.mlir").write_text(text)
    subprocess.run(["kopt", "k.mlir", f"--chip={chip}", *options, "-o", "k.ptx"], check=True)
    assert instruction in Path("k.ptx").read_text(), f"{name}: no {instruction}"
    subprocess.run(["ptxas", "-O0", f"-arch={chip}", "k.ptx", "-o", os.devnull], check=True)
    files = [f"{letter}.npy" for letter in "abc"]
    for file, array in zip(files, arrays, strict=True):
        np.save(file, np.ascontiguousarray(array.view("i1") if array.dtype == "u1" else array))
    for machine in ["sim", *os.environ.get("GPU", "").split()]:
        flags = [f"--chip={chip}", f"--on={machine}", "--block=32", "--out-dir=out", *options]
        subprocess.run(["kopt", "run", "k.mlir", *flags, *files], check=True)
        np.testing.assert_array_equal(np.load("out/arg2.npy"), want, f"{name} on {machine}")


def wmma(shape, factor, total, transposed="", chip="sm_80"):
    """The matrices that `transposed` names lie in memory by columns."""
    given = matrices(shape, factor, total)
    arrays = [array.T if name in transposed else array for name, array in zip("abc", given, strict=True)]
    types, places, body = {}, {}, ""
    for name, logical, array, element in zip("abc", given, arrays, [factor, factor, total], strict=True):
        types[name] = f'!gpu.mma_matrix<{tile(logical, element)}, "{name.upper()}Op">'
        places[name] = (
            f"%{name}[%i0, %i0] {{leadDimension = {array.shape[1]} : index{', transpose' * (name in transposed)}}}"
        )
        body += f"%f{name} = gpu.subgroup_mma_load_matrix {places[name]} : {memref(array)} -> {types[name]}\n"
    body += f"""%d = gpu.subgroup_mma_compute %fa, %fb, %fc : {types["a"]}, {types["b"]} -> {types["c"]}
        gpu.subgroup_mma_store_matrix %d, {places["c"]} : {types["c"]}, {memref(arrays[2])}"""
    layouts = ".".join("col" if name in transposed else "row" for name in "ab")
    want = product(*given).T if "c" in transposed else product(*given)
    name = f"wmma {shape} {factor} {total} {transposed}"
    check(name, kernel(arrays, body), arrays, want, f"wmma.mma.sync.aligned.{layouts}", chip)


def elementwise(element, steps):
    """Applies each of `steps`, a name with its meaning, to the result so far, and to `a` or the constant 2 in turn."""
    a, _, c = matrices((16, 16, 16), element, element)
    a[a == 0] = 1
    ty, place = f'!gpu.mma_matrix<16x16x{element}, "COp">', "[%i0, %i0] {leadDimension = 16 : index}"
    body = f"""%number = arith.constant {"2" if element == "i32" else "2.0"} : {element}
        %two = gpu.subgroup_mma_constant_matrix %number : {ty}
        %fa = gpu.subgroup_mma_load_matrix %a{place} : {memref(a)} -> {ty}
        %x0 = gpu.subgroup_mma_load_matrix %c{place} : {memref(c)} -> {ty}\n"""
    want = c.astype(float)
    for number, (name, meaning) in enumerate(steps):
        others = [] if name.startswith("negate") else [[("%fa", a), ("%two", 2)][number % 2]]
        operands = [f"%x{number}", *(value for value, _ in others)]
        signature = f"({', '.join([ty] * len(operands))}) -> {ty}"
        body += f"%x{number + 1} = gpu.subgroup_mma_elementwise {name} {', '.join(operands)} : {signature}\n"
        want = meaning(want, *(value for _, value in others))
    body += f"gpu.subgroup_mma_store_matrix %x{len(steps)}, %c{place} : {ty}, {memref(c)}"
    check(f"elementwise {element}", kernel([a, a, c], body), [a, a, c], want, "wmma.store")


def by_lane(matrix, run):
    """Each lane's registers of a matrix of A's or C's kind, in the ISA's layout. A register has `run` elements."""
    rows, columns = matrix.shape
    tiles = matrix.reshape(rows // 8, 8, columns // (4 * run), 4, run)
    return tiles.transpose(1, 3, 2, 0, 4).reshape(32, -1, run)


def mma_sync(shape, factor, total, chip="sm_80"):
    a, b, c = matrices(shape, factor, total)
    run = {"f16": 2, "bf16": 2, "i8": 4}.get(factor, 1)
    arrays = [by_lane(a, run), by_lane(b.T, run), by_lane(c, 2)]
    types = [
        f"vector<{tile(array[0], element)}>" for array, element in zip(arrays, [factor, factor, total], strict=True)
    ]
    body, place = "%lane = gpu.lane_id\n", "[%lane, %i0, %i0]"
    for name, array, ty in zip("abc", arrays, types, strict=True):
        stored = ty.replace("bf16", "f32")
        body += f"%{name}0 = vector.load %{name}{place} : {memref(array)}, {stored}\n"
        body += f"%f{name} = {'vector.shape_cast' if stored == ty else 'arith.truncf'} %{name}0 : {stored} to {ty}\n"
    attributes = f"mmaShape = {list(shape)}{', tf32Enabled' * (factor == 'f32')}"
    body += f"""%d = nvgpu.mma.sync(%fa, %fb, %fc) {{{attributes}}} : ({", ".join(types)}) -> {types[2]}
        vector.store %d, %c{place} : {memref(arrays[2])}, {types[2]}"""
    instruction = "mma.sync.aligned.m{}n{}k{}".format(*shape)
    check(f"{instruction} {factor}", kernel(arrays, body), arrays, by_lane(product(a, b, c), 2), instruction, chip)


def generated(
    shape, factor, total, instruction, *, nvgpu=False, shared=False, by_columns=True, extend="", steps=1, converts=True
):
    """A loop of `steps` contractions along K, through upstream's `convert-vector-to-gpu`."""
    m, n, k = shape
    a, b, c = matrices((m, n, k * steps), factor, total)
    arrays = [a, b.T if by_columns else b, c]
    types, names = [memref(array) for array in arrays], ["%a", "%b"]
    body, attributions = "", ""
    if shared:
        names, staged = ["%sa", "%sb"], [f"{ty[:-1]}, {WORKGROUP}>" for ty in types[:2]]
        attributions = f"workgroup(%sa: {staged[0]}, %sb: {staged[1]})"
        body = f"""%lane = gpu.lane_id
            %is_first = arith.cmpi eq, %lane, %i0 : index
            scf.if %is_first {{
              memref.copy %a, %sa : {types[0]} to {staged[0]}
              memref.copy %b, %sb : {types[1]} to {staged[1]}
            }}
            gpu.barrier\n"""
        types[:2] = staged
    element = factor.removeprefix("s")
    # wmma takes B as K by N, and mma.sync as N by K.
    sides = [f"{m}x{k}", f"{n}x{k}" if nvgpu else f"{k}x{n}"]
    swap = ", permutation_map = affine_map<(i, j) -> (j, i)>" * (by_columns != nvgpu)
    reads = ""
    for name, source, ty, side, at, extra in zip(
        "ab", names, types[:2], sides, ["%i0, %k", "%i0, %k" if by_columns else "%k, %i0"], ["", swap], strict=True
    ):
        vector = f"vector<{side}x{element}>"
        reads += f"%{name}0 = vector.transfer_read {source}[{at}], %pad {{in_bounds = [true, true]{extra}}}"
        reads += f" : {ty}, {vector}\n"
        if extend:
            reads += f"%{name}1 = arith.{extend} %{name}0 : {vector} to vector<{side}x{total}>\n"
    factors = [f"vector<{side}x{total if extend else element}>" for side in sides]
    maps = ", ".join(f"affine_map<(m, n, k) -> ({it})>" for it in ["m, k", "n, k" if nvgpu else "k, n", "m, n"])
    sums, last = f"vector<{m}x{n}x{total}>", int(bool(extend))
    body += f"""%pad = ub.poison : {element}
        %sum_pad = ub.poison : {total}
        %step = arith.constant {k} : index
        %end = arith.constant {k * steps} : index
        %first = vector.transfer_read %c[%i0, %i0], %sum_pad {{in_bounds = [true, true]}} : {types[2]}, {sums}
        %d = scf.for %k = %i0 to %end step %step iter_args(%sum = %first) -> {sums} {{
          {reads}
          %next = vector.contract {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel", "reduction"]}}
            %a{last}, %b{last}, %sum : {factors[0]}, {factors[1]} into {sums}
          scf.yield %next : {sums}
        }}
        vector.transfer_write %d, %c[%i0, %i0] {{in_bounds = [true, true]}} : {sums}, {types[2]}"""
    if not converts:
        name, options = f"contract {shape} {factor} {total}", ["--fp=fast", "--tf32"]
        check(name, kernel(arrays, body, attributions), arrays, product(a, b, c), instruction, options=options)
        return
    command = ["mlir-opt", f"--convert-vector-to-gpu=use-nvgpu={str(nvgpu).lower()}", "--canonicalize"]
    text = subprocess.check_output(command, input=kernel(arrays, body, attributions), text=True)
    if factor == "f32":
        # The pass leaves this choice to its user.
        text = text.replace("mmaShape", "tf32Enabled, mmaShape")
    check(f"generated {shape} {factor} {total} {instruction}", text, arrays, product(a, b, c), instruction)


def all_wmma():
    wmma((16, 16, 16), "f16", "f16", chip="sm_75")
    wmma((16, 16, 16), "f16", "f32", "abc")
    wmma((32, 8, 16), "f16", "f32", "a")
    wmma((8, 32, 16), "f16", "f16", "b")
    wmma((16, 16, 8), "f32", "f32", "b")
    wmma((8, 8, 4), "f64", "f64")
    wmma((16, 16, 16), "si8", "i32", "b", chip="sm_75")
    wmma((32, 8, 16), "ui8", "i32")
    wmma((8, 32, 16), "si8", "i32", "ac")
    floats = [("mulf", np.multiply), ("divf", np.divide), ("maxf", np.maximum), ("subf", np.subtract)]
    floats += [("negatef", np.negative), ("minf", np.minimum), ("addf", np.add)]
    elementwise("f16", floats)
    elementwise("f32", floats)
    integers = [("divs", lambda x, y: np.trunc(x / y)), ("muli", np.multiply), ("subi", np.subtract)]
    elementwise("i32", [*integers, ("divu", lambda x, y: x % 2**32 // y), ("negates", np.negative), ("addi", np.add)])


def all_mma_sync():
    mma_sync((16, 8, 8), "f16", "f16", "sm_75")
    mma_sync((16, 8, 16), "f16", "f32")
    mma_sync((8, 8, 16), "i8", "i32", "sm_75")
    mma_sync((8, 8, 4), "f64", "f64")
    for factor, total, depths in [("bf16", "f32", [8, 16]), ("f32", "f32", [4, 8]), ("i8", "i32", [16, 32])]:
        for k in depths:
            mma_sync((16, 8, k), factor, total)
    for k in [4, 8, 16]:
        mma_sync((16, 8, k), "f64", "f64", "sm_90")


def all_generated():
    generated((16, 16, 16), "f16", "f16", "wmma.mma.sync.aligned.row.col", steps=3)
    generated((16, 16, 16), "f16", "f32", "shared.f16", shared=True, by_columns=False, steps=2)
    generated((16, 16, 16), "f16", "f32", "wmma.mma", extend="extf")
    generated((16, 16, 16), "si8", "i32", "wmma.mma", extend="extsi", steps=2)
    generated((16, 8, 16), "f16", "f16", "mma.sync", nvgpu=True, steps=3)
    generated((16, 8, 16), "f16", "f32", "x2.trans", nvgpu=True, shared=True, by_columns=False, steps=2)
    generated((16, 8, 8), "f32", "f32", "ldmatrix", nvgpu=True, shared=True)
    generated((16, 8, 32), "i8", "i32", "ldmatrix", nvgpu=True, shared=True)


def all_contract():
    generated((16, 16, 16), "f16", "f16", "mma.sync", converts=False)
    generated((32, 16, 16), "f16", "f32", "mma.sync", converts=False, by_columns=False, extend="extf", steps=2)
    generated((16, 16, 8), "f32", "f32", "tf32", converts=False, steps=3)
    generated((16, 16, 32), "i8", "i32", "mma.sync", converts=False)


{"wmma": all_wmma, "mma-sync": all_mma_sync, "generated": all_generated, "contract": all_contract}[sys.argv[1]]()
