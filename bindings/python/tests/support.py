"""What the tests share."""

import functools
import re
import tempfile
import unittest
from pathlib import Path

import numpy as np

import kopt

FOLDER = Path(__file__).parent
EXAMPLES = FOLDER.parents[2] / "examples"
ONE = "kernel void one(global int *x) { *x = 1; }"


@functools.cache
def cuda():
    return kopt.compile_file(FOLDER / "kernels.cu")


@functools.cache
def opencl():
    return kopt.compile_file(EXAMPLES / "saxpy.cl")


def floats(count):
    return np.arange(count, dtype=np.float32)


def read_only(array):
    array.flags.writeable = False
    return array


class Case(unittest.TestCase):
    def raises(self, kind, text):
        return self.assertRaisesRegex(kind, re.escape(text))

    def assert_equal(self, array, expected):
        np.testing.assert_array_equal(array, expected)

    def scratch(self):
        return Path(self.enterContext(tempfile.TemporaryDirectory()))
