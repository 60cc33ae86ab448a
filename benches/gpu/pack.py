"""Packs one file that tries everything on a GPU. It runs as `python3 FILE`, and needs only NumPy and the driver."""

import argparse
import json
import lzma
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import asdict
from pathlib import Path

from benches import HERE, ROOT, command, toolchain
from benches.toolchain import TARGET, ToolError

from . import report, unpack
from .calibration import pack as calibration
from .device import DRIVER
from .kopt import Kopt
from .outcome import Status
from .package import run as package
from .timing import pack as timing
from .values import pack as values

MOST_BYTES = 55 << 20
PACKAGE = ROOT / "bindings/python/python"
LIBDEVICE = "nvvm/libdevice/libdevice.10.bc"
# Workers are forked, which a BLAS with threads does not survive.
ENTRY = 'import os\n\nos.environ["OPENBLAS_NUM_THREADS"] = "1"\n\nfrom benches.gpu.run import main\n\nmain()\n'


def read_arguments() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(prog="scripts/gpu-bundle", description=__doc__)
    add = parser.add_argument
    add("-o", dest="output", type=Path, default=TARGET / "kopt-gpu.pyz", metavar="FILE", help="default: %(default)s")
    add("--kopt", metavar="PATH", help=command.KOPT_HELP)
    add("--examples", type=Path, metavar="DIR", help="where cargo has built the examples; by default this builds them")
    add("--only", nargs="+", default=[], metavar="PATTERN", help="such as saxpy, 'plan/*' or 'random/*'")
    add("--seeds", type=int, default=500, metavar="N", help="random kernels; default: %(default)s")
    add("--fast", action="store_true", help="time --fp=fast against --use_fast_math")
    add("--no-compress", action="store_true", help="pack quickly, with no limit on the size")
    return parser.parse_args()


def build_examples() -> Path:
    """Builds the stand-in driver and the generator of random kernels."""
    build = ["cargo", "build", "--workspace", "--locked", "--example=stand_in", "--example=random_kernels"]
    if subprocess.run(build, cwd=ROOT, check=False).returncode:
        raise ToolError("cargo cannot build the stand-in driver and the generator")
    return TARGET / "debug/examples"


def gather(kopt: Kopt, program: Path, examples: Path) -> None:
    """Puts the programs and the Python in the bundle's folder. Links keep the cache's keys the same."""
    links = {
        kopt.program: program,
        kopt.stand_in / DRIVER: examples / "libstand_in.so",
        kopt.bundle / "cuda" / LIBDEVICE: toolchain.libdevice(),
        **{kopt.bundle / file.relative_to(ROOT): file for file in [*HERE.rglob("*.py"), *HERE.glob("gpu/**/*.ptx")]},
        **{kopt.bundle / unpack.PACKAGES / file.relative_to(PACKAGE): file for file in PACKAGE.rglob("*.py")},
    }
    for link, file in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file.resolve(strict=True))
    (kopt.bundle / "__main__.py").write_text(ENTRY)


def origin(kopt: Kopt) -> dict[str, str]:
    """What the results will say of where their code came from."""
    commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=HERE, capture_output=True, check=False)
    return {
        "kopt": toolchain.run(kopt.program, "--version").stdout.strip(),
        "commit": commit.stdout.decode().strip(),
        "nvcc": toolchain.run(toolchain.find("nvcc"), "--version").stdout.splitlines()[-1],
    }


def fill(kopt: Kopt, examples: Path, arguments: argparse.Namespace) -> list[str]:
    """Writes each stage's JSON, and gives what is known to fail already."""

    def write(name: str, contents: object) -> None:
        (kopt.bundle / f"{name}.json").write_text(json.dumps(contents))
        print(f"packed {name}", file=sys.stderr)

    write("origin", origin(kopt) | {"fp": "fast" if arguments.fast else "contract"})
    items = values.pack(kopt, examples / "random_kernels", arguments.seeds, arguments.only)
    write("values", [asdict(item) for item in items])
    write("time", timed := timing.pack(kopt.program, arguments.only, arguments.fast))
    write("calibration", calibration.pack(arguments.only))
    write("python", package.pack(arguments.only))
    failed = [f"{item.name} {item.entry}: {item.detail}" for item in items if item.status == Status.FAILED]
    return failed + timing.problems(timed)


def compressed(library: Path) -> Path:
    """The library under xz, with the filter for x86 code. It takes minutes, so it is cached."""

    def produce(folder: Path) -> None:
        filters = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 6}]
        with library.open("rb") as plain, lzma.open(folder / "kopt.xz", "wb", filters=filters) as packed:
            shutil.copyfileobj(plain, packed)

    return toolchain.cached([library], ["xz"], produce) / "kopt.xz"


def write_archive(kopt: Kopt, library: Path, output: Path, compresses: bool) -> None:
    """Makes the zip file that `unpack` reads."""
    with zipfile.ZipFile(output, "w") as archive:
        archive.write(unpack.__file__, "__main__.py")
        if compresses:
            archive.write(compressed(library), f"{unpack.LIBRARY}.xz")
        else:
            archive.write(library, unpack.LIBRARY)
        with (
            archive.open("files.tar.xz" if compresses else "files.tar", "w") as member,
            tarfile.open(fileobj=member, mode="w|xz" if compresses else "w|", dereference=True) as files,
        ):
            for file in sorted(set(kopt.bundle.iterdir()) - {kopt.program}):
                files.add(file, file.name)


def main() -> None:
    """Exits with 1 if the bundle is too large, or holds something that has failed already."""
    arguments = read_arguments()
    arguments.output.parent.mkdir(parents=True, exist_ok=True)
    program = toolchain.find_kopt(arguments.kopt)
    if not (library := program.resolve().with_name("libkopt_python.so")).is_file():
        raise ToolError(f"{library} is missing; `cargo build --workspace` builds it beside kopt")
    examples = (arguments.examples or build_examples()).resolve()
    with tempfile.TemporaryDirectory() as folder:
        kopt = Kopt(Path(folder), toolchain.TIMEOUT_SECONDS)
        gather(kopt, program, examples)
        problems = fill(kopt, examples, arguments)
        write_archive(kopt, library, arguments.output, not arguments.no_compress)
    size = arguments.output.stat().st_size
    print(f"{arguments.output}: {size / (1 << 20):.1f} MiB")
    if size >= MOST_BYTES and not arguments.no_compress:
        problems.append(f"the bundle must be under {MOST_BYTES >> 20} MiB; is kopt a release build?")
    if problems:
        sys.exit(report.listing("gpu-bundle: these fail before any GPU is used", problems).strip())


if __name__ == "__main__":
    command.start("gpu-bundle", main)
