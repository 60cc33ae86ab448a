"""Writes random kernels of the shapes that plans restructure, and checks each entry that fits, through every step.

shapes.py FAMILY FIRST_SEED COUNT [WORDS]

With WORDS, each kernel must have an entry that fits and whose remark has them.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from random import Random

TYPES = {"float": "f32", "int": "i32", "double": "f64", "short": "i16", "unsigned char": "u8"}
PRELUDE = """
#ifdef __OPENCL_VERSION__
#define KERNEL kernel
#define GLOBAL global
#define SHARED local
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define THREAD(axis, n) get_local_id(n)
#define BLOCK(axis, n) get_group_id(n)
#define SIDE(axis, n) get_local_size(n)
#define ID(axis, n) get_global_id(n)
#define ALL get_global_size(0)
#else
#define KERNEL extern "C" __global__
#define GLOBAL
#define SHARED __shared__
#define SYNC() __syncthreads()
#define THREAD(axis, n) threadIdx.axis
#define BLOCK(axis, n) blockIdx.axis
#define SIDE(axis, n) blockDim.axis
#define ID(axis, n) (blockIdx.axis * blockDim.axis + threadIdx.axis)
#define ALL (gridDim.x * blockDim.x)
#endif
"""


@dataclass
class Case:
    """A kernel's parameters and body, with its launch."""

    parameters: str
    body: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    arguments: list[object]


def buffer(element: str, length: int) -> str:
    """A random buffer."""
    return f"random:{TYPES[element]}:{max(length, 1)}"


