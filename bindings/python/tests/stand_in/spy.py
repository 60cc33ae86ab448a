"""Loads spy.c as this process's CUDA driver, and makes arrays in its memory. Import it before any launch."""

import ctypes
import os
import subprocess
import tempfile
from contextlib import contextmanager
from ctypes import byref, c_char, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np

FIRST_CONTEXT = 100


def _load():
    with tempfile.TemporaryDirectory() as folder:
        library, stand_in = f"{folder}/libcuda.so.1", os.path.abspath(os.environ["KOPT_STAND_IN"])
        flags = ["-Wall", "-Werror", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1,--no-as-needed"]
        subprocess.check_call(["cc", *flags, Path(__file__).with_name("spy.c"), stand_in, "-o", library])
        return ctypes.CDLL(library)


driver = _load()


def take_log():
    log = (c_char * (1 << 16)).in_dll(driver, "spy_log")
    lines, log.value = log.value.decode().splitlines(), b""
    return lines


def current_context():
    driver.cuCtxGetCurrent(byref(context := c_size_t()))
    return context.value


@contextmanager
def on_gpu(ordinal):
    previous = current_context()
    driver.cuCtxSetCurrent(c_size_t(FIRST_CONTEXT + ordinal))
    try:
        yield
    finally:
        driver.cuCtxSetCurrent(c_size_t(previous))


@contextmanager
def setting(name, value, kind=c_uint64):
    variable = kind.in_dll(driver, name)
    variable.value = value
    try:
        yield
    finally:
        variable.value = 0


def skipping_launches():
    return setting("spy_skips_launches", 1, c_int)


class Memory:
    """A copy of a NumPy array on the GPU."""

    def __init__(self, array):
        self.like, address = array, c_uint64()
        with on_gpu(0):
            assert driver.cuMemAlloc_v2(byref(address), c_size_t(array.nbytes)) == 0
            assert driver.cuMemcpyHtoD_v2(address, c_void_p(array.ctypes.data), c_size_t(array.nbytes)) == 0
        self.address = address.value
        take_log()

    def get(self):
        array = np.empty_like(self.like)
        with on_gpu(0):
            status = driver.cuMemcpyDtoH_v2(c_void_p(array.ctypes.data), c_uint64(self.address), c_size_t(array.nbytes))
        assert status == 0
        return array
