"""As much of the CUDA driver as checking and timing a kernel takes."""

import ctypes
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import byref, c_float, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass

import numpy as np

from benches.sass import Argument, Pointer
from benches.toolchain import ToolError

DRIVER = "libcuda.so.1"
MULTIPROCESSORS, L2_BYTES, MAJOR, MINOR = 16, 38, 75, 76  # Attributes of a device.
DYNAMIC_SHARED_BYTES = 8  # An attribute of a function.
ERROR_LOG, ERROR_LOG_BYTES = 5, 6  # Options of the driver's compiler.

Addresses = Mapping[int, int]  # Where each buffer is, by its position among the arguments.
Start = Callable[[], None]  # Queues some work, and does not wait for it.


@dataclass(frozen=True)
class Description:
    """What the driver says of a GPU."""

    name: str
    chip: str
    multiprocessors: int
    l2_bytes: int
    is_real: bool


@dataclass(frozen=True)
class Call:
    """An entry and the shape of its launch, as `kopt run --dry-run` prints them."""

    entry: str
    grid: Sequence[int]
    block: Sequence[int]
    shared_bytes: int = 0


def parameters(arguments: Sequence[Argument], addresses: Addresses) -> list[bytes]:
    """The bytes of each argument. Python's numbers have 32 bits."""

    def encode(index: int, value: Argument) -> bytes:
        if isinstance(value, np.ndarray):
            return struct.pack("<Q", addresses[index])
        if isinstance(value, Pointer):
            return struct.pack("<Q", addresses[value.target] + value.offset)
        return struct.pack("<q" if isinstance(value, np.int64) else "<f" if isinstance(value, float) else "<i", value)

    return [encode(index, value) for index, value in enumerate(arguments)]


class Gpu:
    """The first GPU, with its primary context. All work goes to the default stream."""

    def __init__(self, library: str = DRIVER) -> None:
        try:
            self.driver = ctypes.CDLL(library)
        except OSError as error:
            raise ToolError(f"there is no CUDA driver: {error}") from error
        device, context, name = c_int(), c_void_p(), ctypes.create_string_buffer(256)
        self.call("cuInit", 0)
        self.call("cuDeviceGet", byref(device), 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), device)
        self.call("cuCtxSetCurrent", context)
        self.call("cuDeviceGetName", name, len(name), device)

        def attribute(code: int) -> int:
            value = c_int()
            self.call("cuDeviceGetAttribute", byref(value), code, device)
            return value.value

        self.description = Description(
            name.value.decode(),
            f"sm_{attribute(MAJOR)}{attribute(MINOR)}",
            attribute(MULTIPROCESSORS),
            attribute(L2_BYTES),
            # NVIDIA's own libraries need this function, and no stand-in has it.
            is_real=hasattr(self.driver, "cuGetExportTable"),
        )
        self.events = [c_void_p(), c_void_p()]
        for event in self.events:
            self.call("cuEventCreate", byref(event), 0)

    def call(self, function: str, *arguments: object) -> None:
        """Calls the driver, which must succeed."""
        if status := getattr(self.driver, function)(*arguments):
            text = ctypes.c_char_p()
            self.driver.cuGetErrorString(status, byref(text))
            raise ToolError(f"{function}: {(text.value or b'unknown error').decode()} (CUDA error {status})")

    def wait(self) -> None:
        """Waits for all work, and reports a fault in it."""
        self.call("cuCtxSynchronize")

    def has_faulted(self) -> bool:
        """Whether a kernel has faulted, after which this process can use the GPU no further."""
        return bool(self.driver.cuCtxSynchronize())

    @contextmanager
    def allocated(self, buffers: Mapping[int, np.ndarray]) -> Iterator[Addresses]:
        """Room for each buffer."""
        addresses = {}
        try:
            for index, buffer in buffers.items():
                address = c_uint64()
                self.call("cuMemAlloc_v2", byref(address), c_size_t(max(buffer.nbytes, 1)))
                addresses[index] = address.value
            yield addresses
        finally:
            for start in addresses.values():
                self.driver.cuMemFree_v2(c_uint64(start))

    def upload(self, addresses: Addresses, buffers: Mapping[int, np.ndarray]) -> None:
        """Copies each buffer to the GPU."""
        for index, buffer in buffers.items():
            flat = np.ascontiguousarray(buffer)
            self.call("cuMemcpyHtoD_v2", c_uint64(addresses[index]), c_void_p(flat.ctypes.data), c_size_t(flat.nbytes))

    def download(self, addresses: Addresses, buffers: Mapping[int, np.ndarray]) -> None:
        """Fills each buffer, which must be contiguous, once all work is done."""
        self.wait()
        for index, flat in buffers.items():
            self.call("cuMemcpyDtoH_v2", c_void_p(flat.ctypes.data), c_uint64(addresses[index]), c_size_t(flat.nbytes))

    def copy(self, to: int, source: int, size: int) -> None:
        """Queues a copy within the GPU."""
        self.call("cuMemcpyDtoDAsync_v2", c_uint64(to), c_uint64(source), c_size_t(size), None)

    @contextmanager
    def loaded(self, ptx: str) -> Iterator[c_void_p]:
        """A module. If the driver cannot compile it, the error holds the log."""
        module, log = c_void_p(), ctypes.create_string_buffer(2048)
        options = (c_int * 2)(ERROR_LOG, ERROR_LOG_BYTES)
        values = (c_void_p * 2)(ctypes.addressof(log), len(log) - 1)
        try:
            self.call("cuModuleLoadDataEx", byref(module), ptx.encode(), 2, options, values)
        except ToolError as error:
            raise ToolError(f"{error} {log.value.decode(errors='replace')}".strip()) from error
        try:
            yield module
        finally:
            self.driver.cuModuleUnload(module)

    def launcher(self, module: c_void_p, call: Call, arguments: Sequence[bytes]) -> Start:
        """What launches an entry."""
        function, allowance = c_void_p(), c_int()
        self.call("cuModuleGetFunction", byref(function), module, call.entry.encode())
        self.call("cuFuncGetAttribute", byref(allowance), DYNAMIC_SHARED_BYTES, function)
        if call.shared_bytes > allowance.value:
            self.call("cuFuncSetAttribute", function, DYNAMIC_SHARED_BYTES, call.shared_bytes)
        sides = [*(*call.grid, 1, 1)[:3], *(*call.block, 1, 1)[:3]]
        # The array keeps the bytes alive, and the driver reads as many as each parameter has.
        pointers = (ctypes.c_char_p * len(arguments))(*arguments) if arguments else None
        return lambda: self.call("cuLaunchKernel", function, *sides, call.shared_bytes, None, pointers, None)

    def seconds(self, work: Start) -> float:
        """The time between events on either side of some work."""
        milliseconds = c_float()
        self.call("cuEventRecord", self.events[0], None)
        work()
        self.call("cuEventRecord", self.events[1], None)
        self.wait()
        self.call("cuEventElapsedTime", byref(milliseconds), *self.events)
        return milliseconds.value / 1000
