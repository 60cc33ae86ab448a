"""What came of one thing that was tried."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Any


class Status(StrEnum):
    """`LATE` is for what the deadline cut off."""

    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    LATE = "late"


class Skip(Exception):
    """This machine cannot try it."""


@dataclass(frozen=True)
class Outcome:
    """`name` is `SUBJECT` or `SUBJECT@VARIANT`, and `part` is the entry or the compiler."""

    group: str
    name: str
    part: str
    status: Status
    detail: str = ""
    figures: dict[str, Any] = field(default_factory=dict)


def is_selected(name: str, patterns: Sequence[str]) -> bool:
    """Whether `--only` takes a name, with or without its variant. No pattern takes all."""
    return not patterns or any(fnmatchcase(text, each) for each in patterns for text in (name, name.split("@")[0]))
