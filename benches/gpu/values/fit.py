"""Changes a launch so that it meets an entry's requirements. The result may fault or race, so it must be checked."""

import re
from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

from benches.toolchain import commas

from .record import split

SAME = re.compile(r"same:(\d+)(?:\+(\d+))?")
GENERATED = re.compile(r"((?:zeros|iota|random):\w+:)(\d+)")
LISTED = re.compile(r"(list:\w+:)(.+)")
WARP = 32
GROWTH = 8  # The most instances that a thread runs.
MOST_LISTED_CHARACTERS = 100_000  # Linux takes no word above 128 KiB.

Sides = list[int]


def multiple(number: int, of: int) -> int:
    """The multiple next below, unless that is 0."""
    return number // of * of or of


def fit_arguments(old: Sequence[str], requirements: Sequence[dict[str, Any]]) -> list[str]:
    """The arguments, with numbers rounded, pointers moved back, and shared buffers parted."""
    words = list(old)
    for each in requirements:
        at = each.get("parameter", 0)
        if each["kind"] == "aligned" and (same := SAME.fullmatch(words[at])):
            words[at] = f"same:{same[1]}+{int(same[2] or 0) // each['bytes'] * each['bytes']}"
        elif each["kind"] == "multiple" and re.fullmatch(r"-?\d+", words[at]):
            words[at] = str(multiple(int(words[at]), each["of"]))
        elif each["kind"] == "equal":
            words[at] = str(each["value"])
        elif each["kind"] == "at_most" and re.fullmatch(r"-?\d+", words[at]):
            words[at] = str(min(max(int(words[at]), 0), each["value"]))
        elif each["kind"] == "disjoint":
            for at in each["parameters"]:
                if same := SAME.fullmatch(words[at]):
                    words[at] = old[int(same[1])]
    return words


def enlarged(word: str) -> str:
    """A buffer of one dimension made longer, to hold what new instances access. Any other word stays."""
    if found := GENERATED.fullmatch(word):
        return f"{found[1]}{GROWTH * int(found[2])}"
    if (found := LISTED.fullmatch(word)) and GROWTH * len(word) < MOST_LISTED_CHARACTERS:
        return found[1] + ",".join([found[2]] * GROWTH)
    return word


def fit_shapes(grid: Sides, block: Sides, entry: dict[str, Any]) -> Iterator[tuple[Sides, Sides]]:
    """Grids and blocks that divide into the entry's threads, the least changed first."""
    totals = [count * side for count, side in zip(grid, block, strict=True)]
    instances = [entry["instances"][entry["axes"].index(axis)] for axis in range(3)]

    def regrouped(sides: Sides) -> tuple[Sides, Sides]:
        return [max(total // side, 1) for total, side in zip(totals, sides, strict=True)], sides

    def rounded(sides: Sides) -> Sides:
        counts = totals if entry["regroup"] else block
        return [
            side if count % by == 0 else multiple(side, by)
            for side, count, by in zip(sides, counts, instances, strict=True)
        ]

    # Smaller blocks, so that the same threads make a whole number of merged ones.
    groups = [entry["groups"][entry["axes"].index(axis)] for axis in range(3)]
    if prod(groups) > 1:
        yield [multiple(count, by) for count, by in zip(grid, groups, strict=True)], block
        yield regrouped([max(side // by, 1) for side, by in zip(block, groups, strict=True)])
    for required in (each["sides"] for each in entry["requires"] if each["kind"] == "block"):
        yield regrouped(required)
        yield [max(count, by) for count, by in zip(regrouped(required)[0], instances, strict=True)], required
        yield [1, 1, 1], required
        return
    yield regrouped(rounded(block))
    yield grid, rounded(block)
    if entry["regroup"]:
        yield rounded(grid), block
    yield [1, 1, 1], [multiple(min(totals[0], WARP // prod(instances[1:])), instances[0]), *instances[1:]]
    yield [1, 1, 1], instances


def candidates(words: Sequence[str], recording: dict[str, Any], entry: dict[str, Any]) -> Iterator[list[str]]:
    """Launches to try in place of `words`, whose general entry gave `recording`. `entry` is from the plan."""
    flags, (source, *arguments) = split(words)
    flags = [flag for flag in flags if not flag.startswith(("--grid=", "--block="))]
    # A memref is several parameters, so positions would not match.
    if len(arguments) == len(recording["parameters"]):
        arguments = fit_arguments(arguments, entry["requires"])
    threads = prod(recording["grid"] + recording["block"])
    shapes = {
        (f"--grid={commas(grid)}", f"--block={commas(block)}"): None
        for grid, block in fit_shapes(recording["grid"], recording["block"], entry)
        # New threads may race. The simulator shows that within a warp, but it runs warps in turn.
        if prod(grid + block) <= threads or (prod(grid) == 1 and prod(block) <= WARP)
    }
    for each in dict.fromkeys([tuple(arguments), tuple(map(enlarged, arguments))]):
        yield from ([source, *flags, *shape, *each] for shape in shapes)
