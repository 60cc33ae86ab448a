"""Runs an OpenCL C kernel on Oclgrind, in this process and on one thread."""

import ctypes
import os
import time
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np

import toolchain
from suite import Launch
from toolchain import ToolError

DEVICE_TYPE_ALL = c_uint64(0xFFFFFFFF)
MEM_USE_HOST_PTR = c_uint64(8)


class Oclgrind:
    """Its one device, with a context and a queue."""

    def __init__(self) -> None:
        os.environ["OCLGRIND_NUM_THREADS"] = "1"
        prefix = toolchain.find("oclgrind").resolve().parent.parent
        found = sorted(prefix.glob("lib*/oclgrind/liboclgrind-rt.so")) + sorted(prefix.glob("lib*/liboclgrind-rt.so"))
        if not found:
            raise ToolError(f"liboclgrind-rt.so is not under {prefix}")
        self.library = ctypes.CDLL(str(found[0]))
        platform, device = c_void_p(), c_void_p()
        self.call("clGetPlatformIDs", 1, byref(platform), None)
        self.call("clGetDeviceIDs", platform, DEVICE_TYPE_ALL, 1, byref(device), None)
        self.context = self.create("clCreateContext", None, 1, byref(device), None, None)
        self.queue = self.create("clCreateCommandQueue", self.context, device, c_uint64(0))

    def call(self, name: str, *arguments: object) -> None:
        """Calls a function that returns its status."""
        if status := getattr(self.library, name)(*arguments):
            raise ToolError(f"Oclgrind's {name} fails with {status}")

    def create(self, name: str, *arguments: object) -> c_void_p:
        """Calls a function that returns a handle."""
        function, status = getattr(self.library, name), c_int()
        function.restype = c_void_p
        handle = function(*arguments, byref(status))
        if status.value:
            raise ToolError(f"Oclgrind's {name} fails with {status.value}")
        return c_void_p(handle)

    def run(self, source: Path, launch: Launch) -> tuple[dict[int, np.ndarray], float]:
        """The buffers after a launch, and the CPU seconds of the launch alone."""
        program = self.create("clCreateProgramWithSource", self.context, 1, byref(c_char_p(source.read_bytes())), None)
        self.call("clBuildProgram", program, 0, None, b"", None, None)
        kernel = self.create("clCreateKernel", program, source.stem.encode())
        buffers, handles = {}, []
        for index, value in enumerate(launch.arguments):
            argument: c_void_p | c_float | c_int
            if isinstance(value, np.ndarray):
                buffers[index] = value.copy()
                size, data = c_size_t(value.nbytes), c_void_p(buffers[index].ctypes.data)
                argument = self.create("clCreateBuffer", self.context, MEM_USE_HOST_PTR, size, data)
                handles.append(argument)
            elif isinstance(value, float | int):
                argument = c_float(value) if isinstance(value, float) else c_int(value)
            else:
                raise ToolError("arguments that share a buffer are not supported")
            self.call("clSetKernelArg", kernel, index, c_size_t(ctypes.sizeof(argument)), byref(argument))

        sizes = c_size_t * len(launch.grid)
        items = sizes(*(blocks * side for blocks, side in zip(launch.grid, launch.block, strict=True)))
        shape = (len(items), None, items, sizes(*launch.block))
        start = time.process_time()
        self.call("clEnqueueNDRangeKernel", self.queue, kernel, *shape, 0, None, None)
        self.call("clFinish", self.queue)
        seconds = time.process_time() - start

        for handle in handles:
            self.call("clReleaseMemObject", handle)
        self.call("clReleaseKernel", kernel)
        self.call("clReleaseProgram", program)
        return buffers, seconds
