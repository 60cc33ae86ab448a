"""What is printed and saved of the outcomes."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from .device import Description
from .outcome import Outcome, Status

Stages = Mapping[str, Sequence[Outcome]]

MOST_LINES, MOST_CHARACTERS = 8, 220


def table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    """A table in Markdown. The columns after the first `labels` are aligned right."""
    lines = [header, *rows]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * (width - 1) + ("-" if at < labels else ":") for at, width in enumerate(widths)])

    def cell(at: int, text: str) -> str:
        return text.ljust(widths[at]) if at < labels else text.rjust(widths[at])

    return "".join(f"| {' | '.join(cell(*item) for item in enumerate(line))} |\n" for line in lines)


def machine(device: Description) -> str:
    """The line that stands above every figure."""
    if not device.is_real:
        return f"NOT GPU TIME: the driver is {device.name}, and no GPU runs anything."
    return (
        f"{device.name} ({device.chip}): {device.multiprocessors} multiprocessors, {device.l2_bytes >> 20} MiB of L2."
    )


def listing(title: str, lines: Sequence[str]) -> str:
    """The first few lines, cut short. The JSON has all."""
    shown = [" ".join(line.split())[:MOST_CHARACTERS] for line in lines[:MOST_LINES]]
    rest = [f"and {len(lines) - MOST_LINES} more"] if len(lines) > MOST_LINES else []
    return f"\n{title}:\n" + "".join(f"  {line}\n" for line in (*shown, *rest)) if lines else ""


def summary(stages: Stages) -> str:
    """The count of each status in each group, why things were skipped, and what failed."""
    counts: dict[tuple[str, str], Counter[Status]] = {}
    for stage, outcomes in stages.items():
        for outcome in outcomes:
            counts.setdefault((stage, outcome.group), Counter())[outcome.status] += 1
    rows = [[*names, *(str(count[status]) for status in Status)] for names, count in counts.items()]
    everything = [outcome for outcomes in stages.values() for outcome in outcomes]
    reasons = Counter(each.detail.split(":")[0] for each in everything if each.status == Status.SKIPPED)
    failures = [f"{each.name} {each.part}: {each.detail}" for each in everything if each.status == Status.FAILED]
    return (
        table(["Stage", "Group", *(status.title() for status in Status)], rows, labels=2)
        + listing("Skipped", [f"{count} x {reason}" for reason, count in reasons.most_common()])
        + listing("Failed", failures)
    )


def is_success(stages: Stages) -> bool:
    """Whether something passed, and nothing failed or was late."""
    statuses = {outcome.status for outcomes in stages.values() for outcome in outcomes}
    return statuses - {Status.SKIPPED} == {Status.PASSED}


def save(path: Path, device: Description, stages: Stages, **facts: object) -> None:
    """Writes everything as JSON."""
    outcomes = {stage: [asdict(outcome) for outcome in outcomes] for stage, outcomes in stages.items()}
    document = {"is_gpu_time": device.is_real, "device": asdict(device), **facts, "stages": outcomes}
    path.write_text(json.dumps(document, indent=1) + "\n")
