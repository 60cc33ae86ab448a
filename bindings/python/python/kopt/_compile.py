"""The two ways to compile: from text, and from files."""

import os
import warnings
from pathlib import Path
from typing import Unpack

from ._errors import CompileWarning
from ._module import Module, Part
from ._options import FilePath, Language, Options, with_defaults

_LANGUAGES = {".cu": "cuda", ".cl": "opencl", ".ll": "llvm", ".bc": "llvm", ".mlir": "mlir", ".mlirbc": "mlir"}


def compile(source: str | bytes, language: Language, *, name: str | None = None, **options: Unpack[Options]) -> Module:
    """Compiles text, LLVM's bitcode or MLIR's bytecode. Messages call it `name`. A refusal raises `CompileError`."""
    if not isinstance(source, str | bytes):
        raise TypeError(f"the source must be str or bytes, not {type(source).__name__}; compile_file takes a path")
    contents = source.encode() if isinstance(source, str) else source
    return _compile([Part(contents, language, name or "<source>", None)], options)


def compile_file(
    path: FilePath, *others: FilePath, language: Language | None = None, **options: Unpack[Options]
) -> Module:
    """Compiles a file, linked with any others. Each has the language of its extension, unless one is given."""
    return _compile([_read(Path(each), language) for each in (path, *others)], options)


def _read(path: Path, language: str | None) -> Part:
    language = language or _LANGUAGES.get(path.suffix.lower())
    if language is None:
        raise ValueError(f"{path} has none of the extensions {', '.join(_LANGUAGES)}, so its language must be given")
    if not path.is_file():
        # A pipe can be read only once.
        return Part(path.read_bytes(), language, str(path), None)
    # A module compiles again for its report, perhaps in another working folder.
    return Part(path.read_bytes(), language, None, os.path.abspath(path))


def _compile(parts: list[Part], options: Options) -> Module:
    module = Module(parts, with_defaults(options))
    if module.diagnostics:
        warnings.warn("\n".join(map(str, module.diagnostics)), CompileWarning, stacklevel=3)
    return module
