"""What an access costs in L1 and shared memory. Each array has a row for each warp, and -1 for an inactive lane."""

import numpy as np

WAVEFRONT_BYTES = 128
LINES_PER_WAVEFRONT = 4


def distinct(rows: np.ndarray) -> np.ndarray:
    """Each warp's values, sorted, with repeats made -1."""
    rows = np.sort(rows, 1)
    rows[:, 1:][rows[:, 1:] == rows[:, :-1]] = -1
    return rows


def conflicts(words: np.ndarray, banks: int) -> np.ndarray:
    """For each warp, the most distinct words that it wants of one bank."""
    words = distinct(words)
    warp, lane = np.nonzero(words >= 0)
    wanted = np.bincount(warp * banks + words[warp, lane] % banks, minlength=len(words) * banks)
    return wanted.reshape(-1, banks).max(1)


def wavefronts(addresses: np.ndarray, size: int, *, is_global: bool) -> float:
    """Passes through the data path that L1 and shared memory share: 128 bytes each, and one for each conflict.

    A global access takes at least two, and one for each 4 bytes of a lane.
    """
    width = max(size, 8 if is_global else 4)
    passes = conflicts(np.where(addresses >= 0, addresses // width, -1), WAVEFRONT_BYTES // width)
    if is_global:
        lines = (distinct(addresses // WAVEFRONT_BYTES) >= 0).sum(1)
        passes = np.maximum(passes, lines / LINES_PER_WAVEFRONT)
    least = max(size / 4, 2) if is_global else size / 8
    return float(np.maximum(passes, (passes > 0) * least).sum())


def row_wavefronts(rows: np.ndarray) -> float:
    """The passes of an `ldmatrix`, which reads eight rows of 16 bytes at a time."""
    return float(conflicts(np.where(rows >= 0, rows // 16, -1).reshape(-1, 8), WAVEFRONT_BYTES // 16).sum())
