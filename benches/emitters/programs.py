"""The ten programs: five operations, each in f32 and f16, with their inputs and NumPy's answers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Shape = tuple[int, ...]

ROWS, COLUMNS = 32, 256
M, K, N = 64, 96, 128
TOLERANCE = 1e-5
SCALE = 1.5  # axpy's factor
GELU_FACTOR, GELU_CUBIC = 0.7978845608028654, 0.044715


def gelu(x: np.ndarray) -> np.ndarray:
    """GELU, in its form with tanh."""
    return 0.5 * x * (1 + np.tanh(GELU_FACTOR * (x + GELU_CUBIC * x**3)))


def softmax(x: np.ndarray) -> np.ndarray:
    """The softmax of each row."""
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Operation:
    """What a program computes.

    `half_tolerance` is wider where a producer may accumulate in f16, and `fast_tolerance` where fast math in f32
    takes the hardware's `tanh`, which has 11 bits.
    """

    name: str
    inputs: tuple[Shape, ...]
    output: Shape
    reference: Callable[..., np.ndarray]
    half_tolerance: float
    fast_tolerance: float = TOLERANCE


MATRIX = (ROWS, COLUMNS)
OPERATIONS = (
    Operation("axpy", (MATRIX, MATRIX), MATRIX, lambda x, y: SCALE * x + y, 2e-3),
    Operation("gelu", (MATRIX,), MATRIX, gelu, 2e-3, fast_tolerance=1e-3),
    Operation("sum", (MATRIX,), (ROWS,), lambda x: x.sum(axis=1), 1e-2),
    Operation("softmax", (MATRIX,), MATRIX, softmax, 5e-3),
    Operation("matmul", ((M, K), (K, N)), (M, N), np.matmul, 1e-2),
)


@dataclass(frozen=True)
class Program:
    """An operation whose inputs and output have one element type, `f32` or `f16`."""

    operation: Operation
    element: str

    @property
    def name(self) -> str:
        """Such as `softmax_f16`."""
        return f"{self.operation.name}_{self.element}"

    @property
    def dtype(self) -> np.dtype:
        """The element type, for NumPy."""
        return np.dtype(f"float{self.element[1:]}")

    def tolerance(self, *, fast_math: bool) -> float:
        """How far a value may be off, relative to its size plus the output's mean size."""
        if self.element == "f16":
            return self.operation.half_tolerance
        return self.operation.fast_tolerance if fast_math else TOLERANCE

    def inputs(self) -> list[np.ndarray]:
        """Random values from -2 to 2. A matmul's fit in f16, so that a product in TF32 loses nothing."""
        random = np.random.default_rng(1)
        precision = np.float16 if self.operation.name == "matmul" else self.dtype
        return [random.uniform(-2, 2, shape).astype(precision).astype(self.dtype) for shape in self.operation.inputs]

    def expected(self) -> np.ndarray:
        """The output, computed in f64."""
        return self.operation.reference(*(values.astype(np.float64) for values in self.inputs()))


PROGRAMS = {
    program.name: program
    for program in (Program(operation, element) for operation in OPERATIONS for element in ("f32", "f16"))
}
