"""As much of the CUDA driver as timing a kernel takes."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_float, c_int, c_int64, c_size_t, c_uint64, c_void_p
from statistics import median

import numpy as np

from sass import Argument, Pointer
from toolchain import ToolError

L2_BYTES_ATTRIBUTE = 38
RUNS = 15


class Gpu:
    """The first GPU, with its primary context."""

    def __init__(self) -> None:
        try:
            self.driver = ctypes.CDLL("libcuda.so.1")
        except OSError as error:
            raise ToolError(f"there is no CUDA driver, so nothing can be timed: {error}") from error
        device, context, name, l2_bytes = c_int(), c_void_p(), ctypes.create_string_buffer(256), c_int()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", byref(device), 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), device)
        self.call("cuCtxSetCurrent", context)
        self.call("cuDeviceGetName", name, len(name), device)
        self.call("cuDeviceGetAttribute", byref(l2_bytes), L2_BYTES_ATTRIBUTE, device)
        self.name, self.l2_bytes = name.value.decode(), l2_bytes.value
        self.events = [c_void_p(), c_void_p()]
        for event in self.events:
            self.call("cuEventCreate", byref(event), 0)

    def call(self, function: str, *arguments: object) -> None:
        """Calls the driver, which must succeed."""
        if status := getattr(self.driver, function)(*arguments):
            name = ctypes.c_char_p()
            self.driver.cuGetErrorName(status, byref(name))
            raise ToolError(f"{function} fails with {name.value.decode() if name.value else status}")

    @contextmanager
    def holding(self, arguments: Sequence[Argument]) -> Iterator[dict[int, c_uint64]]:
        """Copies the buffers to the GPU, and gives their addresses by position."""
        addresses = {}
        try:
            for index, value in enumerate(arguments):
                if isinstance(value, np.ndarray):
                    address = c_uint64()
                    self.call("cuMemAlloc_v2", byref(address), c_size_t(value.nbytes))
                    addresses[index] = address
                    self.call("cuMemcpyHtoD_v2", address, c_void_p(value.ctypes.data), c_size_t(value.nbytes))
            yield addresses
        finally:
            for address in addresses.values():
                self.driver.cuMemFree_v2(address)

    def download(self, address: c_uint64, like: np.ndarray) -> np.ndarray:
        """A buffer, once all launches are done."""
        buffer = np.empty_like(like)
        self.call("cuMemcpyDtoH_v2", c_void_p(buffer.ctypes.data), address, c_size_t(buffer.nbytes))
        return buffer

    def launcher(
        self, ptx: str, entry: str, sides: Sequence[int], arguments: Sequence[Argument], addresses: dict[int, c_uint64]
    ) -> Callable[[], None]:
        """What launches an entry. `sides` are the grid's three, then the block's."""
        module, function = c_void_p(), c_void_p()
        self.call("cuModuleLoadData", byref(module), ptx.encode())
        self.call("cuModuleGetFunction", byref(function), module, entry.encode())

        def parameter(index: int, value: Argument) -> c_uint64 | c_int64 | c_float | c_int:
            if isinstance(value, np.ndarray):
                return addresses[index]
            if isinstance(value, Pointer):
                return c_uint64(addresses[value.target].value + value.offset)
            if isinstance(value, np.int64):
                return c_int64(int(value))
            return c_float(value) if isinstance(value, float) else c_int(value)

        parameters = [parameter(index, value) for index, value in enumerate(arguments)]

        def launch() -> None:
            pointers = (c_void_p * len(parameters))(*map(ctypes.addressof, parameters))
            self.call("cuLaunchKernel", function, *sides, 0, None, pointers, None)

        return launch

    def seconds(self, work: Callable[[], None]) -> float:
        """The median time of some runs. Each is queued behind another, so that the GPU never waits for Python."""
        times, elapsed = [], c_float()
        for _ in range(RUNS):
            for event in self.events:
                work()
                self.call("cuEventRecord", event, None)
            self.call("cuEventSynchronize", self.events[1])
            self.call("cuEventElapsedTime", byref(elapsed), *self.events)
            times.append(elapsed.value / 1000)
        return median(times)

    def copy_bandwidth(self, size: int) -> float:
        """The bytes that a copy within the GPU reads and writes in a second."""
        with self.holding([np.ones(size, np.uint8)] * 2) as addresses:
            return 2 * size / self.seconds(lambda: self.call("cuMemcpyDtoD_v2", *addresses.values(), c_size_t(size)))
