"""Where launches come from: the FileCheck tests, and the generator of random kernels."""

import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benches import ROOT, toolchain
from benches.toolchain import ToolError

from ..outcome import is_selected
from . import record

TESTS = ROOT / "filecheck-tests"
# A test that has none of these words launches nothing.
MAY_LAUNCH = re.compile(r"\b(run|check|cases|expect)\b")
TEST_SECONDS = 600


def run_lines(file: Path) -> list[str]:
    """A file's commands, as filecheck-tests/run.rs reads them."""
    lines = [line.split("RUN:", 1)[1].strip() for line in file.read_text().splitlines() if "RUN:" in line]
    return "\n".join(lines).replace("\\\n", " ").splitlines()


def run_tests(only: Sequence[str]) -> dict[str, Path]:
    """The tests that may launch something, by name."""
    files = {str(file.relative_to(TESTS)): file for file in sorted(TESTS.glob("*/*")) if file.is_file()}
    return {
        name: file
        for name, file in files.items()
        if is_selected(name, only) and any(MAY_LAUNCH.search(line) for line in run_lines(file))
    }


def record_test(kopt: Path, file: Path, records: Path) -> None:
    """Runs a test, which must pass, and leaves a folder in `records` for each of its launches."""
    with tempfile.TemporaryDirectory() as tools, tempfile.TemporaryDirectory() as scratch:
        recorder = shlex.join([sys.executable, "-IS", record.__file__, str(kopt), str(records)])
        shim = Path(tools, "kopt")
        shim.write_text(
            f'#!/bin/sh\ncase $1 in run | check) exec {recorder} "$@" ;; esac\nexec {shlex.quote(str(kopt))} "$@"\n'
        )
        shim.chmod(0o755)
        llvm = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22"), "bin")
        variables = {
            "PATH": os.pathsep.join([tools, str(llvm), str(toolchain.find("ptxas").parent), *os.get_exec_path()]),
            "BASH_ENV": str(TESTS / "commands.sh"),
            "FILE": str(file),
            "ROOT": str(TESTS.parent),
            "GPU": "",
            "KOPT": str(shim),
            "TMPDIR": scratch,
        }
        for line in run_lines(file):
            command = ["bash", "-e", "-o", "pipefail", "-c", line.replace("%s", '"$FILE"').replace("%root", '"$ROOT"')]
            done = toolchain.attempt(*command, folder=Path(scratch), variables=variables, seconds=TEST_SECONDS)
            if done.status:
                raise ToolError(f"the test fails with no GPU: {line}\n{done.stderr[-1000:]}")


def random_kernels(kopt: Path, generator: Path, count: int, records: Path) -> Iterator[tuple[str, Path]]:
    """The name and the folder of the launch of each seed."""
    toolchain.run(generator, str(count), records)
    for seed in range(count):
        file, folder = records / f"{seed}.mlir", records / str(seed)
        (line,) = run_lines(file)
        folder.mkdir()
        record.keep(str(kopt), [str(file), *line.split("%s")[1].split()], folder)
        yield f"random/{seed}", folder
