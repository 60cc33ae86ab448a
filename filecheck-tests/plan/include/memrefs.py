"""Runs `c += a @ b`, for halves in memrefs, in its last entry on the tensor cores, and compares it with NumPy's.

memrefs.py FILE M N K LAUNCH...
"""

import re
import subprocess
import sys

import numpy as np

source, (m, n, k), launch = sys.argv[1], map(int, sys.argv[2:5]), sys.argv[5:]
flags = [source, "--chip=sm_80", "--fp=fast"]
search = ["kopt", *flags, "--plan=plan.json", "--pipeline=spmd-opt", "--remarks"]
remarks = subprocess.run(search, check=True, capture_output=True, text=True).stderr
entry = max(re.findall(r"as `(\w+)`.* on the tensor cores", remarks))

random = np.random.default_rng(0)
a, b, c = (random.integers(-4, 5, sides).astype(ty) for sides, ty in [((m, k), "f2"), ((k, n), "f2"), ((m, n), "f4")])
for name, array in zip("abc", [a, b, c], strict=True):
    np.save(name, array)
options = ["--on=sim", f"--entry={entry}", "--out-dir=out"]
subprocess.run(["kopt", "run", *flags, *options, *launch, "a.npy", "b.npy", "c.npy"], check=True)
np.testing.assert_array_equal(np.load("out/arg2.npy"), a.astype("f4") @ b.astype("f4") + c)
