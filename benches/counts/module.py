"""Runs assembled PTX in the SASS interpreter."""

import re
from dataclasses import dataclass
from math import prod

import numpy as np

from benches import sass, toolchain
from benches.compare import WrongResult
from benches.suite import Launch
from benches.toolchain import ToolError


@dataclass(frozen=True)
class Figures:
    """What one form executes on the counted launch."""

    entry: str
    instructions: int
    memory_instructions: int
    sectors: int
    registers: int
    spill_bytes: int


class Module:
    """Assembled PTX."""

    def __init__(self, ptx: str) -> None:
        self.ptx = ptx
        self.entries = toolchain.assemble(ptx)

    def run(self, name: str, launch: Launch) -> tuple[Figures, dict[int, np.ndarray]]:
        """An entry's figures, and the buffers after it."""
        if name not in self.entries:
            raise WrongResult(f"the PTX has no entry {name}")
        entry = self.entries[name]
        try:
            self.check_block(name, launch)
            counts, buffers = sass.execute(
                entry, launch.grid, launch.block, launch.arguments, launch.offsets, launch.staggered
            )
        except sass.Fault as error:
            raise WrongResult(f"{error} ({launch})") from error
        except sass.Unsupported as error:
            raise ToolError(f"the interpreter cannot run it: {error}") from error
        return Figures(name, **vars(counts), registers=entry.registers, spill_bytes=entry.spill_bytes), buffers

    def check_block(self, name: str, launch: Launch) -> None:
        """Faults, as the driver does, if the block breaks the entry's .maxntid or .reqntid."""
        header = re.search(rf"\.entry\s+{re.escape(name)}\s*\([^{{]*", self.ptx)
        for directive, text in re.findall(r"\.(maxntid|reqntid)([\d,\s]+)", header[0] if header else ""):
            sides = [int(side) for side in text.split(",")]
            exact = (*sides, 1, 1)[:3] == (*launch.block, 1, 1)[:3]
            if not (exact if directive == "reqntid" else prod(launch.block) <= prod(sides)):
                raise sass.Fault(f"the block breaks .{directive} {sides}")
