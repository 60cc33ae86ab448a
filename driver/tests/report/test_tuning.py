"""Runs the commands of docs/tuning.md, which must print what the page says."""

import os
import re
import shutil
import subprocess

from support import KOPT, ROOT, InFolder

PAGE = (ROOT / "docs/tuning.md").read_text()


class Tuning(InFolder):
    def test_the_kernel_is_the_example(self):
        self.assertIn(f"```c\n{(ROOT / 'examples/rotate.cl').read_text()}```", PAGE)

    def test_each_command_prints_what_is_shown(self):
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        environment = os.environ | {"PATH": f"{KOPT.parent}{os.pathsep}{os.environ['PATH']}"}
        sessions = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
        exchanges = re.split(r"^\$ ", sessions, flags=re.MULTILINE)[1:]
        self.assertGreater(len(exchanges), 5)
        for exchange in exchanges:
            command, shown = exchange.split("\n", 1)
            shell = ["bash", "-o", "pipefail", "-c", f"exec 2>&1; {command}"]
            done = subprocess.run(shell, cwd=self.folder, env=environment, capture_output=True, text=True)
            self.assertEqual((done.returncode, done.stdout), (0, shown), command)
