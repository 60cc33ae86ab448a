"""Reads each library's arrays in place. No library is imported here: one whose array is passed is loaded already."""

# Those libraries' types are therefore unknown here.
# ruff: noqa: ANN401

import ctypes
import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._native import Array, Local, device_of, read_dlpack
from ._streams import Streams

# Gives what the native half takes for an argument. Its errors complete "argument 0 (x): …".
Reader = Callable[[Any, Streams], object]

# DLPack's numbers for a GPU's memory, plain and managed.
_DLPACK_GPU = (2, 13)


@dataclass(frozen=True)
class Pointer:
    """`nbytes` of memory on a GPU, by address. The caller answers for its type, its life and its streams."""

    address: int
    nbytes: int
    device: int = 0


@dataclass(frozen=True)
class Deferred:
    """An array on a GPU that speaks DLPack, which must be told the launch's stream once that is chosen."""

    array: Any

    def read(self, streams: Streams) -> Array:
        streams.add_unordered()
        return _export(self.array, streams, stream=streams.own)


# The reader of each type that has been seen. None is for those that need no reading.
READERS: dict[type, Reader | None] = dict.fromkeys([int, float, bool, bytes, tuple, type(None), Local])
_MAX_READERS = 256


def reader_for(kind: type) -> Reader:
    """The reader of a type that is new."""
    known: list[tuple[type | tuple[type, ...], Reader]] = [
        (Pointer, _read_pointer),
        (_class("numpy", "ndarray"), _read_numpy),
        (_class("numpy", "generic"), _read_numpy_scalar),
        (_class("torch", "Tensor"), _read_torch),
        (_class("cupy", "ndarray"), _read_cupy),
        ((ctypes.Structure, ctypes.Union), lambda struct, _: bytes(struct)),
    ]
    reader = next((reader for base, reader in known if issubclass(kind, base)), _read_by_protocol)
    if len(READERS) < _MAX_READERS:
        READERS[kind] = reader
    return reader


def _class(module: str, name: str) -> type | tuple[()]:
    return getattr(sys.modules.get(module), name, ())


@functools.lru_cache(maxsize=256)
def _numpy_name(dtype: Any) -> str:
    if dtype.hasobject or not dtype.isnative:
        raise TypeError(f"it holds {dtype}, which no kernel can read")
    return str(dtype.name)


@functools.cache
def _torch_name(dtype: object) -> str:
    return str(dtype).removeprefix("torch.")


def _read_pointer(pointer: Pointer, _: Streams) -> Array:
    return Array(pointer.address, pointer.device, "void", 1, [pointer.nbytes], None, False)


def _read_numpy(array: Any, _: Streams) -> Array:
    dtype, is_read_only = _numpy_name(array.dtype), not array.flags.writeable
    return Array(array.ctypes.data, None, dtype, array.itemsize, array.shape, array.strides, is_read_only)


def _read_numpy_scalar(scalar: Any, _: Streams) -> object:
    return scalar.tobytes() if scalar.dtype.names or scalar.dtype.kind == "c" else scalar.item()


def _read_torch(tensor: Any, streams: Streams) -> Array:
    """PyTorch's own DLPack is several times slower, and refuses a tensor that requires a gradient."""
    device = None
    if tensor.is_cuda:
        device = tensor.get_device()
        streams.add_current(_torch_stream_getter()(device))
    elif not tensor.is_cpu:
        raise ValueError(f"it is on the device '{tensor.device}', which is not CUDA")
    if tensor.is_conj() or tensor.is_neg():
        raise ValueError("its conjugation or negation is lazy; resolve_conj() and resolve_neg() do them")
    size = tensor.element_size()
    strides = [stride * size for stride in tensor.stride()]
    return Array(tensor.data_ptr(), device, _torch_name(tensor.dtype), size, tensor.shape, strides, False)


@functools.cache
def _torch_stream_getter() -> Callable[[int], int]:
    """The private function makes no `Stream` object. Triton and PyTorch's own compiler use it too."""
    torch = sys.modules["torch"]
    quick = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    return quick or (lambda device: int(torch.cuda.current_stream(device).cuda_stream))


def _read_cupy(array: Any, streams: Streams) -> Array:
    device = array.data.device_id
    streams.add_current(sys.modules["cupy"].cuda.get_current_stream(device).ptr)
    return Array(array.data.ptr, device, _numpy_name(array.dtype), array.itemsize, array.shape, array.strides, False)


def _read_by_protocol(value: Any, streams: Streams) -> object:
    """A value that speaks no protocol is left for the native half, which knows what its parameter wants."""
    if hasattr(value, "__dlpack_device__"):
        return Deferred(value) if value.__dlpack_device__()[0] in _DLPACK_GPU else _export(value, streams)
    if (interface := getattr(value, "__cuda_array_interface__", None)) is not None:
        return _read_cuda_interface(interface, streams)
    if not hasattr(value, "__array_interface__"):
        try:
            value = memoryview(value)
        except TypeError:
            return value
    import numpy

    streams.lent.append(array := numpy.asarray(value))
    return _read_numpy(array, streams)


def _export(array: Any, streams: Streams, **keywords: int) -> Array:
    try:
        capsule = array.__dlpack__(max_version=(1, 0), **keywords)
    except TypeError:
        capsule = array.__dlpack__(**keywords)
    streams.lent.append(capsule)
    # JAX's arrays are immutable, though its capsules do not say so.
    return read_dlpack(capsule, isinstance(array, _class("jax", "Array")))


def _read_cuda_interface(interface: dict[str, Any], streams: Streams) -> Array:
    import numpy

    if interface.get("mask") is not None:
        raise ValueError("it has a mask")
    (address, is_read_only), dtype = interface["data"], numpy.dtype(interface["typestr"])
    # An empty array has no address to ask about.
    device = device_of(address) if address else 0
    if device is None:
        raise ValueError(f"no GPU has its address, {address:#x}")
    if interface.get("stream") is None:
        streams.add_unordered()
    else:
        streams.add_pending(interface["stream"])
    shape, strides = interface["shape"], interface.get("strides")
    return Array(address, device, _numpy_name(dtype), dtype.itemsize, shape, strides, bool(is_read_only))
