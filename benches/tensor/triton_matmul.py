"""Prints the PTX of Triton's product for sm_80, with kopt's tile, warps and stages. It runs in Triton's environment."""

# mypy: disable-error-code="import-not-found"

import os

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import MockTensor

SIZE, TILE, DEPTH = 4096, 128, 32


@triton.jit
def matmul(c, a, b, m, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr):  # noqa: ANN001, ANN201
    rows, columns = tl.program_id(1) * TILE + tl.arange(0, TILE), tl.program_id(0) * TILE + tl.arange(0, TILE)
    terms = tl.arange(0, DEPTH)
    left = a + (rows % m)[:, None] * k + terms[None, :]
    right = b + terms[:, None] * n + (columns % n)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for step in range(tl.cdiv(k, DEPTH)):
        is_term = terms < k - step * DEPTH
        total = tl.dot(tl.load(left, is_term[None, :], other=0.0), tl.load(right, is_term[:, None], other=0.0), total)
        left += DEPTH
        right += DEPTH * n
    inside = (rows[:, None] < m) & (columns[None, :] < n)
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16), inside)


class AbsentGpu:
    """As much of a driver as compiling needs."""

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("cuda", 80, 32)

    def get_current_device(self) -> int:
        return 0

    def get_current_stream(self, device: int) -> int:
        return 0


if __name__ == "__main__":
    triton.knobs.nvidia.ptxas = f"{os.environ['CUDA_HOME']}/bin/ptxas"  # This sets the PTX version.
    triton.runtime.driver.set_active(AbsentGpu())
    arguments = [*(MockTensor(tl.float16) for _ in range(3)), SIZE, SIZE, SIZE, TILE, DEPTH]
    print(matmul.warmup(*arguments, grid=(SIZE // TILE,) * 2, num_warps=4, num_stages=3).asm["ptx"])
