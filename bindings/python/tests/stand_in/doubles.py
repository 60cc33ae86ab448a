"""Arrays in the stand-in's memory, each with the interface of one library or protocol."""

import ctypes
from types import SimpleNamespace

import numpy as np
from spy import Memory


class Interfaced(Memory):
    """Speaks the CUDA array interface."""

    def __init__(self, array, **fields):
        super().__init__(array)
        interface = {"version": 3, "shape": array.shape, "typestr": array.dtype.str, "data": (self.address, False)}
        self.__cuda_array_interface__ = interface | fields


class Packed(Memory):
    """Speaks DLPack as before version 1. It takes a capsule of NumPy's, and moves it to the GPU."""

    def __dlpack_device__(self):
        return (2, 0)

    def __dlpack__(self, stream):
        self.consumer, capsule = stream, np.empty_like(self.like).__dlpack__()
        prototype = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_uint64), ctypes.py_object, ctypes.c_char_p)
        tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        tensor[0], tensor[1] = self.address, 2
        return capsule


class JaxArray(Packed):
    pass


class Tensor(Memory):
    is_cuda = True

    def __init__(self, array, device=0):
        super().__init__(array)
        self.dtype, self.shape, self.device = f"torch.{array.dtype}", array.shape, device

    def get_device(self):
        return self.device

    def data_ptr(self):
        return self.address

    def element_size(self):
        return self.like.itemsize

    def stride(self):
        return (1,)

    def is_conj(self):
        return False

    is_neg = is_conj


class CupyArray(Memory):
    def __init__(self, array):
        super().__init__(array)
        self.dtype, self.itemsize, self.shape, self.strides = array.dtype, array.itemsize, array.shape, array.strides
        self.data = SimpleNamespace(ptr=self.address, device_id=0)


# PyTorch's current stream is 70 on the first GPU and 71 on the second. CuPy's is 80.
LIBRARIES = {
    "torch": SimpleNamespace(Tensor=Tensor, _C=SimpleNamespace(_cuda_getCurrentRawStream=lambda device: 70 + device)),
    "cupy": SimpleNamespace(
        ndarray=CupyArray, cuda=SimpleNamespace(get_current_stream=lambda device: SimpleNamespace(ptr=80 + device))
    ),
    "jax": SimpleNamespace(Array=JaxArray),
}
