"""Launches a kernel with `kopt run`."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .invocation import Invocation
from .process import LONG_TIMEOUT_SECONDS, run


def launch(
    kopt: Path, words: Sequence[str | Path], invocation: Invocation, folder: Path | None = None
) -> dict[int, np.ndarray]:
    """The buffers after a launch, which must succeed. `words` are the source and the flags; kopt runs in `folder`."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [*words, f"--out-dir={scratch}", *invocation.words(Path(scratch))]
        run(kopt, "run", *command, folder=folder, seconds=LONG_TIMEOUT_SECONDS)
        return invocation.results(Path(scratch))
