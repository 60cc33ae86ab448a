"""Four kernels in Triton, with the arguments of the OpenCL kernels that they stand beside."""

# mypy: ignore-errors
# ruff: noqa: ANN001, ANN201
# Triton reads annotations as its own types, and is not installed where this is linted.

import triton
import triton.language as tl


@triton.jit
def saxpy(y, x, a, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, a * tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


@triton.jit
def softmax(out, x, cols, BLOCK: tl.constexpr):
    row, c = tl.program_id(0) * cols, tl.arange(0, BLOCK)
    values = tl.load(x + row + c, c < cols, other=-float("inf"))
    powers = tl.exp(values - tl.max(values, axis=0))
    tl.store(out + row + c, powers / tl.sum(powers, axis=0), c < cols)


@triton.jit
def layernorm(out, x, gamma, beta, eps, cols, BLOCK: tl.constexpr):
    row, c = tl.program_id(0) * cols, tl.arange(0, BLOCK)
    values = tl.load(x + row + c, c < cols, other=0.0)
    mean = tl.sum(values, axis=0) / cols
    scale = tl.rsqrt(tl.sum(values * values, axis=0) / cols - mean * mean + eps)
    result = (values - mean) * scale * tl.load(gamma + c, c < cols) + tl.load(beta + c, c < cols)
    tl.store(out + row + c, result, c < cols)


@triton.jit
def matmul(c, a, b, m, n, k, ROWS: tl.constexpr, COLS: tl.constexpr, DEPTH: tl.constexpr, ACCUMULATES: tl.constexpr):
    rows = (tl.program_id(1) * ROWS + tl.arange(0, ROWS))[:, None]
    cols = (tl.program_id(0) * COLS + tl.arange(0, COLS))[None, :]
    total = tl.zeros((ROWS, COLS), tl.float32)
    for start in range(0, k, DEPTH):
        p = start + tl.arange(0, DEPTH)
        left = tl.load(a + rows * k + p[None, :], (rows < m) & (p[None, :] < k), other=0.0)
        right = tl.load(b + p[:, None] * n + cols, (p[:, None] < k) & (cols < n), other=0.0)
        # The default would round the operands to tf32, which no other form may.
        total = tl.dot(left, right, total, input_precision="ieee")
    if ACCUMULATES:
        total += tl.load(c + rows * n + cols, (rows < m) & (cols < n))
    tl.store(c + rows * n + cols, total, (rows < m) & (cols < n))
