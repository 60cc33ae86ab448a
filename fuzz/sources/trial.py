"""Runs one program on kopt's machines, and compares each with the judge."""

import json
import re
import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benches.toolchain import TIMEOUT_SECONDS, ToolError

from .dice import Dice
from .program import KERNEL, Buffers, Kind, Program

INTERPRETER, PLANNED, GENERAL = "interpreter", "planned entry", "general entry"
MACHINES = {INTERPRETER: ["--on=interp"], PLANNED: ["--on=sim"], GENERAL: ["--on=sim", "--no-plan"]}
# The interpreter's integers end at 128 bits. The simulator alone runs a program with wider ones.
TOO_WIDE = ("the interpreter has no type 'iN'", "the interpreter has no type 'vector<NxiN>'")


@dataclass(frozen=True)
class Failure:
    """`symptom` is what must stay while a program shrinks."""

    machine: str
    symptom: str
    detail: str


@dataclass
class Outcome:
    program: Program
    failures: list[Failure] = field(default_factory=list)
    refusal: str = ""
    specialised: bool = False
    too_wide: bool = False


def cause(errors: str) -> str:
    """The first error, without its place and its numbers."""
    line = next((line for line in errors.splitlines() if "error" in line.lower()), errors[:200])
    return re.sub(r"\d+", "N", re.sub(r"^.*?error: ", "", line))


def difference(expected: Buffers, folder: Path) -> str:
    """The first element whose bits are wrong. Programs store no NaN whose payload is open."""
    for index, right in expected.items():
        ours, theirs = (
            array.ravel().view(f"u{right.itemsize}") for array in (np.load(folder / f"arg{index}.npy"), right)
        )
        if len(wrong := np.flatnonzero(ours != theirs)):
            at = wrong[0]
            return f"arg{index}[{at}] is {ours[at]:#x}, and should be {theirs[at]:#x} ({len(wrong)} differ)"
    return ""


@dataclass(frozen=True)
class Trial:
    """Tries programs of one kind, with their files in `folder`."""

    kind: Kind
    kopt: Path
    folder: Path
    plant: bool = False

    @property
    def file(self) -> Path:
        return self.folder / f"{KERNEL}{self.kind.suffix}"

    def call(self, *words: str) -> tuple[int, str]:
        """kopt's exit status and messages."""
        command = [str(self.kopt), *words, f"--reproducer={self.folder}/reproducer.mlir"]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False)
        except subprocess.TimeoutExpired:
            return -1, f"error: no result after {TIMEOUT_SECONDS} s"
        return done.returncode, done.stderr

    def refusal(self) -> str:
        """The cause, if compiling alone stops at a line of the source and not at a fault of kopt's own."""
        status, errors = self.call(str(self.file), "-o", str(self.folder / "out.ptx"))
        located = re.search(rf"(?m)^{re.escape(str(self.file))}:[1-9][\d:]* error: ", errors)
        return cause(errors) if status == 1 and located and "internal error" not in errors else ""

    def run(self, dice: Dice, machines: tuple[str, ...] = tuple(MACHINES)) -> Outcome:
        program = self.kind.generate(dice)
        outcome = Outcome(program)
        self.file.write_text(program.text)
        words = ["run", str(self.file), *program.launch.words(self.folder), f"--out-dir={self.folder}"]
        try:
            expected = program.judge(self.file, program.launch)
        except ToolError as error:
            return Outcome(program, [Failure("judge", cause(str(error))[:40], str(error))])
        if self.plant:
            self.file.write_text(re.sub(*self.kind.plant, program.text))
        stats = self.folder / "stats.json"
        for machine in (machine for machine in MACHINES if machine in machines):
            command = [*words, *MACHINES[machine], *([f"--stats={stats}"] if machine == PLANNED else [])]
            status, errors = self.call(*command)
            repeat = shlex.join([str(self.kopt), *command])
            if machine == INTERPRETER and cause(errors) in TOO_WIDE:
                outcome.too_wide = True
                continue
            if status == 1 and self.kind.may_refuse and (refusal := self.refusal()):
                return Outcome(program, refusal=refusal)
            if status:
                detail = f"exit status {status}\n{errors[:1500].strip()}\n{repeat}"
                outcome.failures.append(Failure(machine, cause(errors), detail))
                continue
            if wrong := difference(expected, self.folder):
                outcome.failures.append(Failure(machine, "a wrong value", f"{wrong}\n{repeat}"))
            if machine == PLANNED:
                outcome.specialised = json.loads(stats.read_text())["entry"] != KERNEL
                if not outcome.specialised:  # That was the general entry.
                    break
        return outcome

    def shrink(self, seed: int, failure: Failure) -> Outcome:
        """Prunes each part of a program, outermost first, that its failure does not need."""
        best = Dice(seed)
        self.kind.generate(best)
        progress = True
        while progress:
            progress = False
            for key in best.parts:
                if key in best.parts and key not in best.pruned:
                    dice = Dice(seed, best.pruned | {key})
                    if any(found.symptom == failure.symptom for found in self.run(dice, (failure.machine,)).failures):
                        best, progress = dice, True
        return self.run(Dice(seed, best.pruned))
