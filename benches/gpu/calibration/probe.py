"""What a file in `gpu.probes` is written with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benches.compare import Buffers
from benches.suite import Launch

from ..discover import collect
from ..outcome import is_selected

# Any other unit is a thousand million of the work in a second, such as GB/s.
CYCLES, MICROSECONDS = "cycles", "us"


@dataclass(frozen=True)
class Experiment:
    """A launch, what it must leave in some of its buffers, and its work: bytes, operations or steps."""

    launch: Launch
    expected: Buffers
    work: float = 1


@dataclass(frozen=True)
class Probe:
    """An entry of a CUDA file, which gives one figure.

    experiment: is told whether the size must be small enough for the simulator.
    unit: with `CYCLES`, the kernel times itself, and writes the count to the `long long` at its first argument.
    is_cold: whether its data must start outside L2.
    published: what others have measured on an H100.
    """

    name: str
    source: Path
    entry: str
    experiment: Callable[[bool], Experiment]
    unit: str
    is_cold: bool = False
    published: float | None = None


def probes(only: Sequence[str]) -> list[Probe]:
    """The probes that `--only` takes."""
    return [probe for probe in collect("probes", "PROBES") if is_selected(probe.name, only)]
