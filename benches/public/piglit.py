"""Runs the tests of piglit's cl-program-tester, each of which states its arguments and its results."""

import math
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benches import toolchain
from benches.compare import first_wrong
from benches.toolchain import Finished, Invocation, Local, ProcessError, Value

from .compiling import Settings, compile_file, input_for
from .outcome import Outcome, Verdict

TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8",
    "half": "f2", "float": "f4", "double": "f8",
}  # fmt: skip
ARGUMENT = re.compile(
    r"(?P<index>\d+)\s+(?P<buffer>buffer\s+)?(?P<type>[a-z]+)(?P<lanes>\d*)(\[(?P<length>\d+)\])?\s+"
    r"(?P<values>.*?)(\s+tolerance\s+(?P<tolerance>\S+)(?P<ulp>\s+ulp)?)?",
    re.DOTALL,
)

Section = list[tuple[str, str]]


def read_sections(path: Path) -> list[Section]:
    """The configuration, then each test, as keys and values. A file that is no test has none."""
    text = path.read_text(errors="replace")
    if path.suffix == ".cl":
        found = re.search(r"/\*!(.*)!\*/", text, re.DOTALL)
        text = found[1] if found else ""
    sections: list[Section] = []
    for line in re.sub(r"\\[ \t]*\n", " ", re.sub("#.*", "", text)).splitlines():
        if line.strip() in ("[config]", "[test]"):
            sections.append([])
        elif sections and ":" in line:
            key, value = line.split(":", 1)
            sections[-1].append((key.strip(), value.strip()))
    return sections


def numbers(words: list[str], dtype: np.dtype) -> np.ndarray:
    """The values that a test writes out."""
    if dtype.kind != "f":
        # As C's strtoull reads them.
        whole = [int(word, 16 if "x" in word.lower() else 8 if re.match(r"[+-]?0\d", word) else 10) for word in words]
        return np.array([number % 2**64 for number in whole], np.uint64).astype(dtype)
    real = np.array([float.fromhex(word) if "x" in word.lower() else float(word) for word in words])
    if dtype.itemsize == 2:
        # piglit cuts a half's fraction short.
        real = (real.view(np.uint64) >> np.uint64(42) << np.uint64(42)).view(np.float64)
    with np.errstate(over="ignore"):
        return real.astype(dtype)


@dataclass(frozen=True)
class Argument:
    """A value or a buffer, with a row for each element. A vector of three has a fourth column of padding."""

    index: int
    is_buffer: bool
    lanes: int
    values: np.ndarray
    is_null: bool
    tolerance: float
    in_ulps: bool

    @classmethod
    def parse(cls, text: str) -> "Argument":
        """Reads what follows `arg_in:` or `arg_out:`."""
        found = ARGUMENT.fullmatch(text)
        if not found or found["type"] not in TYPES:
            raise ValueError(f"cannot read the argument '{text[:60]}'")
        dtype, lanes, length = np.dtype(TYPES[found["type"]]), int(found["lanes"] or 1), int(found["length"] or 1)
        words = found["values"].split()
        values = np.zeros((length, lanes + (lanes == 3)), dtype)
        if words[0].lower() == "random":
            values[:] = np.random.default_rng(0).integers(0, 100, values.shape)
        elif words[0].lower() != "null":
            values[:, :lanes] = np.resize(numbers(words[words[0].lower() == "repeat" :], dtype), (length, lanes))
        is_null, tolerance = words[0].lower() == "null", float(found["tolerance"] or 0)
        return cls(int(found["index"]), bool(found["buffer"]), lanes, values, is_null, tolerance, bool(found["ulp"]))

    def difference(self, found: np.ndarray) -> str | None:
        """The first value that is out of tolerance."""
        wanted = self.values[:, : self.lanes].ravel()
        found = found.view(wanted.dtype).ravel()[: self.values.size].reshape(self.values.shape)[:, : self.lanes].ravel()
        if wanted.dtype.kind == "f":
            with np.errstate(all="ignore"):
                allowed = self.tolerance * (np.abs(np.spacing(wanted)).astype(float) if self.in_ulps else 1)
                is_near = np.abs(found.astype(float) - wanted) <= allowed
            agrees = is_near | (found == wanted) | (np.isnan(found) & np.isnan(wanted))
        else:
            agrees = np.abs(found.astype(object) - wanted.astype(object)) <= self.tolerance
        wrong = first_wrong(found, wanted, agrees)
        return wrong and f"argument {self.index}{wrong}"


