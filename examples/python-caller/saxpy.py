"""Compiles saxpy and follows its launch plan: with CuPy where there is a GPU, and on `kopt run` elsewhere."""

import importlib
import subprocess
import tempfile
from pathlib import Path
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

import kopt

Floats = NDArray[np.float32]

SOURCE = """
kernel void saxpy(global float *y, global const float *x, float a, int n) {
  int i = get_global_id(0);
  if (i < n)
    y[i] = a * x[i] + y[i];
}
"""
BLOCK = 256


def find_cupy() -> ModuleType | None:
    """CuPy, if it is installed and has a GPU."""
    try:
        cupy = importlib.import_module("cupy")
        return cupy if cupy.cuda.runtime.getDeviceCount() else None
    except (ImportError, RuntimeError):
        return None


def saxpy(program: kopt.Program, y: Floats, x: Floats, a: np.float32) -> tuple[kopt.Launch, Floats]:
    """The launch that the plan chose, and a * x + y."""
    n = np.int32(y.size)
    general = kopt.Launch("saxpy", (-(-y.size // BLOCK), 1, 1), (BLOCK, 1, 1))

    def choose(addresses: list[int], multiprocessors: int) -> kopt.Launch:
        buffers = [kopt.buffer(address, y.nbytes) for address in addresses]
        return program.choose(general, [*buffers, kopt.number(a), kopt.number(n)], multiprocessors)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "saxpy.ptx").write_text(program.ptx)
        if cupy := find_cupy():
            arrays = [cupy.asarray(y), cupy.asarray(x)]
            launch = choose([array.data.ptr for array in arrays], cupy.cuda.Device().attributes["MultiProcessorCount"])
            function = cupy.RawModule(path=str(folder / "saxpy.ptx")).get_function(launch.entry)
            function(launch.grid, launch.block, (*arrays, a, n))
            return launch, arrays[0].get()

        # The simulator's buffers are aligned and apart, as these addresses are.
        launch = choose([1 << 40, 2 << 40], 0)
        np.save(folder / "y.npy", y)
        np.save(folder / "x.npy", x)
        sides = [f"--{name}={','.join(map(str, getattr(launch, name)))}" for name in ("grid", "block")]
        command = ["kopt", "run", "saxpy.ptx", f"--kernel={launch.entry}", *sides, "--out-dir=out"]
        subprocess.run([*command, "y.npy", "x.npy", str(a), str(n)], cwd=folder, check=True)
        return launch, np.load(folder / "out/arg0.npy")


def main() -> None:
    """One length that divides evenly, and one that does not."""
    program = kopt.Program(SOURCE)
    for length in (8192, 1001):
        x = np.arange(length, dtype=np.float32)
        launch, result = saxpy(program, np.ones_like(x), x, np.float32(2))
        np.testing.assert_array_equal(result, 2 * x + 1)
        print(f"{length} elements: {launch.entry} on {launch.grid[0]} blocks")


if __name__ == "__main__":
    main()
