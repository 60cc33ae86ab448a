"""What is tried with the package. `python -m` runs the one that is named, and prints its figures as JSON."""

import importlib.util
import json
import statistics
import sys
import timeit
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from benches.compare import WrongResult

from ..device import Gpu
from ..outcome import Skip

SOURCE = """
kernel void saxpy(global float *y, global const float *x, float a, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] = a * x[i] + y[i];
}
kernel void stray(global int *x) { x[1L << 40] = 1; }"""
CUDA_SAXPY = """extern "C" __global__ void saxpy(float *y, const float *x, float a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}"""

# Every sum is exact, so fusing changes none.
COUNT, BLOCK = 1 << 12, 256
GRID = COUNT // BLOCK
X = np.arange(COUNT, dtype=np.float32)

# Few enough that the driver's queue never fills, so the host does not wait for the GPU.
LAUNCHES_IN_A_SAMPLE, SAMPLES = 200, 15

Figures = dict[str, Any]


def package() -> ModuleType:
    """kopt's package, which is only on this interpreter's path."""
    return importlib.import_module("kopt")


def compiled() -> Any:  # noqa: ANN401
    """The kernels."""
    return package().compile(SOURCE, "opencl")


def library(name: str, gpu: Gpu) -> ModuleType:
    """A library of arrays, which needs NVIDIA's own driver."""
    if not gpu.description.is_real:
        raise Skip(f"{name} needs a real GPU")
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise Skip(f"{name} is not installed") from error


def require(found: object, launches: int) -> None:
    """`y` started as zeros, and each launch added `2 * X`."""
    if not np.array_equal(np.asarray(found), 2 * launches * X):
        raise WrongResult(f"after {launches} launches, y ends with {np.asarray(found)[-3:]}")


def microseconds(launch: Callable[[], object], gpu: Gpu) -> float:
    """The host's median time for a launch."""
    launch()
    number = LAUNCHES_IN_A_SAMPLE if gpu.description.is_real else 1
    return 1e6 * statistics.median(timeit.repeat(launch, gpu.wait, number=number, repeat=SAMPLES)) / number


def numpy(_: Gpu) -> Figures:
    """Arrays on the host go to the GPU and back, whichever entry runs."""
    saxpy, y = compiled().saxpy, np.zeros_like(X)
    saxpy[GRID, BLOCK](y, X, 2.0, COUNT)
    require(y, 1)
    # Any launch fills a GPU this small.
    planned = saxpy.configure(GRID, BLOCK, multiprocessors=1)
    planned(y, X, 2.0, COUNT)
    require(y, 2)
    launch = planned.dry_run(y, X, 2.0, COUNT)
    if launch.on != "cuda":
        raise WrongResult(f"it ran on '{launch.on}'")
    return {"entry": launch.entry}


def pointer(gpu: Gpu) -> Figures:
    """Memory that another user of the primary context has allocated."""
    module, buffers = compiled(), {0: np.zeros_like(X), 1: X}
    with gpu.allocated(buffers) as addresses:
        gpu.upload(addresses, buffers)
        y, x = (package().Pointer(addresses[index], X.nbytes) for index in buffers)
        module.saxpy[GRID, BLOCK](y, x, 2.0, COUNT)
        gpu.download(addresses, {0: buffers[0]})
        require(buffers[0], 1)
        return {"microseconds": {"kopt": microseconds(lambda: module.saxpy[GRID, BLOCK](y, x, 2.0, COUNT), gpu)}}


def fault(_: Gpu) -> Figures:
    """A stray store is an exception, where a sound launch is none."""
    module = compiled()
    module.saxpy[GRID, BLOCK](np.zeros_like(X), X, 2.0, COUNT)
    try:
        module.stray[1, 1](np.zeros(1, np.int32))
    except package().LaunchError as error:
        return {"message": str(error)}
    raise WrongResult("a store far outside its buffer raises nothing")


def torch(gpu: Gpu) -> Figures:
    """In place, on a side stream and in a graph. The time is beside Triton's."""
    peer = library("torch", gpu)
    if not peer.cuda.is_available():
        raise Skip("this PyTorch has no CUDA")
    module, x, y = compiled(), peer.from_numpy(X).cuda(), peer.ones(COUNT, device="cuda")

    def launch() -> None:
        module.saxpy[GRID, BLOCK](y, x, 2.0, COUNT)

    launch()
    peer.cuda.synchronize()
    with peer.cuda.stream(peer.cuda.Stream()):
        # A launch on another stream would run before `y` is cleared.
        peer.cuda._sleep(100_000_000)
        y.zero_()
        launch()
        require(y.cpu(), 1)
    with peer.cuda.graph(graph := peer.cuda.CUDAGraph()):
        launch()
    graph.replay()
    graph.replay()
    require(y.cpu(), 3)

    times = {"kopt": microseconds(launch, gpu)}
    if importlib.util.find_spec("triton"):
        saxpy = importlib.import_module("..timing.triton_kernels", __package__).saxpy
        times["Triton"] = microseconds(lambda: saxpy[(GRID,)](y, x, 2.0, COUNT, BLOCK), gpu)
    return {"microseconds": times}


def cupy(gpu: Gpu) -> Figures:
    """The same, beside CuPy's own `RawKernel`."""
    peer = library("cupy", gpu)
    module, x, y = compiled(), peer.asarray(X), peer.zeros(COUNT, np.float32)

    def launch() -> None:
        module.saxpy[GRID, BLOCK](y, x, 2.0, COUNT)

    launch()
    require(y.get(), 1)
    with peer.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        launch()
        graph = stream.end_capture()
        graph.launch()
        graph.launch()
        require(y.get(), 3)
    raw, scalars = peer.RawKernel(CUDA_SAXPY, "saxpy"), (np.float32(2), np.int32(COUNT))
    theirs = microseconds(lambda: raw((GRID,), (BLOCK,), (y, x, *scalars)), gpu)
    return {"microseconds": {"kopt": microseconds(launch, gpu), "CuPy": theirs}}


def jax(gpu: Gpu) -> Figures:
    """One array is read through DLPack, and one is written by its address."""
    peer = library("jax", gpu)
    if peer.default_backend() != "gpu":
        raise Skip("this JAX has no CUDA")
    x, y = peer.device_put(X), peer.device_put(np.zeros_like(X)).block_until_ready()
    compiled().saxpy[GRID, BLOCK](package().Pointer(y.unsafe_buffer_pointer(), y.nbytes), x, 2.0, COUNT)
    require(y + 0, 1)
    return {}


TRIALS = {trial.__name__: trial for trial in (numpy, pointer, fault, torch, cupy, jax)}

if __name__ == "__main__":
    try:
        print(json.dumps(TRIALS[sys.argv[1]](Gpu())))
    except Skip as reason:
        print(json.dumps({"skipped": str(reason)}))