class Case:
    """One launch."""

    def __init__(self, name: str, config: Section, test: Section) -> None:
        self.name = f"{name}: {dict(test).get('name', '')}"
        self.keys = dict(config + test)
        self.test = test
        self.dimensions = int(self.keys.get("dimensions", 1))
        self.global_size = self.sides("global_size", [1, 1, 1])
        self.block = self.sides("local_size", [math.gcd(side, 8) for side in self.global_size])

    def sides(self, key: str, default: list[int]) -> list[int]:
        """A size for each dimension."""
        words = self.keys.get(key, "null").split()
        return (default if words[0].lower() == "null" else [int(word, 0) for word in words])[: self.dimensions]

    def obstacle(self, source: str) -> str | None:
        """Why a CUDA launch cannot say what this case's does."""
        if any(self.sides("global_offset", [0])):
            return "a launch has no global offset"
        if "get_work_dim" in source and self.dimensions > 1 and self.global_size[-1] == 1:
            return "a launch has no dimensions of size 1"
        if math.prod(self.block) > 1024:
            return "a block has at most 1,024 threads"
        return None

    def run(self, settings: Settings, program: list[str | Path], ptx: str) -> Outcome:
        """Launches it, and compares each result with the test's."""
        inputs, outputs = (
            [Argument.parse(text) for key, text in self.test if key == wanted] for wanted in ("arg_in", "arg_out")
        )
        # A result that the kernel leaves out must not look right.
        given = {output.index: (output, ~output.values.view(np.uint8)) for output in outputs}
        given |= {argument.index: (argument, argument.values.view(np.uint8)) for argument in inputs}
        kernel = self.keys["kernel_name"]
        arguments: list[np.ndarray | Value | Local] = []
        for index, (argument, data) in sorted(given.items()):
            is_local = argument.is_buffer and re.search(rf"\.u32 {kernel}_param_{index}\b", ptx)
            values = data.view(argument.values.dtype).ravel()
            arguments.append(Local(data.size) if is_local else values if argument.is_buffer else Value(values))
        grid = tuple(-(-whole // part) for whole, part in zip(self.global_size, self.block, strict=True))
        words = [*program, f"--kernel={kernel}", f"--on={settings.on}"]
        try:
            results = toolchain.launch(settings.kopt, words, Invocation(arguments, grid, tuple(self.block)))
        except ProcessError as error:
            return Outcome.failed(self.name, error)
        for output in outputs:
            if difference := output.difference(results[output.index]):
                return Outcome(self.name, Verdict.WRONG, detail=difference)
        return Outcome(self.name, Verdict.PASSED)


def run_file(settings: Settings, name: str, path: Path, scratch: Path) -> tuple[list[Outcome], Finished | None]:
    """An outcome for each case, and what compiling took."""
    sections = read_sections(path)
    if len(sections) < 2:
        return [], None
    config = dict(sections[0])
    source, flags = (
        path.parent / config.get("program_source_file", path.name),
        shlex.split(config.get("build_options", "")),
    )
    flags += ["-x", "cl", f"-I{source.parent}"]
    if int(config.get("clc_version_min", 10)) >= 20:
        flags.append("-cl-std=CL2.0")
    ptx = scratch / "kernels.ptx"
    compiled, cost = compile_file(settings, name, source, flags, ptx)
    # The simulator and a GPU can reuse the PTX.
    program: list[str | Path] = [ptx] if settings.on in ("sim", "cuda") else input_for(settings, source, flags, scratch)

    def outcomes() -> Iterator[Outcome]:
        for case in (Case(name, sections[0], test) for test in sections[1:]):
            if compiled.verdict != Verdict.PASSED:
                yield Outcome(case.name, compiled.verdict, compiled.cause, compiled.detail)
            elif obstacle := case.obstacle(source.read_text(errors="replace")):
                yield Outcome(case.name, Verdict.UNLAUNCHABLE, obstacle)
            else:
                yield case.run(settings, program, ptx.read_text())

    return list(outcomes()), cost
