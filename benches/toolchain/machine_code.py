"""Assembles PTX with ptxas, and reads the machine code."""

import os
from pathlib import Path

from benches import sass

from .cache import cached
from .compilers import CHIP
from .locate import find
from .process import LONG_TIMEOUT_SECONDS, Finished, run


def ptxas(source: Path, chip: str, *flags: str | Path) -> Finished:
    """Runs ptxas, which must succeed."""
    return run(find("ptxas"), f"-arch={chip}", source, *flags, seconds=LONG_TIMEOUT_SECONDS)


def validate(source: Path, chip: str) -> None:
    """ptxas must accept a file. This does not optimise, so it is quicker than `assemble`."""
    ptxas(source, chip, "-O0", "-o", os.devnull)


def assemble(ptx: str, chip: str = CHIP) -> dict[str, sass.Entry]:
    """The entries that ptxas makes of some PTX."""

    def produce(directory: Path) -> None:
        source, cubin = directory / "in.ptx", directory / "out.cubin"
        source.write_text(ptx)
        (directory / "log").write_text(ptxas(source, chip, "-v", "-o", cubin).stderr)
        (directory / "out.sass").write_text(run(find("cuobjdump"), "-sass", cubin).stdout)

    directory = cached([find("ptxas"), find("cuobjdump")], [chip, ptx], produce)
    return sass.read_entries(
        (directory / "out.cubin").read_bytes(), (directory / "out.sass").read_text(), (directory / "log").read_text()
    )


def static_instructions(entry: sass.Entry) -> int:
    """The instructions of an entry and of the subroutines that it calls, without the padding."""
    return sum(instruction.opcode != "NOP" for instruction in entry.code)
