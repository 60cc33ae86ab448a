"""Finds and runs kopt and the tools that it is measured against. Every command goes through this one harness.

`oclgrind` and `in_process` load libraries into the caller's process, and are imported by name.
"""

from .cache import cached
from .compilers import CHIP, clang, clang_command, cuda_command, mlir_opt, nvcc, nvcc_command
from .invocation import Invocation, Local, Value, commas
from .kopt import launch
from .locate import TARGET, cuda_home, find, find_kopt, find_llvm, libdevice
from .machine_code import assemble, static_instructions, validate
from .process import LONG_TIMEOUT_SECONDS, TIMEOUT_SECONDS, Finished, ProcessError, ToolError, attempt, run

__all__ = [
    "CHIP",
    "LONG_TIMEOUT_SECONDS",
    "TARGET",
    "TIMEOUT_SECONDS",
    "Finished",
    "Invocation",
    "Local",
    "ProcessError",
    "ToolError",
    "Value",
    "assemble",
    "attempt",
    "cached",
    "clang",
    "clang_command",
    "commas",
    "cuda_command",
    "cuda_home",
    "find",
    "find_kopt",
    "find_llvm",
    "launch",
    "libdevice",
    "mlir_opt",
    "nvcc",
    "nvcc_command",
    "run",
    "static_instructions",
    "validate",
]
