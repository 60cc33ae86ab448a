"""Tests the model of time, and the simulator's estimate against the published rates.

KOPT=target/debug/kopt python3 -m benches.model.selftest
"""

import json
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np

from benches import HERE, toolchain

from . import cases
from .banks import wavefronts
from .caches import Cache


def model_time(*words: str) -> Any:  # noqa: ANN401
    """What the command saves as JSON."""
    with tempfile.NamedTemporaryFile("r") as file:
        words = (*words, f"--kopt={toolchain.find_kopt()}", f"--json={file.name}")
        toolchain.run(HERE / "model-time", *words, seconds=toolchain.LONG_TIMEOUT_SECONDS)
        return json.loads(Path(file.name).read_text())


class Parts(unittest.TestCase):
    """What needs no compiler."""

    def test_wavefronts_follow_the_stride(self) -> None:
        for stride, in_shared, in_global in ((0, 1, 2), (4, 1, 2), (8, 2, 2), (128, 32, 32), (132, 1, 8)):
            addresses = stride * np.arange(32).reshape(1, 32)
            self.assertEqual(wavefronts(addresses, 4, is_global=False), in_shared, stride)
            self.assertEqual(wavefronts(addresses, 4, is_global=True), in_global, stride)
        self.assertEqual(wavefronts(np.full((1, 32), -1), 4, is_global=True), 0)

    def test_a_cache_evicts_the_least_recently_used(self) -> None:
        cache = Cache(64)
        self.assertEqual([cache.touch(key) for key in "abacab"], [False, False, True, False, True, False])

    def test_a_case_always_has_the_same_data(self) -> None:
        (case,) = cases.select(["count_bytes"])["plain"]
        np.testing.assert_array_equal(case.launch().buffers()[1], case.launch().buffers()[1])


class Command(unittest.TestCase):
    """`model-time`."""

    def test_a_stream_is_bound_by_dram(self) -> None:
        saved = model_time("saxpy")
        nvcc = saved["cases"]["saxpy"]["nvcc"]
        self.assertAlmostEqual(nvcc["limit"], 12 * 65536 * 132 * 1.98 / 3100)
        self.assertEqual(max(nvcc["bounds"], key=nvcc["bounds"].get), "dram")
        ratios = saved["sets"]["bench"]
        self.assertLess(ratios["limit"], ratios["planned"])
        self.assertLess(ratios["planned"], ratios["general"])

    def test_an_unknown_case_is_refused(self) -> None:
        done = toolchain.attempt(HERE / "model-time", "saxpy", "nothing")
        self.assertEqual(done.status, 2)
        self.assertIn("no set or case is named nothing", done.printed)

    def test_both_models_agree_with_most_published_rates(self) -> None:
        rows = model_time("--check")
        self.assertEqual(len(rows), 16)
        for name, least in (("model", 12), ("simulator", 14)):
            near = [row["name"] for row in rows if abs(row[name]["value"] / row["published"] - 1) <= 0.25]
            self.assertGreaterEqual(len(near), least, f"{name}: {near}")


if __name__ == "__main__":
    unittest.main()
