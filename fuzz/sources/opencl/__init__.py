"""Random OpenCL C with no undefined behaviour and no race, judged by Oclgrind without optimisation."""

import os
from functools import partial
from pathlib import Path

from benches.suite import Launch
from benches.toolchain.oclgrind import Oclgrind

from ..dice import Dice
from ..program import KERNEL, Buffers, Kind, Program, forked
from .source import File
from .statements import Statements

PRELUDE = [
    "#pragma OPENCL FP_CONTRACT OFF",
    '#pragma clang diagnostic ignored "-Weverything"',
    *(f"#pragma OPENCL EXTENSION cl_khr_{name} : enable" for name in ("int64_base_atomics", "int64_extended_atomics")),
    "#ifdef JUDGE",
    "#define EITHER(built_in, meaning) (meaning)",
    "#else",
    "#define EITHER(built_in, meaning) (built_in)",
    "#endif",
]
# Grids and blocks. Most divide, so that the planner may coarsen them; others it may regroup.
LAUNCHES = [((2,), (32,)), ((1,), (64,)), ((4,), (16,)), ((1,), (128,)), ((3,), (20,)), ((1,), (37,)), ((32,), (1,))]
LAUNCHES_2D = [((1, 2), (8, 4)), ((2, 1), (4, 8))]
IDS = {"id": "get_global_id(0)", "lid": "get_local_id(0)", "group": "get_group_id(0)"}
IDS |= {"group_size": "get_local_size(0)"}
IDS_2D = {
    "id": "get_global_id(1) * get_global_size(0) + get_global_id(0)",
    "lid": "get_local_id(1) * get_local_size(0) + get_local_id(0)",
    "group": "get_group_id(1) * get_num_groups(0) + get_group_id(0)",
    "group_size": "get_local_size(0) * get_local_size(1)",
}


def oclgrind(file: Path, launch: Launch) -> Buffers:
    os.environ["OCLGRIND_BUILD_OPTIONS"] = "-cl-opt-disable -DJUDGE"
    return Oclgrind().run(file, launch)[0]


def generate(dice: Dice) -> Program:
    grid, block = dice.pick(*LAUNCHES, *LAUNCHES[:2], *LAUNCHES_2D)
    file = File(dice, grid, block)
    for _ in range(dice.pick(0, 0, 0, 1, 1, 2)):
        with dice.part() as kept:
            if kept:
                Statements(file, in_kernel=False).define_helper()
    body = Statements(file, in_kernel=True).kernel_body(IDS if len(grid) == 1 else IDS_2D)
    struct = f"struct S {{ {' '.join(f'{field.declaration};' for field in file.fields)} }};"
    lines = [
        *PRELUDE,
        struct,
        *file.definitions,
        f"kernel void {KERNEL}({', '.join(file.parameters)}) {{",
        *body,
        "}\n",
    ]
    return Program("\n".join(lines), Launch(file.arguments, grid, block), partial(forked, oclgrind))


KIND = Kind(".cl", generate, plant=(r" \^ ", " | "))
