"""Compares buffers with the right ones."""

from collections.abc import Mapping

import numpy as np

TOLERANCE = 1e-5
FAST_TOLERANCE = 1e-4

Buffers = Mapping[int, np.ndarray]  # By the position of their argument.


class WrongResult(Exception):
    """Some code computes other values than the reference does, or cannot be launched."""


def first_wrong(found: np.ndarray, expected: np.ndarray, is_right: np.ndarray) -> str | None:
    """Describes the first element that is not right, if there is one."""
    if is_right.all():
        return None
    at = is_right.argmin()
    return f"[{at}] is {found[at]!s}, not {expected[at]!s}; {np.sum(~is_right)} of {is_right.size} are wrong"


def difference(found: np.ndarray, expected: np.ndarray, tolerance: float) -> str | None:
    """Describes the first wrong element. A float may be off by `tolerance` x (its size + the buffer's mean size)."""
    if expected.dtype.kind != "f" or not expected.size:
        return first_wrong(found, expected, found == expected)
    # An infinity in the mean would excuse every other element.
    typical = np.abs(expected).sum(dtype=np.float64, where=np.isfinite(expected)) / expected.size
    is_near = np.isclose(found, expected, rtol=tolerance, atol=float(tolerance * typical), equal_nan=True)
    return first_wrong(found, expected, is_near)


def compare(found: Buffers, expected: Buffers, tolerance: float, what: str) -> None:
    """Every buffer must be as expected."""
    for index, buffer in expected.items():
        if wrong := difference(found[index].ravel(), buffer.ravel(), tolerance):
            raise WrongResult(f"{what}: argument {index}{wrong}")
