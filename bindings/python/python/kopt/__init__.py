"""Compiles CUDA C++, OpenCL C, LLVM IR and MLIR kernels to PTX, and launches them on arrays.

>>> import kopt
>>> import numpy as np
>>> module = kopt.compile("__global__ void twice(float *x) { x[threadIdx.x] *= 2; }", language="cuda")
>>> x = np.arange(4, dtype=np.float32)
>>> module.twice[1, 4](x)
>>> x.tolist()
[0.0, 2.0, 4.0, 6.0]
"""

from ._arrays import Pointer
from ._compile import compile, compile_file
from ._errors import ArgumentError, CheckError, CompileError, CompileWarning, Error, LaunchError
from ._kernel import Kernel
from ._launcher import Launcher
from ._module import Module
from ._native import VERSION, Local, synchronize
from ._options import Language, Options
from ._records import Check, Diagnostic, Estimate, Launch, Place, Remark, Step
from ._report import Report

__version__ = VERSION

__all__ = [
    "ArgumentError",
    "Check",
    "CheckError",
    "CompileError",
    "CompileWarning",
    "Diagnostic",
    "Error",
    "Estimate",
    "Kernel",
    "Language",
    "Launch",
    "LaunchError",
    "Launcher",
    "Local",
    "Module",
    "Options",
    "Place",
    "Pointer",
    "Remark",
    "Report",
    "Step",
    "compile",
    "compile_file",
    "synchronize",
]
