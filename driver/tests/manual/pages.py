"""Reads the parts of a Markdown page that the tests check."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[3]

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
# A line, with those that a backslash joins to it.
COMMAND = r"(?:.*\\\n)*.*"


class Block(NamedTuple):
    language: str
    text: str


class Command(NamedTuple):
    text: str
    shown: str | None = None
    """What the page says that it prints."""


def blocks(page: str) -> list[Block]:
    return [Block(*found) for found in FENCE.findall(page)]


def commands(block: Block) -> list[Command]:
    if block.language == "sh":
        lines = [line for line in re.findall(COMMAND, block.text) if line and not line.startswith("#")]
        return [Command(part) for line in lines for part in line.split(" && ")]
    if block.language == "console":
        exchanges = re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]
        return [Command(*re.fullmatch(rf"({COMMAND})\n((?s:.*))", exchange).groups()) for exchange in exchanges]
    return []


def shows(shown: str, printed: str) -> bool:
    """Whether a page's output is what was printed. `...` is any text in a line or, alone, any lines."""
    wanted, lines = shown.splitlines(), printed.splitlines()
    if any(line.strip() == "..." for line in wanted):
        wanted, lines = ([" ".join(line.split()) for line in side] for side in (wanted, lines))
    # The positions in `lines` at which the part of `wanted` so far can end.
    ends = {0}
    for line in wanted:
        if line == "...":
            ends = set(range(min(ends), len(lines) + 1)) if ends else ends
        else:
            pattern = re.compile(".*".join(map(re.escape, line.split("..."))))
            ends = {end + 1 for end in ends if end < len(lines) and pattern.fullmatch(lines[end])}
    return len(lines) in ends


def links(page: str) -> list[str]:
    """The targets of its relative links and images."""
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page))
    return [target for target in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in target]


def anchors(page: str) -> set[str]:
    """Its headings' anchors, as GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
