"""Runs an OpenCL C kernel on Oclgrind, on one thread: in this process, or with its checks on in another."""

import ctypes
import os
import pickle
import sys
import tempfile
import time
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np

from benches import ROOT

from .invocation import Argument, Invocation, Local, Value
from .locate import find
from .process import LONG_TIMEOUT_SECONDS, ToolError, attempt

DEVICE_TYPE_ALL = c_uint64(0xFFFFFFFF)
MEM_READ_WRITE = c_uint64(1)
CHECKS = {"OCLGRIND_DATA_RACES": "1", "OCLGRIND_UNINITIALIZED": "1", "OCLGRIND_MAX_ERRORS": "1"}
# The defaults are too small for made-up buffers.
LIMITS = {"OCLGRIND_LOCAL_MEM_SIZE": str(1 << 20), "OCLGRIND_CONSTANT_MEM_SIZE": str(1 << 24)}


def by_value(argument: Argument) -> bytes:
    """The bytes of a number or a vector."""
    if isinstance(argument, Value):
        return argument.elements.tobytes()
    if isinstance(argument, float | int):
        return np.array(argument, np.float32 if isinstance(argument, float) else np.int32).tobytes()
    raise ToolError(f"Oclgrind cannot be given the argument {argument}")


class Oclgrind:
    """Its one device, with a context and a queue."""

    def __init__(self) -> None:
        os.environ["OCLGRIND_NUM_THREADS"] = "1"
        prefix = find("oclgrind").resolve().parent.parent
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

    def transfer(self, function: str, memory: c_void_p, array: np.ndarray) -> None:
        """Writes or reads a whole buffer, and waits."""
        extent = c_size_t(0), c_size_t(array.nbytes)
        self.call(function, self.queue, memory, True, *extent, c_void_p(array.ctypes.data), 0, None, None)

    def run(
        self, source: Path, invocation: Invocation, name: str | None = None, flags: Sequence[str] = ()
    ) -> tuple[dict[int, np.ndarray], float]:
        """The buffers after a launch, and the CPU seconds of the launch alone. By default the file names the kernel."""
        program = self.create("clCreateProgramWithSource", self.context, 1, byref(c_char_p(source.read_bytes())), None)
        self.call("clBuildProgram", program, 0, None, " ".join(flags).encode(), None, None)
        kernel = self.create("clCreateKernel", program, (name or source.stem).encode())
        buffers, memories = {index: buffer.copy() for index, buffer in invocation.buffers().items()}, {}
        for index, argument in enumerate(invocation.arguments):
            if isinstance(argument, np.ndarray):
                size = c_size_t(argument.nbytes)
                memories[index] = self.create("clCreateBuffer", self.context, MEM_READ_WRITE, size, None)
                self.transfer("clEnqueueWriteBuffer", memories[index], buffers[index])
                self.call("clSetKernelArg", kernel, index, c_size_t(ctypes.sizeof(c_void_p)), byref(memories[index]))
            elif isinstance(argument, Local):
                self.call("clSetKernelArg", kernel, index, c_size_t(argument.size), None)
            else:
                data = by_value(argument)
                self.call("clSetKernelArg", kernel, index, c_size_t(len(data)), data)

        sizes = c_size_t * len(invocation.grid)
        items = sizes(*(blocks * side for blocks, side in zip(invocation.grid, invocation.block, strict=True)))
        shape = (len(items), None, items, sizes(*invocation.block))
        start = time.process_time()
        self.call("clEnqueueNDRangeKernel", self.queue, kernel, *shape, 0, None, None)
        self.call("clFinish", self.queue)
        seconds = time.process_time() - start

        for index, memory in memories.items():
            self.transfer("clEnqueueReadBuffer", memory, buffers[index])
            self.call("clReleaseMemObject", memory)
        self.call("clReleaseKernel", kernel)
        self.call("clReleaseProgram", program)
        return buffers, seconds


def run_checked(source: Path, invocation: Invocation, name: str, flags: Sequence[str]) -> dict[int, np.ndarray] | str:
    """The buffers after a launch, or Oclgrind's complaint: a race, an undefined value, a bad access or a crash."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "launch.pickle")
        file.write_bytes(pickle.dumps((source.absolute(), invocation, name, flags)))
        variables = CHECKS | LIMITS | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path[1:]])}
        command = [sys.executable, "-Pm", __name__, str(file)]
        done = attempt(*command, folder=source.parent, variables=variables, seconds=LONG_TIMEOUT_SECONDS)
        if done.status or done.stderr.strip():
            return done.stderr.strip() or "Oclgrind fails"
        return dict(pickle.loads(file.read_bytes()))


def serve(file: Path) -> None:
    """The other process of `run_checked`. It replaces the launch in the file by the buffers."""
    try:
        buffers, _ = Oclgrind().run(*pickle.loads(file.read_bytes()))
    except ToolError as error:
        sys.exit(str(error))
    file.write_bytes(pickle.dumps(buffers))


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
