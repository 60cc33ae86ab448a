"""The kernels of benches/kernels, and a softmax.

`beyond` is far larger than an H100's L2, and `inside` takes under half of it. `bench` gives each multiprocessor a few
waves of blocks, and `shapes` are ordinary sizes that the other sets miss.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from benches import HERE, launches
from benches.sass import Argument
from benches.suite import Launch, covering, floats, integers
from benches.variants.launches import softmax

from ..timing import cublas, triton_forms
from ..timing.case import MULTIPROCESSORS as N
from ..timing.case import Form, Timed

K, M = 1 << 10, 1 << 20
Size = tuple[int, ...]


def timed(
    name: str,
    launch: Callable[..., Launch],
    sizes: tuple[Size, Size, Size, Size],
    more: Mapping[str, Size] | None = None,
    updated: Sequence[int] = (),
    peers: Mapping[str, Form] | None = None,
) -> Timed:
    """A kernel with its sizes for `beyond`, `inside`, `bench` and `small`."""
    named = dict(zip(("beyond", "inside", "bench", "small"), sizes, strict=True))
    folder = HERE / ("variants/kernels" if name == "softmax" else "kernels")
    return Timed(folder / f"{name}.cl", launch, named | dict(more or {}), updated, peers or {})


def flat(arguments: Callable[[int], Sequence[Argument]]) -> Callable[[int], Launch]:
    """One work-item for each of n items."""
    return lambda n: covering(arguments(n), (n,), (256,))


def streams(bytes_per_item: int, share: int) -> tuple[Size, Size, Size, Size]:
    """An elementwise kernel's sizes: 256 to 512 MiB, 8 to 16 MiB, and `share` for each multiprocessor."""
    width = 1 << (bytes_per_item - 1).bit_length()
    return (512 * M // width,), (16 * M // width,), (N * share,), (K,)


def blackscholes(n: int) -> list[Argument]:
    """n options."""
    return [floats(n), floats(n), floats(n, 20, 60), floats(n, 20, 60), floats(n, 0.25, 5), 0.02, 0.3, n]


def gemm(name: str, accumulates: bool) -> Timed:
    """A product, beside cuBLAS's and Triton's."""
    peers: dict[str, Form] = {"cuBLAS": partial(cublas.gemm, accumulates=accumulates)}
    peers |= triton_forms.matmul(accumulates=accumulates)
    sizes = (8 * K, 8 * K, K), (K, K, K), (12 * 128, 11 * 256, 256), (32, 48, 64)
    return timed(name, launches.gemm, sizes, updated=[0] if accumulates else [], peers=peers)


IMAGES = (8 * K, 8 * K), (2 * K, K), (512, N * 128), (64, 16)
ROWS = (16 * K, 4 * K), (2 * K, K), (N * 96, K), (2, K)
LONG_ROWS = {"shapes:4096": (N * 48, 4 * K)}

KERNELS = [
    timed(
        "saxpy",
        flat(lambda n: [floats(n), floats(n), 0.5, n]),
        streams(8, 64 * K),
        updated=[0],
        peers={"cuBLAS": cublas.saxpy, **triton_forms.saxpy()},
    ),
    timed("triad", flat(lambda n: [floats(n), floats(n), floats(n), 0.3, n]), streams(12, 64 * K)),
    timed("cmul", flat(lambda n: [floats(2 * n), floats(2 * n), floats(2 * n), n]), streams(24, 32 * K)),
    timed("poly", flat(lambda n: [floats(n), floats(n), 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, n]), streams(8, 64 * K)),
    timed("gelu", flat(lambda n: [floats(n), floats(n, -3, 3), n]), streams(8, 64 * K)),
    timed("blackscholes", flat(blackscholes), streams(20, 32 * K)),
    timed(
        "particles",
        flat(lambda n: [floats(3 * n), floats(3 * n), floats(3 * n), 0.1, n]),
        streams(36, 32 * K),
        updated=[0, 1],
    ),
    timed("rgba2grey", flat(lambda n: [integers(n), launches.pixels(n), n]), streams(5, 64 * K)),
    timed("dot_v8", flat(lambda n: [floats(n), floats(8 * n), floats(8 * n), n]), streams(68, 16 * K)),
    timed("relu4", launches.relu4, streams(12, 96 * K)),
    timed("lerp_v4", launches.lerp_v4, streams(64, 16 * K)),
    # Its work grows with the square of its data, so no size that ends in time leaves L2.
    Timed(
        HERE / "kernels/nbody.cl", launches.nbody, {"inside": (32 * K,), "bench": (N * K,), "small": (64,)}, updated=[1]
    ),
    timed("stencil2d", launches.stencil2d, IMAGES),
    timed("stencil3d", launches.stencil3d, ((512, 512, 256), (128, 128, 128), (128, 16, N * 32), (32, 8, 4))),
    timed("conv3x3", launches.conv3x3, IMAGES),
    timed(
        "matvec",
        launches.matvec,
        ((M, 128), (32 * K, 128), (N * 4 * K, 128), (128, 32)),
        {"shapes:square": (N * 128, 2 * K)},
        peers={"cuBLAS": cublas.matvec},
    ),
    gemm("gemm_naive", accumulates=True),
    gemm("gemm_tiled", accumulates=False),
    timed("reduce", launches.reduce, streams(4, 96 * K)),
    timed("isum", launches.isum, streams(4, 96 * K)),
    timed("layernorm", launches.layernorm, ROWS, LONG_ROWS, peers=triton_forms.by_rows("layernorm")),
    timed("softmax", softmax, ROWS, LONG_ROWS, peers=triton_forms.by_rows("softmax")),
    timed(
        "histogram",
        launches.histogram,
        ((512 * M, 4 * K), (16 * M, K), (N * 384 * K, N * 32), (4 * K, 2)),
        {"shapes:8blocks": (N * 256 * K, N * 8)},
    ),
]
