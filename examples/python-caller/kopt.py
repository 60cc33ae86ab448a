"""kopt's two C libraries through ctypes. The dynamic loader must be able to find them, as by LD_LIBRARY_PATH."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass

import numpy as np

OPENCL = 2
OTHER, BUFFER, INTEGER = range(3)


class Parameter(ctypes.Structure):
    """kopt_parameter."""

    _fields_ = (("kind", c_int), ("value", c_uint64), ("length", c_uint64))


class CLaunch(ctypes.Structure):
    """kopt_launch."""

    _fields_ = (("entry", c_char_p), ("grid", c_uint32 * 3), ("block", c_uint32 * 3), ("shared_bytes", c_uint32))


compiling, planning = ctypes.CDLL("libkopt_c.so"), ctypes.CDLL("libkopt_plan.so")
for function, returned, *taken in (
    (compiling.kopt_compiler_create, c_void_p),
    (compiling.kopt_compile, c_int, c_void_p, c_int, c_char_p, c_size_t, c_char_p, c_void_p, c_size_t, c_void_p),
    (compiling.kopt_result_output, c_char_p, c_void_p, c_void_p),
    (compiling.kopt_result_plan, c_char_p, c_void_p),
    (compiling.kopt_result_log, c_char_p, c_void_p),
    (compiling.kopt_result_destroy, None, c_void_p),
    (planning.kopt_plan_parse, c_void_p, c_char_p, c_size_t, c_char_p, c_size_t),
    (planning.kopt_plan_choose, CLaunch, c_void_p, CLaunch, POINTER(Parameter), c_size_t, c_uint32),
    (planning.kopt_plan_destroy, None, c_void_p),
):
    function.restype, function.argtypes = returned, taken  # type: ignore[assignment]
COMPILER = compiling.kopt_compiler_create()


@dataclass
class Launch:
    """An entry, and the threads that run it."""

    entry: str
    grid: tuple[int, ...]
    block: tuple[int, ...]


def buffer(address: int, length: int) -> Parameter:
    """A pointer, and the bytes behind it."""
    return Parameter(BUFFER, address, length)


def number(value: np.number) -> Parameter:
    """A scalar."""
    return Parameter(INTEGER, int(value), 0) if isinstance(value, np.integer) else Parameter(OTHER, 0, 0)


class Program:
    """OpenCL C, compiled to PTX with a launch plan."""

    plan = None

    def __init__(self, source: str, *options: str) -> None:
        text, words, result = source.encode(), [word.encode() for word in ("--plan", *options)], c_void_p()
        array = (c_char_p * len(words))(*words)
        status = compiling.kopt_compile(
            COMPILER, OPENCL, text, len(text), None, array, len(words), ctypes.byref(result)
        )
        log, ptx = compiling.kopt_result_log(result), compiling.kopt_result_output(result, None)
        json = compiling.kopt_result_plan(result)
        compiling.kopt_result_destroy(result)
        if status:
            raise ValueError(log.decode())
        self.ptx: str = ptx.decode()
        error = ctypes.create_string_buffer(256)
        self.plan = planning.kopt_plan_parse(json, len(json), error, len(error))
        if not self.plan:
            raise ValueError(error.value.decode())

    def __del__(self) -> None:
        planning.kopt_plan_destroy(self.plan)

    def choose(self, launch: Launch, parameters: Sequence[Parameter], multiprocessors: int = 0) -> Launch:
        """The launch to make in place of this one."""
        general = CLaunch(launch.entry.encode(), launch.grid, launch.block, 0)
        array = (Parameter * len(parameters))(*parameters)
        chosen = planning.kopt_plan_choose(self.plan, general, array, len(parameters), multiprocessors)
        return Launch(chosen.entry.decode(), tuple(chosen.grid), tuple(chosen.block))
