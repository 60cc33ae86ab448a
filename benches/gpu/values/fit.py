"""Changes a launch so that it meets an entry's requirements. The result may fault or race, so it must be checked."""

import re
from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

from .record import split

SAME = re.compile(r"same:(\d+)(?:\+(\d+))?")
WARP = 32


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
        elif each["kind"] == "disjoint":
            for at in each["parameters"]:
                if same := SAME.fullmatch(words[at]):
                    words[at] = old[int(same[1])]
    return words


def fit_shapes(grid: list[int], block: list[int], entry: dict[str, Any]) -> Iterator[tuple[list[int], list[int]]]:
    """Grids and blocks that divide into the entry's threads: first with another block, then with another grid."""
    for each in entry["requires"]:
        if each["kind"] == "block":
            grid = [max(count * old // new, 1) for count, old, new in zip(grid, block, each["sides"], strict=True)]
            block = each["sides"]
    instances = [entry["instances"][entry["axes"].index(axis)] for axis in range(3)]
    divides = [block[axis] * (grid[axis] if entry["regroup"] else 1) % instances[axis] == 0 for axis in range(3)]

    def rounded(sides: list[int]) -> list[int]:
        return [side if fits else multiple(side, by) for side, by, fits in zip(sides, instances, divides, strict=True)]

    yield grid, rounded(block)
    if entry["regroup"] and not all(divides):
        yield rounded(grid), block


def candidates(words: Sequence[str], recording: dict[str, Any], entry: dict[str, Any]) -> Iterator[list[str]]:
    """Launches to try in place of `words`, whose general entry gave `recording`. `entry` is from the plan."""
    flags, (source, *arguments) = split(words)
    # A memref is several parameters, so positions would not match.
    if len(arguments) == len(recording["parameters"]):
        arguments = fit_arguments(arguments, entry["requires"])
    threads = prod(recording["grid"] + recording["block"])
    for grid, block in fit_shapes(recording["grid"], recording["block"], entry):
        # New threads may race. The simulator shows that within a warp, but it runs warps in turn.
        if prod(grid + block) <= threads or (prod(grid) == 1 and prod(block) <= WARP):
            shape = (f"--{name}={','.join(map(str, sides))}" for name, sides in (("grid", grid), ("block", block)))
            yield [source, *flags, *shape, *arguments]
