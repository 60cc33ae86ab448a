"""The times, as ratios to nvcc's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

from ..outcome import Outcome, Status
from ..report import listing, table
from .run import COPY, REFERENCE

OURS = ("general", "planned")
NOISE = 1.03  # An entry must win by this much to count as faster.


@dataclass
class Row:
    """One case: the seconds of each column, and of each of kopt's entries."""

    group: str
    name: str
    seconds: dict[str, float] = field(default_factory=dict)
    entries: dict[str, float] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)

    def add(self, outcome: Outcome) -> None:
        """Takes in one form."""
        column = outcome.part.split(" ")[0]
        if outcome.status == Status.FAILED:
            self.failed.add(column)
        if outcome.status != Status.PASSED:
            return
        seconds = outcome.figures["seconds"]
        if "is_chosen" not in outcome.figures:
            self.seconds[column] = min(seconds, self.seconds.get(column, seconds))
            return
        self.entries[outcome.part] = seconds
        if outcome.part == self.name.split("@")[0]:
            self.seconds["general"] = seconds
        if outcome.figures["is_chosen"]:
            self.seconds["planned"] = seconds

    def ratio(self, column: str) -> float | None:
        """A column's time over nvcc's."""
        return self.seconds[column] / self.seconds[REFERENCE] if {column, REFERENCE} <= self.seconds.keys() else None

    def loss(self) -> float:
        """The chosen entry's time over the fastest entry's."""
        return self.seconds["planned"] / min(self.entries.values())

    def verdict(self) -> str:
        """Whether the chooser took the fastest entry."""
        if "planned" not in self.seconds or any(part.startswith(self.name.split("@")[0]) for part in self.failed):
            return "unknown"
        best = min(self.entries, key=self.entries.__getitem__)
        return "yes" if self.loss() <= NOISE else f"no: {self.loss():.2f} x {best}"


def rows_of(outcomes: Sequence[Outcome]) -> list[Row]:
    """A row for each case that has nvcc's time."""
    rows: dict[str, Row] = {}
    for outcome in outcomes:
        rows.setdefault(outcome.name, Row(outcome.group, outcome.name)).add(outcome)
    return [row for row in rows.values() if REFERENCE in row.seconds]


def each_case(outcomes: Sequence[Outcome]) -> str:
    """A line for each case. A form that was skipped or wrong has no figure."""
    rows = rows_of(outcomes)
    columns = list(dict.fromkeys([*OURS, COPY, *(name for row in rows for name in row.seconds if name != REFERENCE)]))
    lines = [
        [
            row.name,
            f"{1e6 * row.seconds[REFERENCE]:.1f}",
            *(f"{ratio:.2f}" if (ratio := row.ratio(column)) else "" for column in columns),
            row.verdict(),
        ]
        for row in rows
    ]
    return table(["Time over nvcc's", "nvcc, us", *columns, "Chose the fastest"], lines) if rows else ""


def each_set(outcomes: Sequence[Outcome]) -> str:
    """Geometric means for each set of sizes, and the chooser's worst misses."""
    sets: dict[str, list[Row]] = {}
    for row in rows_of(outcomes):
        sets.setdefault(row.group, []).append(row)
    lines = []
    for name, rows in sets.items():
        ratios = {column: [ratio for row in rows if (ratio := row.ratio(column))] for column in (*OURS, COPY)}
        means = [f"{geometric_mean(some):.2f}" if some else "" for some in ratios.values()]
        worst = f"{max(ratios['planned']):.2f}" if ratios["planned"] else ""
        lines.append([name, *means, worst, f"{sum(row.verdict() == 'yes' for row in rows)} of {len(rows)}"])
    header = ["Time over nvcc's", *OURS, COPY, "Worst planned", "Chose the fastest"]
    missed = sorted((row for rows in sets.values() for row in rows if row.verdict().startswith("no")), key=Row.loss)
    misses = [f"{row.name}{row.verdict().removeprefix('no')}" for row in reversed(missed)]
    return table(header, lines) + listing("The chosen entry is slower", misses) if lines else ""
