"""kopt's libraries and NVRTC, called in this process. ctypes lets other threads run during a call."""

import ctypes
import importlib
from collections.abc import Sequence
from ctypes import c_char_p, c_size_t, c_void_p
from pathlib import Path

from .compilers import CHIP
from .locate import cuda_home
from .process import ToolError

# `kopt_language`, by a file's extension.
LANGUAGES = {".mlir": 0, ".cl": 2, ".cu": 3}


def c_strings(words: Sequence[str]) -> "ctypes.Array[c_char_p]":
    """An array of C strings."""
    return (c_char_p * len(words))(*(word.encode() for word in words))


class Kopt:
    """One compiler object."""

    def __init__(self, library: Path) -> None:
        self.api = ctypes.CDLL(str(library.resolve()))
        self.api.kopt_compiler_create.restype = c_void_p
        self.api.kopt_result_output.restype = self.api.kopt_result_log.restype = c_char_p
        self.compiler = c_void_p(self.api.kopt_compiler_create())

    def compile(self, text: bytes, *flags: str, suffix: str = ".mlir") -> bytes:
        """The PTX of a source in the language of this extension."""
        words, result = c_strings([f"--chip={CHIP}", *flags]), c_void_p()
        size, count = c_size_t(len(text)), c_size_t(len(words))
        language = LANGUAGES[suffix]
        status = self.api.kopt_compile(self.compiler, language, text, size, None, words, count, ctypes.byref(result))
        answer = bytes(self.api.kopt_result_log(result) if status else self.api.kopt_result_output(result, None))
        self.api.kopt_result_destroy(result)
        if status:
            raise ToolError(f"kopt: {answer.decode()}")
        return answer


class Package:
    """The Python package that is installed, with the same interface for `--fp`, `--plan` and `--cache`."""

    def __init__(self) -> None:
        self.api = importlib.import_module("kopt")

    def compile(self, text: bytes, *flags: str, suffix: str = ".mlir") -> bytes:
        """The PTX of a source in the language of this extension."""
        given = {name: value or True for name, _, value in (flag.removeprefix("--").partition("=") for flag in flags)}
        language = {".cl": "opencl", ".cu": "cuda"}.get(suffix, "mlir")
        try:
            module = self.api.compile(text, language, chip=CHIP, **{"plan": False, "cache": False} | given)
        except self.api.CompileError as error:
            raise ToolError(f"kopt: {error}") from error
        return str(module.ptx).encode()


class Nvrtc:
    """The NVRTC of $CUDA_HOME, with its cache off."""

    def __init__(self) -> None:
        found = sorted(cuda_home().glob("lib*/libnvrtc.so.*"))
        if not found:
            raise ToolError("NVRTC is not in $CUDA_HOME; scripts/setup installs it")
        # NVRTC asks for this by name, and the loader does not know its folder.
        self.built_ins = ctypes.CDLL(str(next(found[0].parent.glob("libnvrtc-builtins.so.*"))))
        self.api = ctypes.CDLL(str(found[0]))
        self.headers = cuda_home() / "include"

    def compile(self, text: bytes) -> bytes:
        """The PTX of some CUDA. A virtual architecture keeps NVRTC from running ptxas."""
        # NVRTC has no <math.h>.
        headers = [f"-I{self.headers}", "-DINFINITY=__int_as_float(0x7f800000)"]
        words = c_strings([f"-arch={CHIP.replace('sm', 'compute')}", "--no-cache", "-w", *headers])
        program, size = c_void_p(), c_size_t()
        self.api.nvrtcCreateProgram(ctypes.byref(program), text, b"kernel.cu", 0, None, None)
        if status := self.api.nvrtcCompileProgram(program, len(words), words):
            raise ToolError(f"NVRTC fails with {status}")
        self.api.nvrtcGetPTXSize(program, ctypes.byref(size))
        ptx = ctypes.create_string_buffer(size.value)
        self.api.nvrtcGetPTX(program, ptx)
        self.api.nvrtcDestroyProgram(ctypes.byref(program))
        return ptx.value
