"""Random LLVM IR with no poison and no undefined behaviour, judged by native code from `llc -O0`."""

import ctypes
import math
from functools import partial
from pathlib import Path

import numpy as np

from benches import toolchain
from benches.suite import Launch

from ..dice import Dice
from ..program import KERNEL, Buffers, Kind, Program, forked
from .ir import Module
from .statements import Statements

# All that is particular to the GPU. The judge leaves it out, and calls @thread for each id.
ENTRY = f"""
define ptx_kernel void @{KERNEL}(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {{
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %ntid = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %ctaid = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %first = mul nuw nsw i32 %ctaid, %ntid
  %sum = add nuw nsw i32 %first, %tid
  %id = zext i32 %sum to i64
  call void @thread(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %id, i32 %n)
  ret void
}}
"""
TARGET = 'target triple = "nvptx64-nvidia-cuda"\n'


def aligned(array: np.ndarray) -> np.ndarray:
    """A copy of some bytes, as aligned as a GPU's buffer."""
    space = np.empty(array.size + 256, np.uint8)
    copy = space[-space.ctypes.data % 256 :][: array.size]
    copy[:] = array
    return copy


def native(file: Path, launch: Launch) -> Buffers:
    code, library = file.with_suffix(".o"), file.with_suffix(".so")
    text = file.read_text().removeprefix(TARGET).removesuffix(ENTRY)
    if "<1 x " in text:  # x86's back end gets `ashr <1 x i23>` wrong.
        text = toolchain.run(toolchain.find_llvm("opt"), "-passes=scalarizer", "-S", stdin=text).stdout
    toolchain.run(toolchain.find_llvm("llc"), "-O0", "-relocation-model=pic", "-filetype=obj", "-o", code, stdin=text)
    toolchain.run(toolchain.find("cc"), "-shared", "-Wl,-z,defs", code, "-lm", "-o", library)
    thread = ctypes.CDLL(str(library)).thread
    thread.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int32]
    outputs, inputs = (aligned(array) for array in launch.arguments if isinstance(array, np.ndarray))
    for index in range(math.prod(launch.grid + launch.block)):
        thread(outputs.ctypes.data, inputs.ctypes.data, index, launch.arguments[2])
    return {0: outputs, 1: inputs}


def generate(dice: Dice) -> Program:
    grid, block = dice.pick((2, 32), (1, 64), (4, 16), (3, 20), (1, 37))
    count = dice.pick(0, 4, 16, 29, -3)
    module = Module(dice, grid * block)
    if dice.chance(0.3):
        Statements(module).define_helper()
    Statements(module).define_thread()
    buffers = [np.frombuffer(data, np.uint8) for data in (module.outputs, module.inputs)]
    return Program(TARGET + str(module) + ENTRY, Launch([*buffers, count], (grid,), (block,)), partial(forked, native))


KIND = Kind(".ll", generate, plant=("= sext", "= zext"), may_refuse=True)
