"""The plain values that a compilation or a launch gives."""

from dataclasses import dataclass, field
from typing import Self


@dataclass(frozen=True)
class Place:
    """A source location. Lines and columns count from 1, and 0 is unknown."""

    file: str
    line: int
    column: int

    @classmethod
    def _of(cls, location: tuple[str, int, int] | None) -> Self | None:
        return cls(*location) if location else None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{max(self.column, 1)}" if self.line else self.file


@dataclass(frozen=True)
class Diagnostic:
    """A message about the source. Its severity is `error`, `warning`, `note` or `remark`."""

    severity: str
    message: str
    place: Place | None

    def __str__(self) -> str:
        return _at(self.place, f"{self.severity}: {self.message}")


@dataclass(frozen=True)
class Remark:
    """Something that the optimiser did or missed in a function, on a topic such as `fusion` or `coalescing`."""

    topic: str
    missed: bool
    function: str
    message: str
    place: Place | None

    def __str__(self) -> str:
        outcome = "missed " if self.missed else ""
        return _at(self.place, f"remark: {self.message} [{outcome}{self.topic}, in {self.function}]")


@dataclass(frozen=True)
class Step:
    """The code after one step of a compilation. Its extension is `mlir`, `ll` or `ptx`, and its text is a dump."""

    number: int
    name: str
    extension: str
    seconds: float
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Launch:
    """What a call would launch, on `cuda` or on `sim`."""

    on: str
    entry: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int


@dataclass(frozen=True)
class Estimate:
    """An entry's time by a model, never on a GPU. `bounds` has the microseconds under each; `bound` is the largest."""

    entry: str
    microseconds: float
    bound: str
    bounds: dict[str, float]
    model: str


@dataclass(frozen=True)
class Check:
    """A check that passed: how many runs it compared, any specialised entry among them, and what it let pass."""

    runs: int
    entry: str | None
    notes: tuple[str, ...]

    def __str__(self) -> str:
        entries = f", of the general entry and of {self.entry}" if self.entry else ""
        notes = "".join(f"note: {note}\n" for note in self.notes)
        return f"{notes}ok: no step changes a result, in {self.runs} runs{entries}"


def _at(place: Place | None, text: str) -> str:
    return f"{place}: {text}" if place else text
