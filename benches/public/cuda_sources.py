"""Finds the files of the CUDA suites, with their flags and nvcc's PTX, for `cuda-suites` and `cuda-values`."""

import argparse
import hashlib
import re
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from benches import toolchain
from benches.toolchain import LONG_TIMEOUT_SECONDS, ToolError, attempt


@dataclass(frozen=True)
class Source:
    """A file of a suite, and what both compilers are told about it."""

    suite: str
    name: str
    path: Path
    flags: Sequence[str]


def add_options(parser: argparse.ArgumentParser) -> None:
    """Adds the suites, and the options that say how to compile them."""
    parser.add_argument("suites", nargs="+", metavar="FOLDER[=FILE]")
    parser.add_argument(
        "--cache", type=Path, required=True, metavar="DIR", help="keeps nvcc's results; empty it if a header changes"
    )
    parser.add_argument(
        "-I", dest="includes", type=Path, action="append", default=[], metavar="DIR", help="headers for every file"
    )
    parser.add_argument("--only", default="", metavar="REGEX", help="only the files whose path has a match")
    parser.add_argument("--chip", default=toolchain.CHIP)


def chosen_sources(arguments: argparse.Namespace) -> list[Source]:
    """The files that the command line selects."""
    found = [source for suite in arguments.suites for source in sources_of(suite, arguments.includes)]
    return [source for source in found if re.search(arguments.only, str(source.path))]


def sources_of(suite: str, includes: Sequence[Path]) -> Iterator[Source]:
    """The files of a suite that its flags do not leave out."""
    folder, _, table = suite.partition("=")
    top = Path(folder).resolve(strict=True)
    lines = (
        [shlex.split(line, comments=True) for line in Path(table).read_text("utf-8-sig").splitlines()] if table else []
    )
    for path in sorted(top.rglob("*.cu")):
        name = str(path.relative_to(top))
        words = [word for line in lines if line and fnmatch(name, line[0]) for word in line[1:]]
        if "skip" not in words:
            flags = [word.replace("{suite}", str(top)) for word in words]
            flags += [f"-I{include.resolve(strict=True)}" for include in includes]
            yield Source(Path(table).stem if table else folder, name, path, flags)


def cache_entry(source: Source, chip: str, cache: Path) -> Path:
    """Where nvcc's PTX for a file is kept. It is empty if nvcc refuses the file."""
    nvcc = toolchain.find("nvcc").resolve()
    key = (str(nvcc), nvcc.stat().st_mtime_ns, chip, str(source.path), source.path.read_bytes(), source.flags)
    return cache / f"{source.path.stem}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.ptx"


def nvcc_ptx(source: Source, chip: str, cache: Path) -> str:
    """nvcc's PTX for a file, or nothing if it refuses."""
    entry = cache_entry(source, chip, cache)
    if not entry.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            ptx = Path(scratch) / "nvcc.ptx"
            words: list[str | Path] = ["-ptx", f"-arch={chip}", *source.flags, source.path, "-o", ptx]
            done = attempt(toolchain.find("nvcc"), *words, folder=source.path.parent, seconds=LONG_TIMEOUT_SECONDS)
            if done.status < 0:  # Taking this for a refusal would shrink the population for good.
                raise ToolError(f"nvcc does not finish {source.path}: {done.cause()}")
            if done.status:
                ptx.write_text("")
            ptx.rename(entry)
    return entry.read_text(errors="replace")
