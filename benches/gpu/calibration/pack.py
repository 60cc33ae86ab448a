"""Compiles the probes with nvcc."""

from collections.abc import Sequence
from typing import Any

from benches import toolchain

from .probe import probes


def pack(only: Sequence[str]) -> dict[str, Any]:
    """The names of the probes, and the PTX of each of their files."""
    chosen = probes(only)
    codes = {probe.source.name: toolchain.nvcc(probe.source, [], fast=False) for probe in chosen}
    return {"probes": [probe.name for probe in chosen], "codes": codes}
