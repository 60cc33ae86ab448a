"""Prints kopt's own CPU time: for a launch that the driver ignores, and for a hit in the cache. No GPU time."""

import statistics
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import spy
from doubles import LIBRARIES, Interfaced, Tensor

import kopt

EXAMPLES = Path(__file__).parents[4] / "examples"
COUNT = 1 << 20


def median(work, number):
    return statistics.median(timeit.repeat(work, timer=time.process_time, number=number, repeat=11)) / number


def time_launches():
    sys.modules.update(LIBRARIES)
    module, host = kopt.compile_file(EXAMPLES / "saxpy.cl"), np.zeros(COUNT, np.float32)
    for name, make in [("a tensor's double", Tensor), ("the CUDA array interface", partial(Interfaced, stream=5))]:
        y, x = make(host), make(host)
        with spy.skipping_launches():
            seconds = median(lambda y=y, x=x: module.saxpy[COUNT // 256, 256](y, x, 2.0, COUNT), 2000)
        print(f"launch, {name}: {seconds * 1e6:.1f} us")


def time_compilations():
    with tempfile.TemporaryDirectory() as folder:
        for name, language in [("saxpy.cl", "opencl"), ("scale.cu", "cuda")]:
            compile = partial(kopt.compile, (EXAMPLES / name).read_text(), language)
            fresh, hit = median(partial(compile, cache=False), 1), median(partial(compile, cache=folder), 20)
            print(f"{name}: {fresh * 1e3:.0f} ms without the cache, {hit * 1e3:.2f} ms for a hit")


if __name__ == "__main__":
    time_launches()
    time_compilations()
