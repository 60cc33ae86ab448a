"""Keeps what tools make, by content, under the temporary directory."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

CACHE = Path(tempfile.gettempdir()) / f"kopt-bench-{os.getuid()}"


def cached(tools: Sequence[Path], inputs: Sequence[str], produce: Callable[[Path], None]) -> Path:
    """A directory that `produce` fills, once for each version of these tools and inputs."""
    versions = [(str(tool.resolve()), tool.stat().st_size, tool.stat().st_mtime_ns) for tool in tools]
    directory = CACHE / hashlib.sha256(repr((versions, list(inputs))).encode()).hexdigest()[:32]
    if not directory.exists():
        CACHE.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            filling = Path(scratch) / "result"
            filling.mkdir()
            produce(filling)
            try:
                filling.rename(directory)
            except OSError:
                if not directory.exists():  # Otherwise another process has just made the same thing.
                    raise
    return directory