def plane(dice: Random, rows: int, columns: int, body: str) -> tuple[str, tuple[int, ...], tuple[int, ...]]:
    """Runs `body` for each `r` below `m` and `c` below `n`, in one of the ways that people write that."""
    index, form = dice.choice(["int", "int", "unsigned", "long"]), dice.randrange(5)
    if form == 0:
        column = dice.choice(["i % n", "i - r * n"])
        guard = dice.choice(["i < m * n", "r < m"])
        text = f"{index} i = ID(x, 0), r = i / n, c = {column};\nif ({guard}) {{ {body} }}"
        return text, (-(-rows * columns // 64) + dice.randrange(2),), (64,)
    block = dice.choice([(16, 16), (32, 8), (8, 8)])
    ids = ["ID(x, 0)", "ID(y, 1)"]
    if form == 1:
        ids = [f"BLOCK(x, 0) * {block[0]} + THREAD(x, 0)", f"BLOCK(y, 1) * {block[1]} + THREAD(y, 1)"]
    extents = [columns, rows]
    if form == 2:
        ids.reverse()
        extents.reverse()
    guard = dice.choice(["if (r >= m || c >= n) return;", "if (r < m) if (n > c)", "if (c < n && r < m)"])
    grid = tuple(-(-extent // side) + dice.randrange(2) for extent, side in zip(extents, block, strict=True))
    return f"{index} c = {ids[0]}, r = {ids[1]};\n{guard} {{ {body} }}", grid, block


def contraction(dice: Random) -> Case:
    """A product of matrices, or its like, with any layouts, start, arithmetic and ending."""
    element = dice.choice(["float", "float", "int", "double", "short"])
    total = "int" if element == "short" else element
    m, n, k = dice.randint(1, 70), dice.randint(1, 140), dice.choice([0, 1, 16, 17, 35])
    a, b = dice.choice(["a[r * k + p]", "a[p * m + r]"]), dice.choice(["b[p * n + c]", "b[c * k + p]"])
    term = dice.choice(
        [f"{a} * {b}", f"3 * {a} * {b}", f"({a} - {b}) * ({a} - {b})", f"{a} * {b} + w[p]", f"{a} * {b} + p"]
    )
    update = dice.choice([f"s += {term};", f"{{ {total} t = {term}; s = t < s ? t : s; }}"])
    loop = f"for (int p = {dice.choice([0, 0, 3])}; p < k; p++)"
    start = dice.choice(["0", "50", "w[c]"])
    ending = dice.choice(
        ["o[r * n + c] = s;", "o[r * n + c] = 2 * s + o[r * n + c];", "if (s > 1) o[r * n + c] = s + w[r];"]
    )
    body = f"{total} s = {start}; {loop} {update} {ending}" if dice.randrange(4) else f"{loop} o[r * n + c] += {term};"
    text, grid, block = plane(dice, m, n, body)
    parameters = f"GLOBAL {total} *o, GLOBAL const {element} *a, GLOBAL const {element} *b, GLOBAL const {element} *w"
    buffers = [buffer(total, m * n), buffer(element, m * k), buffer(element, n * k), buffer(element, max(m, n, k))]
    return Case(parameters + ", int m, int n, int k", text, grid, block, [*buffers, m, n, k])


def transpose(dice: Random) -> Case:
    """Reads or writes down columns, beside accesses along rows."""
    element, m, n = dice.choice(list(TYPES)), dice.randint(1, 90), dice.randint(1, 90)
    down, along = "[c * m + r]", "[r * n + c]"
    body = dice.choice(
        [
            f"o{down} = a{along};",
            f"o{along} = a{down} + b{along};",
            f"o{down} = a{along} + b{along} + r;",
            f"if (r != c + 1) o{down} = a{along};",
            f"o{along} = a{down} - b{down} + o{along};",
        ]
    )
    text, grid, block = plane(dice, m, n, body)
    parameters = f"GLOBAL {element} *o, GLOBAL const {element} *a, GLOBAL const {element} *b, int m, int n"
    return Case(parameters, text, grid, block, [*[buffer(element, m * n)] * 3, m, n])


def tiled(dice: Random) -> Case:
    """A product that the source tiles itself, with guards."""
    element, side = dice.choice(["float", "int"]), dice.choice([8, 16])
    m, n, k = dice.randint(1, 8 * side), dice.randint(1, 8 * side), dice.randint(1, 2 * side)
    body = f"""SHARED {element} ta[{side}][{side + dice.randrange(2)}], tb[{side}][{side}];
    int x = THREAD(x, 0), y = THREAD(y, 1), c = BLOCK(x, 0) * {side} + x, r = BLOCK(y, 1) * {side} + y;
    {element} s = 0;
    for (int t = 0; t < k; t += {side}) {{
        ta[y][x] = r < m && t + x < k ? a[r * k + t + x] {dice.choice(["", "", "+ BLOCK(x, 0)"])} : 0;
        tb[y][x] = c < n && t + y < k ? b[(t + y) * n + c] : 0;
        SYNC();
        for (int p = 0; p < {side}; p++) s += ta[y][p] * tb[p][x];
        SYNC();
    }}
    if (r < m && c < n) o[r * n + c] {dice.choice(["=", "+="])} s;"""
    parameters = f"GLOBAL {element} *o, GLOBAL const {element} *a, GLOBAL const {element} *b, int m, int n, int k"
    buffers = [buffer(element, m * n), buffer(element, m * k), buffer(element, n * k)]
    return Case(parameters, body, (8, 8), (side, side), [*buffers, m, n, k])


def groups(dice: Random) -> Case:
    """Work-groups that each do little, through shared memory."""
    element, width = dice.choice(["float", "int", "short"]), dice.choice([128, 256])
    n = 4 * dice.randint(1, 2 * width)
    middle = dice.choice(
        [
            f"for (int d = {width // 2}; d > 0; d /= 2) {{ if (x < d) t[x] += t[x + d]; SYNC(); }}"
            "if (x == 0) o[BLOCK(x, 0)] = t[0];",
            f"if (i < n) o[i] = t[{width - 1} - x] + BLOCK(x, 0) + ALL;",
            f"if (i < n) o[i] = t[(x + 1) % {width}] - t[x];",
        ]
    )
    body = f"SHARED {element} t[{width}]; int x = THREAD(x, 0), i = ID(x, 0); t[x] = i < n ? a[i] : 0; SYNC(); {middle}"
    parameters = f"GLOBAL {element} *o, GLOBAL const {element} *a, int n"
    return Case(parameters, body, (8,), (width,), [buffer(element, 8 * width), buffer(element, n), n])


def rows(dice: Random) -> Case:
    """A block reads its row twice."""
    element, n = dice.choice(["float", "int", "double"]), dice.choice([0, 5, 300, 1024, 1500])
    loop = f"for (int c = THREAD(x, 0); c < n; c += {dice.choice(['128', 'SIDE(x, 0)'])})"
    body = f"""long at = (long)BLOCK(x, 0) * n; {element} s = 1;
    {loop} s += a[at + c] * a[at + c];
    {dice.choice(["", "SYNC();"])}
    {loop} o[at + c] = a[at + c] * s + a[c];"""
    parameters = f"GLOBAL {element} *o, GLOBAL const {element} *a, int n"
    return Case(parameters, body, (3,), (128,), [buffer(element, 3 * n), buffer(element, 3 * n), n])


def strided(dice: Random) -> Case:
    """A sum down a column, or by the grid's stride."""
    element, n = dice.choice(["float", "int", "unsigned char"]), dice.choice([0, 3, 64, 70, 131])
    index = dice.choice(["int", "unsigned", "long"])
    loop = dice.choice(
        [f"for ({index} p = i; p < n * 128; p += ALL) s += a[p];", "for (int p = 0; p < n; p++) s += a[p * w + i];"]
    )
    body = f"{index} i = ID(x, 0); {element} s = 0; if (i < w) {{ {loop} o[i] = s; }}"
    parameters = f"GLOBAL {element} *o, GLOBAL const {element} *a, int n, int w"
    return Case(
        parameters, body, (1,), (128,), [buffer(element, 128), buffer(element, n * 128), n, dice.choice([100, 128])]
    )


FAMILIES = {family.__name__: family for family in (contraction, transpose, tiled, groups, rows, strided)}


def kopt(*words: object) -> subprocess.CompletedProcess[str]:
    """Runs the command."""
    return subprocess.run(["kopt", *map(str, words)], capture_output=True, text=True, check=False)


def check(family: str, seed: int) -> list[str]:
    """The remarks on the entries that fit. It exits at one that is wrong."""
    dice = Random(seed)
    case, source = FAMILIES[family](dice), Path(f"{family}-{seed}{dice.choice(['.cl', '.cu'])}")
    source.write_text(f"{PRELUDE}KERNEL void k({case.parameters}) {{\n{case.body}\n}}\n")
    flags = [source, "--fp=strict", "--chip=sm_90"]
    planned = kopt(*flags, "--plan=plan.json", "--remarks", "--pipeline=spmd-opt", "-o", "/dev/null")
    if planned.returncode:
        sys.exit(f"{source}: {planned.stderr}")
    sides = [f"--{name}={','.join(map(str, it))}" for name, it in (("grid", case.grid), ("block", case.block))]
    fitting = []
    for entry, remark in re.findall(r" as `(k__plan\d)`(.*)", planned.stderr):
        words = ["check", *flags, *sides, f"--entry={entry}", *case.arguments]
        result = kopt(*words)
        if result.returncode and "does not fit this launch" not in result.stderr:
            sys.exit(f"kopt {' '.join(map(str, words))}\n{result.stdout}{result.stderr}")
        fitting += [] if result.returncode else [remark]
    return fitting


def main() -> None:
    """Prints what was checked for each seed."""
    family, first, count, *wanted = sys.argv[1:]
    for seed in range(int(first), int(first) + int(count)):
        remarks = check(family, seed)
        print(
            family,
            seed,
            [remark.split(", for when")[0].split(" [")[0].removeprefix(", with ") for remark in remarks],
            flush=True,
        )
        if wanted and not any(wanted[0] in remark for remark in remarks):
            sys.exit(f"no entry that fits has {wanted[0]}")


if __name__ == "__main__":
    main()
