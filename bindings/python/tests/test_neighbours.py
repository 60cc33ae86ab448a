"""Beside other compilers and libraries of arrays. Each test is skipped unless its library is installed."""

import importlib.util
import subprocess
import sys
import unittest

import numpy as np

import kopt
from support import FOLDER, Case, cuda, floats


def needs(*names):
    return unittest.skipUnless(all(map(importlib.util.find_spec, names)), f"it needs {' and '.join(names)}")


class Neighbours(Case):
    @needs("torch")
    def test_tensors_change_in_place(self):
        import torch

        y, x = torch.ones(8, requires_grad=True), torch.arange(9.0)[1:]
        cuda().saxpy[1, 8](y, x, 2.0, 8)
        self.assertEqual(y.tolist(), (2 * x + 1).tolist())
        for tensor, cause in [
            (x.bfloat16(), "it holds bf16, but the kernel reads it as f32"),
            (x[::2], "it is not contiguous"),
            (x.to("meta"), "it is on the device 'meta'"),
            (x.to_sparse(), "argument 1 (x): "),
            (x.cfloat().conj(), "its conjugation or negation is lazy"),
        ]:
            with self.subTest(cause), self.raises(kopt.ArgumentError, cause):
                cuda().saxpy[1, 4](y, tensor, 2.0, 4)

    @needs("jax")
    def test_jax_arrays_are_read_only(self):
        import jax.numpy as jnp

        y, x = floats(8), jnp.arange(8.0, device=importlib.import_module("jax").devices("cpu")[0])
        cuda().saxpy[1, 8](y, x, 2.0, 8)
        self.assert_equal(y, 3 * np.asarray(x))
        with self.raises(kopt.ArgumentError, "argument 0 (y): it is read-only"):
            cuda().saxpy[1, 8](x, y, 2.0, 8)

    @needs("torch", "triton", "llvmlite")
    def test_three_llvms_work_in_one_process(self):
        for order in (["kopt", "llvmlite", "torch", "triton"], ["torch", "llvmlite", "triton", "kopt"]):
            printed = subprocess.check_output([sys.executable, FOLDER / "neighbours.py", *order], text=True)
            self.assertEqual(printed.split(), order * 2)
