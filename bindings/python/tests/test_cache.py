"""The cache's switches in Python and in the command. driver/tests/cache.rs tests the cache itself."""

import os
import subprocess
from unittest import mock

import kopt
from support import EXAMPLES, ONE, Case


class Caching(Case):
    def test_it_is_on_by_default(self):
        with mock.patch.dict(os.environ, KOPT_CACHE_DIR=str(self.scratch())):
            first, second = kopt.compile(ONE, "opencl"), kopt.compile(ONE, "opencl")
            self.assertEqual((first.is_cached, second.is_cached), (False, True))
            self.assertEqual((first.ptx, first.plan, str(first.one)), (second.ptx, second.plan, str(second.one)))
            self.assertFalse(kopt.compile(ONE, "opencl", cache=False).is_cached)
            self.assertFalse(kopt.compile(ONE, "opencl", cache=self.scratch()).is_cached)
            os.environ["KOPT_CACHE"] = "0"
            self.assertFalse(kopt.compile(ONE, "opencl").is_cached)

    def test_a_folder_that_cannot_be_made_is_a_warning(self):
        with self.assertWarnsRegex(kopt.CompileWarning, "the cache in /dev/null/cache is not used"):
            self.assertIn(".entry one(", kopt.compile(ONE, "opencl", cache="/dev/null/cache").ptx)

    def test_processes_share_one_entry(self):
        folder = self.scratch()
        command = ["kopt", EXAMPLES / "saxpy.cl", f"--cache={folder}"]
        running = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) for _ in range(4)]
        outputs = {process.communicate()[0] for process in running}
        self.assertEqual(outputs, {subprocess.check_output(command[:2])})
        self.assertEqual(len(list(folder.glob("*/*"))), 1)
