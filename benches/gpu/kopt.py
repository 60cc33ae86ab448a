"""How the stages start kopt, and read what it writes."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benches.toolchain import Finished, ToolError, attempt

UNFIT = "does not fit this launch: "
# What `kopt check` says when it passes without comparing everything.
NOT_JUDGED = re.compile(r"note: (.*(?:so it is not compared|so any value may change))")


def entries_of(plan: Path, kernel: str) -> dict[str, dict[str, Any]]:
    """A kernel's specialised entries, by name."""
    kernels = json.loads(plan.read_text())["kernels"]
    return {entry["name"]: entry for each in kernels if each["name"] == kernel for entry in each["entries"]}


def preferring(folder: Path) -> dict[str, str]:
    """The variable that makes a program take its libraries from this folder first."""
    return {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")]))}


@dataclass(frozen=True)
class Kopt:
    """The command in a bundle's folder, with the libdevice and the stand-in driver beside it."""

    bundle: Path
    seconds: int

    @property
    def program(self) -> Path:
        """The command."""
        return self.bundle / "kopt"

    @property
    def stand_in(self) -> Path:
        """The folder of the stand-in driver."""
        return self.bundle / "stand-in"

    def start(
        self, words: Sequence[str], folder: Path, under: Sequence[str] = (), variables: Mapping[str, str] | None = None
    ) -> Finished:
        """Runs it in a folder, perhaps under another program. It may fail."""
        variables = {"CUDA_HOME": str(self.bundle / "cuda"), **(variables or {})}
        return attempt(*under, self.program, *words, folder=folder, variables=variables, seconds=self.seconds)

    def output(self, words: Sequence[str], folder: Path, variables: Mapping[str, str] | None = None) -> str:
        """What it prints, on both streams. It must succeed."""
        done = self.start(words, folder, variables=variables)
        if done.status:
            raise ToolError(done.printed.strip()[-2000:] or f"kopt exits with {done.status}")
        return done.printed

    def on_stand_in(self, words: Sequence[str], folder: Path, **variables: str) -> str:
        """The same, with the stand-in as its GPU."""
        return self.output([*words, "--on=cuda"], folder, preferring(self.stand_in) | variables)
