"""Finds NVIDIA's wheels, on which the package depends for libdevice, the headers and ptxas."""

import functools
import os
import sys

_PARTS = ("nvvm/libdevice/libdevice.10.bc", "include/cuda_runtime_api.h")


def wheels_home() -> str | None:
    """The root of the toolkit in this interpreter's packages, unless the environment names another."""
    return None if os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") else _search()


@functools.cache
def _search() -> str | None:
    roots = (os.path.join(folder, "nvidia", "cu13") for folder in sys.path if os.path.isabs(folder))
    return next((root for root in roots if all(os.path.isfile(os.path.join(root, part)) for part in _PARTS)), None)
