"""Tests the harness, and the commands that take others' inputs, on inputs with known verdicts.

KOPT=target/debug/kopt python3 -m benches.selftest
"""

import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

from benches import HERE, toolchain
from benches.compare import difference

KERNELS = """
kernel void right(global float *out, local float *tile, float2 scale, uchar step) {
  tile[get_local_id(0)] = out[get_global_id(0)] * scale.y + step;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}
kernel void races(global int *out) { out[0] = get_global_id(0); }
kernel void differs(global int *out) { out[get_global_id(0)] = WHO; }
"""
# A kernel that can tell Oclgrind's target from kopt's stands for a wrong compilation.
WHO = "#ifdef __NVPTX__\n#define WHO 1\n#else\n#define WHO 2\n#endif\n"

PIGLIT = """/*!
[config]
kernel_name: add
[test]
name: right
arg_out: 0 buffer int2[1] 4 5
arg_in: 1 int2 1 2
arg_in: 2 short 3
[test]
name: wrong
arg_out: 0 buffer int2[1] 4 6
arg_in: 1 int2 1 2
arg_in: 2 short 3
!*/
kernel void add(global int2 *out, int2 x, short y) { *out = x + (int)y; }
"""

LAUNCHES = """
from suite import elementwise, floats

KERNELS = {"saxpy": elementwise(lambda n: [floats(n), floats(n), 0.5, n])}
"""


class Commands(unittest.TestCase):
    """Each runs in a folder of its own, on the files there."""

    def start(self, files: dict[str, str], name: str, *words: str) -> toolchain.Finished:
        """Runs a command."""
        kopt = f"--kopt={toolchain.find_kopt()}"
        with tempfile.TemporaryDirectory() as folder:
            for file, text in files.items():
                Path(folder, file).write_text(text)
            seconds = toolchain.LONG_TIMEOUT_SECONDS
            return toolchain.attempt(HERE / name, *words, kopt, folder=Path(folder), seconds=seconds)

    def expect(self, done: toolchain.Finished, status: int, *texts: str) -> None:
        """The command must end so, and print these."""
        self.assertEqual(done.status, status, done.printed)
        for text in texts:
            self.assertIn(text, done.printed)

    def test_kernels_beside_oclgrind_and_clang(self) -> None:
        files = {"kernels.cl": WHO + KERNELS, "invalid.cl": "kernel void"}
        done = self.start(files, "run-suite", "kernels", ".", "--oclgrind", "--clang", "-v")
        verdicts = ["files: 1 of 1", "clang rejects it: 1", "Oclgrind: 1 of 2", "data race", "[0] is 1, not 2"]
        self.expect(done, 1, *verdicts, "mean of 3 kernels")

    def test_piglit(self) -> None:
        self.expect(self.start({"add.cl": PIGLIT}, "run-suite", "piglit", "."), 1, "1 of 2", "[1] is 5, not 6")

    def test_accuracy(self) -> None:
        self.expect(self.start({}, "accuracy", "--only=float sin\\(", "--blocks=1"), 0, "ulp of 4")

    def test_count_takes_other_kernels(self) -> None:
        files = {"launches.py": LAUNCHES, "saxpy.cl": (HERE / "kernels/saxpy.cl").read_text()}
        self.expect(self.start(files, "count", "--kernels=."), 0, "geomean")


class Harness(unittest.TestCase):
    """What no command provokes."""

    def test_a_program_that_hangs_is_killed(self) -> None:
        with self.assertRaisesRegex(toolchain.ProcessError, "no result after 0.2 seconds"):
            toolchain.run(sys.executable, "-c", "import time; time.sleep(60)", seconds=0.2)

    def test_an_infinity_excuses_no_other_element(self) -> None:
        found, expected = np.array([[np.inf, 2], [np.inf, 1]], np.float32)
        self.assertEqual(difference(found, expected, 1e-5), "[1] is 2.0, not 1.0; 1 of 2 are wrong")


if __name__ == "__main__":
    unittest.main()
