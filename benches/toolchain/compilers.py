"""The other compilers' PTX: nvcc's, clang's and mlir-opt's."""

import re
from collections.abc import Sequence
from pathlib import Path

from .cache import cached
from .locate import cuda_home, find, find_llvm, libclc, libdevice
from .process import LONG_TIMEOUT_SECONDS, run

CHIP = "sm_90"
CLANG_FAST = ("-cl-fast-relaxed-math", "-ffp-contract=fast", "-fdenormal-fp-math=preserve-sign")


def nvcc_flags(fast: bool, chip: str = CHIP) -> list[str]:
    """The baseline's flags. FAST selects the reassociated reference forms."""
    return ["-w", "-O3", f"-arch={chip}", "-x", "cu", "-ptx", *(["--use_fast_math", "-DFAST"] if fast else [])]


def nvcc_command(source: Path, headers: Sequence[Path], fast: bool, output: Path, chip: str = CHIP) -> list[str | Path]:
    """The command that compiles a file to PTX as CUDA."""
    includes = [part for header in headers for part in ("-include", header)]
    return [find("nvcc"), *nvcc_flags(fast, chip), *includes, source, "-o", output]


def nvcc(source: Path, headers: Sequence[Path], fast: bool, chip: str = CHIP) -> str:
    """nvcc's PTX."""

    def produce(directory: Path) -> None:
        run(*nvcc_command(source, headers, fast, directory / "out.ptx", chip), seconds=LONG_TIMEOUT_SECONDS)

    inputs = [*nvcc_flags(fast, chip), *(path.read_text() for path in (*headers, source))]
    return (cached([find("nvcc")], inputs, produce) / "out.ptx").read_text()


def clang_command(*flags: str) -> list[str | Path]:
    """clang, for OpenCL C with the extensions that kopt has. Flags that start with `--` are kopt's, and are dropped."""
    extensions = "-cl-ext=+cl_khr_fp16,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics"
    fixed = ["-x", "cl", "-cl-std=CL1.2", "-target", "nvptx64--nvidiacl", "-Xclang", extensions]
    fixed.append("-D__OPENCL_VERSION__=120")
    return [find_llvm("clang"), *fixed, *(flag for flag in flags if not flag.startswith("--"))]


def cuda_command(chip: str, scratch: Path, *flags: str) -> list[str | Path]:
    """clang, for a CUDA file's device code."""
    # clang includes this header of cuRAND's whether or not a program uses it.
    (scratch / "curand_mtgp32_kernel.h").touch()
    fixed = ["-x", "cuda", "--cuda-device-only", f"--cuda-gpu-arch={chip}", f"--cuda-path={cuda_home()}", "-w"]
    fixed += ["-Xclang", "-target-feature", "-Xclang", "+ptx88", f"-I{scratch}", f"-I{cuda_home()}/include/cccl"]
    return [find_llvm("clang"), *fixed, *flags]


def clang(source: Path, flags: Sequence[str] = (), *, fast: bool = False, chip: str = CHIP) -> str:
    """PTX of OpenCL C from clang, opt and llc at -O3. clang leaves a kernel's body out of line; this inlines it."""
    options = ["-O3", f"-march={chip}", f"--cuda-path={cuda_home()}"]  # The path sets the PTX version.
    for library in (libclc(), libdevice()):
        options += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(library)]
    options += [*(CLANG_FAST if fast else ()), "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-o", "-"]
    module = run(*clang_command(*flags), *options, source.absolute(), folder=source.parent).stdout
    module = re.sub(r"(?m)^define dso_local(?!.*ptx_kernel)", "define internal", module.replace(" noinline ", " "))
    module = run(find_llvm("opt"), "-O3", "-S", stdin=module, seconds=LONG_TIMEOUT_SECONDS).stdout
    return run(find_llvm("llc"), "-O3", f"-mcpu={chip}", stdin=module, seconds=LONG_TIMEOUT_SECONDS).stdout


def mlir_opt(source: Path) -> dict[str, str]:
    """The PTX of each gpu.module, from upstream's pipeline. The passes before it lower what it leaves of vectors."""
    vectors = ["--convert-vector-to-scf=full-unroll", "--fold-memref-alias-ops", "--expand-strided-metadata"]
    vectors += ["--lower-affine", "--convert-vector-to-llvm", "--convert-ub-to-llvm"]
    pipeline = f"--gpu-lower-to-nvvm-pipeline=cubin-format=isa cubin-chip={CHIP} cubin-features=+ptx80 opt-level=3"
    passes = [*(vectors if "vector." in source.read_text() else []), pipeline]
    variables = {"CUDA_HOME": str(cuda_home())}  # It looks there for libdevice.
    printed = run(find_llvm("mlir-opt"), source, *passes, variables=variables).stdout
    binaries = re.findall(r'gpu\.binary @(\w+) .*assembly = "([^"]*)"', printed)
    return {name: re.sub(r"\\([0-9A-F]{2})", lambda code: chr(int(code[1], 16)), text) for name, text in binaries}
